import { InputError, MissingFlagsError } from "../../support/errors.js";
import { shellWord } from "../../support/text.js";
import { textOf } from "../field-values.js";
import { quoted } from "../formats/source-record.js";
import type { ReadOptions } from "../read-options.js";
import { PREDICTION_NAMES as NAMES, PREDICTED_NAMES } from "../roles.js";
import type { DataFile } from "../row.js";
import { RowCollector } from "../rows/row-collector.js";
import { type ColumnFlag, missingColumns } from "../table/missing-columns.js";
import { answersOf, cellReader, followThreshold, holdsScores, isFraction, listOf, numberOf } from "./cells.js";
import { findIds, soleColumn } from "./choose-columns.js";
import { ONE_RUN } from "./match-rows.js";
import { type Column, findAll, type PredictionTable, pick } from "./prediction-table.js";

/** The labelled rows of a file that holds both labels and predictions. Errors suggest `dataFlag` as another source. */
export async function dataInResults(table: PredictionTable, read: ReadOptions, dataFlag: string): Promise<DataFile> {
  const { path, options, notes } = table;
  const truth = pick(table, options.labelColumn) ?? findTruth(table, dataFlag);
  const columns = { ...read.columns, idx: read.columns?.idx ?? findIds(table)?.name, label: truth.name };
  const onProgress: ReadOptions["onProgress"] = (event) => {
    if (event.type === "warning") notes.push(event.message.slice(`${path}: `.length));
  };
  const answerOf = cellReader({ yes: options.yes, no: options.no });
  const rows = new RowCollector(path, { ...read, columns, onProgress }, { labels: true, code: "if-named", answerOf });
  await rows.add(table);
  const data = rows.finish() as DataFile;
  if (read.vulnerableLabels || read.benignLabels) {
    notes.push(
      "--vulnerable-labels and --benign-labels say what the true labels mean. For the answers, use --yes and --no.",
    );
  }
  if (new Set(data.rows.map(({ record }) => record)).size < data.rows.length) {
    throw new InputError(`${path}: one prediction cannot be of both halves of a pair. Leave out --paired.`);
  }
  refuseStackedRuns(table, data);
  return data;
}

/** Refuses a file that stacks several runs. They would pass for one larger test set, and give too narrow intervals. */
function refuseStackedRuns(table: PredictionTable, { path, rows }: DataFile): void {
  const distinct = new Set(
    rows.map(({ idx, label, position, func }) => JSON.stringify([idx ?? position, label, func])),
  );
  const valuesOf = ({ cells }: Column) => [...new Set(rows.map(({ record = 0 }) => textOf(cells[record])))];
  const keys = table.columns.filter(
    ({ name, cells }) => /^key\d$/.test(name) && NAMES.run.some((word) => String(cells[0]).startsWith(word)),
  );
  const run = [...findAll(table, NAMES.run), ...keys].find((column) => valuesOf(column).length > 1);
  const start = `${path} seems to hold several runs`;
  if (!run) {
    if (distinct.size > rows.length / 2) return;
    throw new InputError(`${start}: its ids repeat. ${ONE_RUN}.`);
  }
  const where = `${run.name.trim()}=${valuesOf(run)[0] ?? ""}`;
  throw new MissingFlagsError(
    `${start}: its column ${quoted(run.name)} varies. ${ONE_RUN}. If each function is there once, drop the column. ` +
      `For the first run, pass --where ${shellWord(where)}.`,
    [["--where", where]],
    path,
  );
}

function findTruth(table: PredictionTable, dataFlag: string): Column {
  const chosen = [pick(table, table.options.columns?.score), pick(table, table.options.columns?.flag)];
  const [sure, unsure] = [NAMES.truth, NAMES.label].map((names) =>
    findAll(table, names).filter((c) => !chosen.includes(c)),
  );
  // Where nothing else holds the detector's answers, `label` may.
  const answered = chosen[1] || findAll(table, [...NAMES.answer, ...NAMES.response]).length > 0;
  const truth = soleColumn(table, "label", answered ? [[...sure, ...unsure]] : [sure, unsure]);
  if (!truth) throw missingTruth(table, chosen, dataFlag);
  const scores = [chosen[0] ?? [], findAll(table, [...NAMES.probability, ...NAMES.logit, ...NAMES.score])].flat();
  const isConfidence = ({ cells }: Column) => cells.every((cell) => numberOf(cell) >= 0.5 && numberOf(cell) <= 1);
  if (answered || sure.length > 0 || !scores.some((score) => givesFlags(table, score, truth) || isConfidence(score)))
    return truth;
  const advice = `Give the labelled rows with ${dataFlag}, or name the true labels with --label-column`;
  throw new InputError(`${table.path}: by its scores, ${quoted(truth.name)} may be the predicted label. ${advice}.`);
}

/** Whether one threshold on a column of scores gives another column. */
function givesFlags({ answerOf }: PredictionTable, scores: Column, flags: Column): boolean {
  const numbers = scores.cells.map((cell) => numberOf(listOf(cell).at(-1)));
  return followThreshold(numbers, answersOf(flags.cells, answerOf));
}

/**
 * The error for a file without true labels. It never suggests the detector's own flags, which would score perfectly.
 */
function missingTruth(table: PredictionTable, chosen: (Column | undefined)[], dataFlag: string): InputError {
  const { columns, answerOf } = table;
  // Beside an LLM's own text, `answer` is often the truth.
  const isReference = (name: string) => name === "answer" && findAll(table, NAMES.response).length > 0;
  const predicted = [
    ...chosen,
    ...findAll(
      table,
      PREDICTED_NAMES.filter((name) => !isReference(name)),
    ),
  ].flatMap((column) => column?.name ?? []);
  const scores = columns.filter(({ cells }) => cells.some(isFraction));
  const cut = columns.filter(
    (column) => !holdsScores(column.cells, answerOf) && scores.some((score) => givesFlags(table, score, column)),
  );
  const both: ColumnFlag[][] = [
    ["--label-column", "--score-column"],
    ["--label-column", "--flag-column"],
  ];
  const problem = `no column is known to hold the true labels. If they are in another file, give it with ${dataFlag}`;
  return missingColumns(table, problem, predicted.length > 0 ? [["--label-column"]] : both, [
    ...predicted,
    ...cut.map(({ name }) => name),
  ]);
}
