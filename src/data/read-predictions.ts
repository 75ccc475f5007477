import { z } from "zod";
import { InputError } from "../support/errors.js";
import { sentences } from "../support/text.js";
import { hasValue } from "./field-values.js";
import { quoted } from "./formats/source-record.js";
import { numberOf } from "./predictions/cells.js";
import { chooseRoles, findIds } from "./predictions/choose-columns.js";
import { checkOrder, describe, keyOf, type Matching, matchRows } from "./predictions/match-rows.js";
import type { PredictionOptions, Predictions } from "./predictions/options.js";
import { type Column, findAll, type PredictionTable, readPredictionTable } from "./predictions/prediction-table.js";
import { linesInAnswers, linesInColumn } from "./predictions/read-lines.js";
import { listOffenders, readValues } from "./predictions/read-values.js";
import { type Remarks, toolFindingSchema } from "./predictions/remarks.js";
import { dataInResults } from "./predictions/results-data.js";
import { splitSource } from "./predictions/sources.js";
import { unreadRows } from "./predictions/unread.js";
import { columnsAsked, type ReadOptions } from "./read-options.js";
import { PREDICTION_NAMES } from "./roles.js";
import type { DataFile } from "./row.js";
import { nameKey } from "./table/columns.js";

export type { PredictionOptions };

/** One detector's output, in the data's row order. */
export interface PredictionsFile extends Predictions {
  matchedBy: "idx" | "position";
  /** The columns that were read, by name, or by number from 1 where there is no header. */
  columns: Partial<Record<"idx" | "score" | "flag" | "label" | "lines", string>>;
  /** How many rows are unanswered or missing. */
  invalid: number;
  /** What was inferred about the file, for the user to check. */
  notes: string[];
}

/**
 * Reads anyone's predictions for the rows of `data`, from a file or from `FILE#COLUMN`. Whatever could be read in two
 * ways is refused.
 */
export async function readPredictions(source: string, data: DataFile, given: PredictionOptions = {}) {
  const { path, options, own } = sourceOf(source, given);
  const whole = data.whole?.file ?? data;
  const expected = { ids: new Set(whole.rows.map(keyOf)), counts: [data.rows.length, whole.rows.length] };
  const table = await readPredictionTable(path, options, expected);
  const isSameFile = table.sha256() === whole.sha256 && !options.where;
  const records = new Set(isSameFile ? whole.rows.map(({ record }) => record) : []);
  const isData = isSameFile && records.size === whole.rows.length && !records.has(undefined);
  return predictionsIn(table, data, { isData, own });
}

/** Reads a file that holds both the truth and a prediction. Rows without code get an empty function. */
export async function readResults(
  source: string,
  { read = {}, format = {} }: { read?: ReadOptions; format?: PredictionOptions } = {},
  dataFlag = "--data",
) {
  const shared = { labelColumn: format.labelColumn ?? read.columns?.label, jsonRows: format.jsonRows ?? read.jsonRows };
  const { path, options, own } = sourceOf(source, { ...format, ...shared });
  const table = await readPredictionTable(path, options, { ids: new Set(), counts: [Infinity] }, columnsAsked(read));
  const data = await dataInResults(table, read, dataFlag);
  const labelled = { ...table, options: { ...options, labelColumn: data.columns?.label } };
  const predictions = predictionsIn(labelled, data, { isData: true, own });
  predictions.columns.label = data.columns?.label;
  return { data, predictions };
}

/** Parses `FILE#COLUMN`. That column replaces any that the options name, and may hold scores or answers. */
function sourceOf(source: string, options: PredictionOptions) {
  const { path, column } = splitSource(source);
  if (column === undefined) return { path, options, own: null };
  const { idx, score, flag } = options.columns ?? {};
  const notes = sentences([score, flag]).map(
    (name) => `Only ${quoted(column)} was read, and not ${quoted(name)}, since FILE#COLUMN is one column.`,
  );
  return { path, options: { ...options, columns: { idx, score: column } }, own: { notes } };
}

/**
 * Reads a table's predictions in the data's order. `isData` says that the table is the data's own file. `own` is set
 * for `FILE#COLUMN`: the other columns may then belong to other detectors, and are not searched.
 */
function predictionsIn(
  file: PredictionTable,
  data: DataFile,
  { isData, own }: { isData: boolean; own: { notes: string[] } | null },
): PredictionsFile {
  const { path, options, notes } = file;
  notes.push(...(own?.notes ?? []));
  const ids = findIds(file);
  const { by, order }: Matching = isData
    ? { order: data.rows.map(({ record = 0 }) => record) }
    : matchRows(file, ids, data);
  const columns = file.columns.map((c) => ({ name: c.name, cells: order.map((at) => (c === ids ? "" : c.cells[at])) }));
  const table = {
    ...file,
    columns,
    places: data.rows.map((row, i) => file.places[order[i]] ?? `the data's ${describe(row)}`),
  };
  const labels = data.rows.map((row) => row.label);
  const fields = isData ? null : new Set([...new Set(data.rows.map((row) => row.fields ?? []))].flat().map(nameKey));
  const listed = own ? undefined : linesInColumn(table, data.rows, isData);
  const rest = { ...table, columns: columns.filter(({ name }) => name !== listed?.column) };
  const { read, kind, scores, flags } = readValues(rest, chooseRoles(rest, { labels, fields }));
  if (!options.match && !isData) checkOrder(path, { by, order }, scores, data);
  const beside = own ? { ...rest, columns: [] } : rest;
  const predictions = { kind, scores, flags, ...remarksIn(beside, read.flag) };
  const invalid = scores.filter(Number.isNaN).length;
  if (invalid > 0 && !options.invalid)
    throw unanswered(table, (read.score ?? read.flag) as Column, predictions, order.includes(-1));
  if (scores.every((score, i) => score === labels[i])) {
    notes.push("The predictions equal the true labels on every row. Check that they are not a copy of them.");
  }
  const { column, lines } = listed ?? linesInAnswers(beside, read.flag) ?? {};
  const names = { idx: by?.name, score: read.score?.name, flag: read.flag?.name, lines: column };
  return {
    ...predictions,
    lines,
    matchedBy: by ? "idx" : "position",
    columns: names,
    invalid,
    notes,
  };
}

/** The error for unanswered rows. `areAbsent` says that the file has no record at all for some of them. */
function unanswered(table: PredictionTable, column: Column, predictions: Predictions, areAbsent: boolean): InputError {
  const { kind, scores } = predictions;
  const isUnanswered = (row: number) => Number.isNaN(scores[row]);
  const unread = unreadRows(predictions).length;
  const hasNumbers = column.cells.some((cell, row) => isUnanswered(row) && numberOf(cell) > 0);
  const mayBeRead = kind === "hard" && !areAbsent;
  return new InputError(
    sentences([
      `${table.path} leaves ${scores.filter(Number.isNaN).length} of ${scores.length} rows unanswered: ${listOffenders(table, column, isUnanswered)}.`,
      unread > 0 &&
        `Text that was not read stands in ${unread} of them. An LLM can read it, with --read-with llm:NAME --endpoint URL.`,
      "Say what such a row counts as with --invalid benign, vulnerable, wrong or omit.",
      mayBeRead && "Add words or numbers with --yes and --no.",
      mayBeRead &&
        (hasNumbers
          ? "If the numbers are scores, pass --score-column and --scores."
          : "For other forms, pass --answer-pattern."),
      areAbsent && "If the predictions are of a sample, give the same --sample instead.",
    ]).join(" "),
  );
}

/** Other tools often save a number as text. */
const numberInText = z.union([
  z.number(),
  z
    .string()
    .regex(/^-?\d+(\.\d+)?$/)
    .transform(Number),
]);
const findingsSchema = z.array(
  z
    .array(toolFindingSchema.extend({ line: numberInText.pipe(z.int()).nullable(), severity: numberInText }))
    .default([]),
);

/** Reads an LLM's responses, and an analyser's findings if they are in the form that `predict` writes. */
function remarksIn(table: PredictionTable, flag: Column | undefined): Remarks {
  const isProse = ({ cells }: Column) => cells.some((cell) => typeof cell === "string" && /\w\W+\w/.test(cell));
  const isUnread = (cell: unknown) =>
    typeof cell === "string" && /\p{L}/u.test(cell) && hasValue(cell) && table.answerOf(cell) === null;
  const words =
    [...findAll(table, PREDICTION_NAMES.response), flag ?? []].flat().find(isProse) ??
    (flag?.cells.some(isUnread) ? flag : undefined);
  const [findings, unparsed] = ["findings", "unparsed"].map((name) => findAll(table, [name]).at(0)?.cells);
  const found = findingsSchema.safeParse(findings).data;
  if (findings && !found) {
    table.notes.push(
      'The column "findings" was not read, so there is no table of rules. Each cell must be a JSON list of ' +
        '{"rule", "line", "severity"}, as predict writes in a .jsonl file.',
    );
  }
  return {
    ...(words && { responses: words.cells.map((cell) => (typeof cell === "string" ? cell : "")) }),
    ...(found && { findings: found, unparsed: unparsed?.map((cell) => cell === true) }),
  };
}
