import { InputError } from "../../support/errors.js";
import { type ColumnOptions, checkColumns } from "../document.js";
import { type EvaluatedJson, evaluatedFrom, type JudgedStudy } from "../json.js";
import { TABLE_FORMATS } from "../render/table-files.js";
import { evaluatedSets } from "./evaluation.js";
import { paperTable } from "./judgement/paper-table.js";
import { studySets } from "./study/verdict.js";

export interface FormatTableOptions extends ColumnOptions {
  /** The format of the text. By default `latex`. */
  format?: "latex" | "markdown" | "csv";
  /** The test set, by its key in the result, such as a study's `test-paired`. By default the first. */
  set?: string;
  /** Makes the LaTeX label `tab:NAME:paper`, so that one paper can hold several such tables. */
  name?: string;
}

/** The table to quote, as `tables/paper.tex`, `.md` or `.csv` has it, from what `evaluate`, `evaluateSets`, `compare` or a study returns. */
export function formatTable(result: EvaluatedJson | JudgedStudy, options: FormatTableOptions = {}): string {
  const { format = "latex", set: key, name } = options;
  const writer = TABLE_FORMATS.find(({ label }) => label.toLowerCase() === format);
  if (!writer) throw new InputError(`There is no format "${format}". Choose from latex, markdown, csv.`);
  const isWhole =
    "best" in result ? result.judgements : ["detectors", "sets", "judgement"].some((own) => own in result);
  if (!isWhole) {
    throw new InputError("This result lacks its judgements. Give what evaluate, compare or summarizeStudy returns.");
  }
  const sets = "best" in result ? studySets(result) : evaluatedSets(evaluatedFrom(result));
  const set = key === undefined ? sets[0] : sets.find((one) => one.key === key);
  if (!set) throw new InputError(`There is no set "${key}". Choose from ${sets.map((one) => one.key).join(", ")}.`);
  const table = paperTable({ ...set, tableColumns: checkColumns(options) ?? set.tableColumns });
  if (!table) throw new InputError("No run has finished yet, so there is no table.");
  return writer.write({ ...table, report: name });
}
