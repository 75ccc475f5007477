import { InputError } from "../support/errors.js";
import { howToUnpair, pairedByName } from "./file-names.js";
import { located, quoted, RecordFault } from "./formats/source-record.js";
import { COLUMN_NAMES } from "./layouts.js";
import { answersOf, cellReader, cuts, listOf, numberOf } from "./predictions/cells.js";
import { columnList, findAll, findIds, only, pick } from "./predictions/choose-columns.js";
import { ONE_RUN } from "./predictions/match-rows.js";
import { PREDICTION_NAMES as NAMES } from "./predictions/names.js";
import type { Column, Table } from "./predictions/read-table.js";
import type { ReadOptions } from "./read-records.js";
import type { DataFile, LabelledRow } from "./row.js";
import { RowMaker } from "./row-maker.js";

/** The labelled rows of a file of results, and the name of the column that gave their labels. */
export function dataInResults(table: Table, read: ReadOptions, dataFlag: string): { data: DataFile; label: string } {
  const { path, columns, places, options } = table;
  const truth = pick(table, options.labelColumn) ?? findTruth(table, dataFlag);
  const labels = answersOf(truth.cells, cellReader({ yes: options.yes, no: options.no }));
  const codeNames = [read.columns?.func ?? read.columns?.before ?? [], COLUMN_NAMES.func, COLUMN_NAMES.before].flat();
  const noCode = findAll(table, codeNames).length === 0 && !read.columns?.func && { func: "" };
  const choices = { ...read.columns, idx: read.columns?.idx ?? findIds(table)?.name, label: truth.name };
  const paired = read.paired || pairedByName(path);
  const rules = { ...read, paired, choices, needsLabels: true, labelByName: null, benignLabels: new Set<0 | -1>() };
  const rows: LabelledRow[] = [];
  let maker: RowMaker | undefined;
  for (const [i, place] of places.entries()) {
    const fields = Object.fromEntries(columns.map(({ name, cells }) => [name, cells[i]]));
    const record = { ...fields, ...noCode, [truth.name]: labels[i] ?? truth.cells[i] };
    try {
      maker ??= new RowMaker(record, rules);
      rows.push(...(maker.rowsOf(record, i) as LabelledRow[]));
      if (rows.length !== i + 1) throw new RecordFault("one prediction cannot be of both halves. Leave out --paired");
      if (paired && (i % 2 ? rows[i].label === rows[i - 1].label : i === places.length - 1)) {
        throw new RecordFault(
          `this row has no partner of the other label. If the file holds no pairs on adjacent rows, ${howToUnpair(path, read.paired)}`,
        );
      }
    } catch (error) {
      throw located(error, `${path}, ${place}`);
    }
  }
  maker?.metadata.refuseMissing(path);
  refuseStackedRuns(table, rows);
  const misfits = maker?.statedLines.settle();
  if (misfits) table.notes.push(misfits);
  const data = { path, sha256: table.sha256 ?? "", layout: maker?.layout ?? "custom", paired, rows };
  return { data, label: truth.name };
}

/** Several runs on the same functions would pass for a larger test set, with intervals that are too narrow. */
function refuseStackedRuns(table: Table, rows: readonly LabelledRow[]): void {
  const distinct = new Set(
    rows.map(({ idx, label, position, func }) => JSON.stringify([idx ?? position, label, func])),
  );
  const run = findAll(table, ["seed", "run", "epoch", "model"]).find(({ cells }) => new Set(cells).size > 1);
  if (!run && distinct.size > rows.length / 2) return;
  const [sign, otherwise] = run
    ? [`its column ${quoted(run.name)} varies`, " If each function is there once, drop the column."]
    : ["its ids repeat", ""];
  throw new InputError(`${table.path} seems to hold several runs: ${sign}. ${ONE_RUN}.${otherwise}`);
}

function findTruth(table: Table, dataFlag: string): Column {
  const chosen = [pick(table, table.options.columns?.score), pick(table, table.options.columns?.flag)];
  const [sure, unsure] = [NAMES.truth, NAMES.label].map((names) =>
    findAll(table, names).filter((c) => !chosen.includes(c)),
  );
  // Where nothing else holds the detector's answers, `label` may.
  const answered = chosen[1] || findAll(table, [...NAMES.answer, ...NAMES.response]).length > 0;
  const truth = only(table, "label", answered ? [[...sure, ...unsure]] : [sure, unsure]);
  const advice = `Give the labelled rows with ${dataFlag}, or name the true labels with --label-column`;
  if (!truth) throw new InputError(`${table.path} has no column of true labels. ${columnList(table)}. ${advice}.`);
  const scores = [chosen[0] ?? [], findAll(table, [...NAMES.probability, ...NAMES.logit, ...NAMES.score])].flat();
  const isCut = ({ cells }: Column) =>
    cuts(
      cells.map((cell) => numberOf(listOf(cell).at(-1))),
      answersOf(truth.cells, table.answerOf),
    ) || cells.every((cell) => numberOf(cell) >= 0.5 && numberOf(cell) <= 1);
  if (answered || sure.length > 0 || !scores.some(isCut)) return truth;
  throw new InputError(`${table.path}: by its scores, ${quoted(truth.name)} may be the predicted label. ${advice}.`);
}
