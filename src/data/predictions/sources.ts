import { existsSync } from "node:fs";
import { InputError } from "../../support/errors.js";
import { listOf, literalPattern } from "../../support/text.js";
import { quoted } from "../formats/source-record.js";
import { PREDICTION_NAMES as NAMES } from "../roles.js";
import { columnNamed, findColumns, INDEX_NAME } from "../table/columns.js";
import { describeColumns, sampleOf } from "../table/missing-columns.js";
import { withTable } from "../table/open-table.js";
import type { PredictionOptions } from "./options.js";

/** The two parts of `FILE#COLUMN`. A `#` in the path of a file that exists is part of that path. */
export function splitSource(source: string): { path: string; column?: string } {
  const marks = existsSync(source) ? [] : Array.from(source.matchAll(/#/g), ({ index }) => index);
  const at = marks.findLast((at) => existsSync(source.slice(0, at)));
  return at === undefined ? { path: source } : { path: source.slice(0, at), column: source.slice(at + 1) };
}

/** The runs that a source stands for. A `*` in its column gives one for each matching column, except ids and labels. */
export async function expandSource(source: string, options: PredictionOptions): Promise<string[]> {
  const { path, column } = splitSource(source);
  if (!column?.includes("*")) return [source];
  const pattern = new RegExp(`^\\s*${column.split("*").map(literalPattern).join(".*")}\\s*$`, "is");
  const hints = { asked: [], jsonRows: options.jsonRows, expected: { ids: new Set<string>(), answerOf: () => null } };
  return withTable(path, hints, async (table) => {
    const present = sampleOf(table).map(({ name }) => name);
    const named = [options.labelColumn, options.columns?.idx].map((name) => name && columnNamed(present, name));
    const others = [...named, ...findColumns(present, [...NAMES.idx, ...NAMES.truth, ...NAMES.label])];
    const runs = present.filter((name) => pattern.test(name) && !others.includes(name) && !INDEX_NAME.test(name));
    if (runs.length === 2 && runs.every((name) => /^(p|prob\w*?|logits?|score|class)[_ ]?[01]$/i.test(name.trim()))) {
      const [first, second] = runs.map((name) => `${path}#${name.trim()}`);
      throw new InputError(
        `${source} matches ${listOf(runs.map(quoted))}, which could be the scores of the two classes or two runs. ` +
          `For classes, give ${path} alone or the vulnerable one's column. For runs, give ${first},${second}.`,
      );
    }
    // Sorted, so that the runs line up with their columns of validation predictions.
    runs.sort(new Intl.Collator("en", { numeric: true }).compare);
    if (runs.length > 0) return runs.map((name) => `${path}#${name.trim()}`);
    throw new InputError(`No column of ${path} matches ${quoted(column)}. ${describeColumns(table)}`);
  });
}
