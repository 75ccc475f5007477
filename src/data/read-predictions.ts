import { z } from "zod";
import { InputError } from "../support/errors.js";
import { nameKey } from "./layouts.js";
import { cellReader, numberOf } from "./predictions/cells.js";
import { chooseRoles, findAll, findIds } from "./predictions/choose-columns.js";
import { checkOrder, describe, keyOf, type Matching, matchRows } from "./predictions/match-rows.js";
import { PREDICTION_NAMES } from "./predictions/names.js";
import type { PredictionOptions, Predictions } from "./predictions/options.js";
import { linesInAnswers, linesInColumn } from "./predictions/read-lines.js";
import { type Column, readTable, type Table } from "./predictions/read-table.js";
import { offenders, readValues } from "./predictions/read-values.js";
import { type Remarks, toolFindingSchema } from "./predictions/remarks.js";
import type { ReadOptions } from "./read-records.js";
import { dataInResults } from "./results-data.js";
import type { DataFile, Row } from "./row.js";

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

/** Reads anyone's predictions for the rows of `data`. Whatever could be read in two ways is refused. */
export async function readPredictions(path: string, data: DataFile, options: PredictionOptions = {}) {
  return predictionsIn(await open(path, options, data.rows), data);
}

/** Reads a file that holds both the truth and a prediction. Rows without code get an empty function. */
export async function readResults(
  path: string,
  options: { read?: ReadOptions; format?: PredictionOptions } = {},
  dataFlag = "--data",
) {
  const { read = {}, format } = options;
  const table = await open(path, { ...format, labelColumn: read.columns?.label ?? format?.labelColumn });
  const { data, label } = dataInResults(table, read, dataFlag);
  const predictions = predictionsIn({ ...table, options: { ...format, labelColumn: label } }, data);
  predictions.columns.label = label;
  return { data, predictions };
}

function open(path: string, options: PredictionOptions, rows?: readonly Row[]): Promise<Table> {
  const [ids, rowCount] = [new Set(rows?.map(keyOf)), rows?.length ?? Infinity];
  return readTable({ path, options, answerOf: cellReader(options), ids, rowCount, notes: [] });
}

function predictionsIn(file: Table, data: DataFile): PredictionsFile {
  const { path, options, notes } = file;
  const ids = findIds(file);
  const isData = (file.sha256 ?? "") === data.sha256 && file.places.length === data.rows.length;
  const { by, order }: Matching = isData ? { order: [...data.rows.keys()] } : matchRows(file, ids, data);
  const columns = file.columns.map((c) => ({ name: c.name, cells: order.map((at) => (c === ids ? "" : c.cells[at])) }));
  const table = {
    ...file,
    columns,
    places: data.rows.map((row, i) => file.places[order[i]] ?? `the data's ${describe(row)}`),
  };
  const labels = data.rows.map((row) => row.label);
  const fields = isData ? null : new Set([...new Set(data.rows.map((row) => row.fields ?? []))].flat().map(nameKey));
  const listed = linesInColumn(table, data.rows, isData);
  const rest = { ...table, columns: columns.filter(({ name }) => name !== listed?.column) };
  const { read, kind, scores, flags } = readValues(rest, chooseRoles(rest, { labels, fields }));
  if (!options.match && !isData) checkOrder(path, { by, order }, scores, data);
  const invalid = scores.filter(Number.isNaN).length;
  if (invalid > 0 && !options.invalid) {
    const column = (read.score ?? read.flag) as Column;
    const rows = offenders(table, column, (row) => Number.isNaN(scores[row]));
    const numeric = column.cells.some((cell, row) => Number.isNaN(scores[row]) && numberOf(cell) > 0);
    const more = numeric
      ? "If the numbers are scores, pass --score-column and --scores"
      : "For other forms, pass --answer-pattern";
    const words = kind === "hard" && !order.includes(-1) ? ` Add words or numbers with --yes and --no. ${more}.` : "";
    const sampled = order.includes(-1) ? " If the predictions are of a sample, give the same --sample instead." : "";
    const advice = `Say what such a row counts as with --invalid benign, vulnerable, wrong or omit.${words}${sampled}`;
    throw new InputError(`${path} leaves ${invalid} of ${scores.length} rows unanswered: ${rows}. ${advice}`);
  }
  if (scores.every((score, i) => score === labels[i])) {
    notes.push("The predictions equal the true labels on every row. Check that they are not a copy of them.");
  }
  const { column, lines } = listed ?? linesInAnswers(rest, read.flag) ?? {};
  const names = { idx: by?.name, score: read.score?.name, flag: read.flag?.name, lines: column };
  return {
    kind,
    scores,
    flags,
    ...remarksIn(rest, read.flag),
    lines,
    matchedBy: by ? "idx" : "position",
    columns: names,
    invalid,
    notes,
  };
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

/** An LLM's words, and an analyser's findings where they stand as `predict` writes them. */
function remarksIn(table: Table, flag: Column | undefined): Remarks {
  const isProse = ({ cells }: Column) => cells.some((cell) => typeof cell === "string" && /\w\W+\w/.test(cell));
  const words = [...findAll(table, PREDICTION_NAMES.response), flag ?? []].flat().find(isProse);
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
