import { InputError } from "../../support/errors.js";
import { openRecords, placeOf } from "../formats/open-records.js";
import { isObject, quoted } from "../formats/source-record.js";
import { cellsOf, DELIMITERS, type Dialect, findHeader } from "../formats/table-dialect.js";
import { nameKey } from "../layouts.js";
import { type AnswerOf, idKey, isFraction, numberOf } from "./cells.js";
import { PREDICTION_NAMES } from "./names.js";
import type { PredictionOptions } from "./options.js";

export interface Column {
  /** Its header, or its number from 1 where there is none. */
  name: string;
  cells: unknown[];
}

export interface Table {
  path: string;
  named: boolean;
  columns: Column[];
  /** Where each row stands, such as `line 7`. */
  places: string[];
}

/** What is known before the file is opened, and tells values from titles. */
export interface Context {
  options: PredictionOptions;
  answerOf: AnswerOf;
  /** The data's ids, by `idKey`. */
  ids: ReadonlySet<string>;
  rowCount: number;
  notes: string[];
}

interface Entry {
  value: unknown;
  line: number;
  place: string;
}

/** A delimiter that no line holds, for a file of one value a line. */
const WHOLE_LINE = "\0";
const SNIFFED_LINES = 200;

/** Reads a predictions file into columns, giving none of them a meaning. */
export async function readTable(path: string, context: Context): Promise<Table> {
  const file = await openRecords(path, (lines) => dialectOf(lines, context));
  let entries: Entry[] = [];
  for await (const record of file.records) {
    entries.push({ value: record.value, line: record.line, place: placeOf(file.format, record, entries.length) });
  }
  if (entries.length === 0) throw new InputError(`${path} has no predictions.`);
  const named = isObject(entries[0].value);
  const headless = !named && file.format.type === "table";
  const header = headless ? numericHeader(path, entries, context) : null;
  if (header) entries = entries.slice(1);
  else if (headless) entries = withBlankAnswers(withoutTitle(entries, context), context);
  const columns = named ? namedColumns(path, entries) : numberedColumns(path, entries, header);
  return { path, named, columns, places: entries.map(({ place }) => place) };
}

function namedColumns(path: string, entries: Entry[]): Column[] {
  const records = entries.map(({ value, place }) => {
    if (isObject(value)) return value;
    throw new InputError(`${path}, ${place}: expected an object, as in the rows above, but found ${quoted(value)}.`);
  });
  const names = new Set<string>();
  for (const record of records) for (const name in record) names.add(name);
  if (names.size > 1000) {
    throw new InputError(`${path} has ${names.size} fields. Write one record for each row, with its idx and score.`);
  }
  return [...names].map((name) => ({ name, cells: records.map((record) => record[name]) }));
}

function numberedColumns(path: string, entries: Entry[], header: string[] | null): Column[] {
  const rows = entries.map(({ value }) => (Array.isArray(value) ? (value as unknown[]) : [value]));
  const filled = (row: unknown[]) => row.findLastIndex((cell) => String(cell).trim() !== "") + 1;
  const widths = rows.map(filled).sort((a, b) => a - b);
  const width = Math.max(widths[widths.length >> 1], 1);
  const long = rows.findIndex((row) => filled(row) > width);
  if (long >= 0) {
    throw new InputError(
      `${path}, ${entries[long].place}: ${quoted(rows[long])} has ${filled(rows[long])} values, and most rows have ` +
        `${width}. Give every row the same columns.`,
    );
  }
  return Array.from({ length: width }, (_, i) => ({
    name: header?.[i] ?? String(i + 1),
    cells: rows.map((row) => row[i]),
  }));
}

/** Below so many fractions, a first row of whole numbers stands out. */
const MANY_FRACTIONS = 20;

/** The header that pandas gives unnamed columns, `0,1`, where the first line is one and cannot be a prediction. */
function numericHeader(path: string, entries: Entry[], { rowCount, options, notes }: Context): string[] | null {
  const [first, ...rest] = entries.map(({ value }) => value as string[]);
  const indexed = INDEX_NAME.test(first[0]);
  const names = first.slice(+indexed);
  if (rest.length === 0 || names.length === 0 || names.some((name, i) => name.trim() !== String(i))) return null;
  const { place } = entries[0];
  const oneTooMany = rest.length === rowCount;
  if (indexed || (oneTooMany && rest.some((row) => row.some(isFraction)))) {
    notes.push(`${quoted(first.join(","))} at ${place} was taken for a header.`);
    return first;
  }
  const standsOut = rest.length >= MANY_FRACTIONS && rest.every((row) => row.every(isFraction));
  if (!oneTooMany && (!standsOut || options.match)) return null;
  throw new InputError(
    `${path}: ${place}, ${quoted(first.join(","))}, looks like the header that pandas gives unnamed columns. ` +
      `${rest.length} predictions follow it, and the data has ${rowCount} rows. If it is a header, remove it` +
      `${entries.length === rowCount ? " and add the missing prediction; if not, pass --match position" : ""}.`,
  );
}

function isValue(cell: unknown, { answerOf, ids }: Context): boolean {
  return !Number.isNaN(numberOf(cell)) || answerOf(cell) !== null || ids.has(idKey(cell));
}

/** Lines of text on top are a title only if the count is right without them: they could be invalid answers. */
function withoutTitle(entries: Entry[], context: Context): Entry[] {
  const surplus = entries.length - context.rowCount;
  const title = entries.slice(0, Math.max(surplus, 0)).map(({ value }) => (value as string[]).filter(Boolean));
  if (title.length === 0 || !title.every((cells) => cells.length === 1 && !isValue(cells[0], context))) return entries;
  context.notes.push(`${quoted(title[0][0])} at ${entries[0].place} was taken for a title.`);
  return entries.slice(surplus);
}

/** With one value a line, blank lines that make up the count exactly are empty answers. */
function withBlankAnswers(entries: Entry[], { rowCount }: Context): Entry[] {
  const single = entries.every(({ value }) => (value as string[]).length === 1);
  if (!single || entries.at(-1)?.line !== rowCount) return entries;
  const byLine = new Map(entries.map((entry) => [entry.line, entry]));
  const blank = (line: number) => ({ value: [""], line, place: `line ${line}` });
  return Array.from({ length: rowCount }, (_, i) => byLine.get(i + 1) ?? blank(i + 1));
}

function dialectOf(allLines: string[], context: Context): Dialect {
  const lines = allLines.slice(0, SNIFFED_LINES);
  const chosen = Object.values(context.options.columns ?? {}).filter((name) => name && !/^\d+$/.test(name));
  const known = new Set([...Object.values(PREDICTION_NAMES).flat(), ...chosen].map(nameKey));
  const isName = (cell: string) => known.has(nameKey(cell)) && !isValue(cell, context);
  const start = lines.findIndex((line) => DELIMITERS.some((d) => isValue(cellsOf(line, d)[0] || "-", context)));
  const top = lines.slice(0, start < 0 ? undefined : start);
  const header =
    findHeader(top, [WHOLE_LINE, ...DELIMITERS], (cells) => cells.filter(isName).length) ??
    findHeader(top, [" "], (cells) => (cells.every(isName) ? cells.length : 0));
  if (header && header.delimiter !== " ") return { ...header, header: true, looseQuotes: true };
  const delimiter = header?.delimiter ?? delimiterOf(lines.slice(Math.max(start, 0)).filter(Boolean), context);
  // Unknown names above several columns are a header all the same, since they may say that the order is unusual.
  const last = top.findLastIndex((line) => line.trim() !== "");
  const names = last < 0 ? [] : cellsOf(top[last], delimiter).filter(Boolean);
  const unknown = delimiter !== " " && names.length > 1 && !names.some((name) => isValue(name, context));
  const titleLines = header?.titleLines ?? (unknown ? last : 0);
  return { delimiter, titleLines, header: header !== null || unknown, looseQuotes: true };
}

/** The first delimiter that cuts most lines into cells of which one is a number or an id: "Yes, it is" stays whole. */
function delimiterOf(lines: string[], { ids }: Context): string {
  const splits = (line: string, delimiter: string) => {
    const cells = cellsOf(line, delimiter);
    const prose =
      /^[, ]$/.test(delimiter) && cells.length > 2 && cells.filter((cell) => /^\p{L}+$/u.test(cell)).length > 1;
    return cells.length > 1 && !prose && cells.some((cell) => !Number.isNaN(numberOf(cell)) || ids.has(idKey(cell)));
  };
  const candidates = [...DELIMITERS, " "].filter((delimiter) => delimiter !== "," || !hasDecimalCommas(lines));
  const fits = (delimiter: string) => lines.filter((line) => splits(line, delimiter)).length > lines.length / 2;
  return candidates.find(fits) ?? WHOLE_LINE;
}

/** `0,75` is one number only where it cannot be an id and a value: `12,1` is those, and `1,0` is two labels. */
function hasDecimalCommas(lines: string[]): boolean {
  const numbers = lines.map((line) => line.trim()).filter((line) => /\d/.test(line));
  if (numbers.some((line) => Number.isNaN(numberOf(line))) || numbers.every((line) => /,[01]$/.test(line)))
    return false;
  const values = numbers.map(numberOf);
  return values.every((value) => value <= 1) || new Set(values.filter((value) => value < 0)).size > 1;
}

/** How pandas heads a frame's index, and what it calls that column on reading the file back. */
export const INDEX_NAME = /^\s*(Unnamed: \d+(\.\d+)?)?\s*$/;

export function indexColumns({ columns }: Table): Column[] {
  return columns.filter(({ name, cells }) => INDEX_NAME.test(name) && cells.some((cell) => idKey(cell) !== ""));
}

export function ascends(keys: readonly string[]): boolean {
  return keys.every((key, i) => i === 0 || numberOf(key) > numberOf(keys[i - 1]));
}

function same(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((key, i) => key === b[i]);
}

/**
 * The id of each prediction's row, where an unnamed index gives it, or its position in the data. Null where the file
 * has no such index, or one that only counts its lines.
 */
export function readIndex(
  table: Table,
  dataKeys: readonly string[],
  { options, notes }: Context,
): { keys: string[]; holds: "ids" | "positions" } | null {
  const positions = dataKeys.map((_, i) => String(i));
  const fromOne = dataKeys.map((_, i) => String(i + 1));
  const reorders = (keys: string[], wanted: readonly string[]) => same(keys.toSorted(), wanted.toSorted());
  const countsLines = (keys: string[]) => same(keys, positions) || same(keys, fromOne);
  const telling = indexColumns(table)
    .map(({ cells }) => cells.map(idKey))
    .filter((keys) => options.match === "idx" || !ascends(keys) || (!countsLines(keys) && reorders(keys, dataKeys)));
  if (telling.length === 0) return null;
  const [keys] = telling;
  const refusal = (cause: string) =>
    new InputError(
      `${table.path}: its unnamed index column is not in ascending order (it starts with ${quoted(keys[0])}), so the ` +
        `rows may have been sorted or shuffled, and ${cause}. Write the predictions in the data's order, as ` +
        "sort_index() restores it, or with an idx column. If they are in that order already, pass --match position.",
    );
  if (telling.some((other) => !same(other, keys))) throw refusal("a second index disagrees with it");

  const areIds = options.match === "idx" || reorders(keys, dataKeys);
  if (!areIds && !reorders(keys, positions)) {
    throw refusal(`it holds neither the data's ids nor each row number from 0 to ${dataKeys.length - 1}`);
  }
  const idsAreShuffledNumbers = !countsLines([...dataKeys]) && (reorders(keys, positions) || reorders(keys, fromOne));
  if (areIds && idsAreShuffledNumbers && !options.match && !same(keys, dataKeys)) {
    throw refusal("it could hold row numbers or the data's ids (for ids, pass --match idx)");
  }
  const meaning = areIds && !same(dataKeys, positions) ? "the data's ids" : "row numbers from 0";
  notes.push(`Rows were matched by the unnamed index column, read as ${meaning}.`);
  return { keys, holds: areIds ? "ids" : "positions" };
}
