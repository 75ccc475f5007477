import { InputError } from "../../support/errors.js";
import { openNpy } from "../formats/npy.js";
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

/** What is known before the file is opened, and tells values from titles. */
export interface Context {
  path: string;
  options: PredictionOptions;
  answerOf: AnswerOf;
  /** The data's ids, by `idKey`. */
  ids: ReadonlySet<string>;
  rowCount: number;
  notes: string[];
}

export interface Table extends Context {
  named: boolean;
  columns: Column[];
  /** Where each row stands, such as `line 7`. */
  places: string[];
  /** Null for a NumPy array. */
  sha256: string | null;
}

type Entry = { value: unknown; line: number; place: string };

/** A delimiter that no line holds, for a file of one value a line. */
const WHOLE_LINE = "\0";
const SNIFFED_LINES = 200;
const MAX_COLUMNS = 1000;
/** A file that is only somewhat too long is read to its end, so that the error can name the extra rows. */
const SPARE_ROWS = 1000;
/** How pandas heads a frame's index, and what it calls that column on reading the file back. */
export const INDEX_NAME = /^\s*(Unnamed: \d+(\.\d+)?)?\s*$/;

/** Reads a predictions file into columns, giving none of them a meaning. */
export async function readTable(context: Context): Promise<Table> {
  const { path, rowCount } = context;
  const array = await openNpy(path);
  const file = array ? null : await openRecords(path, (lines) => dialectOf(lines, context));
  let entries: Entry[] = [];
  for await (const record of array ?? file?.records ?? []) {
    const place = file ? placeOf(file.format, record, entries.length) : `row ${record.line}`;
    if (entries.push({ value: record.value, line: record.line, place }) <= 2 * rowCount + SPARE_ROWS) continue;
    throw new InputError(`${path} has far more predictions than the data's ${rowCount} rows. Check both files' paths.`);
  }
  if (entries.length === 0) throw new InputError(`${path} has no predictions.`);
  const named = isObject(entries[0].value);
  if (named && entries.length === 1 && rowCount > 1 && file?.format.type === "json" && !file.format.array) {
    throw new InputError(
      `${path} is one JSON object, such as a list for each column or a value for each id. Write an object for each ` +
        'row, as pandas does with to_json(orient="records", lines=True).',
    );
  }
  const headless = !named && file?.format.type === "table";
  const header = headless ? numericHeader(entries, context) : null;
  if (header) entries = entries.slice(1);
  else if (headless) entries = withBlankAnswers(withoutTitle(entries, context), context);
  const [columns, places] = [columnsOf(path, entries, header), entries.map(({ place }) => place)];
  return { ...context, named, columns, places, sha256: file?.sha256() ?? null };
}

function columnsOf(path: string, entries: Entry[], header: string[] | null): Column[] {
  const named = isObject(entries[0].value);
  const rows = entries.map(({ value, place }): object => {
    if (named === isObject(value)) return value && typeof value === "object" ? value : [value];
    throw new InputError(`${path}, ${place}: ${quoted(value)} is not like the rows above. Give all rows one form.`);
  });
  const widths = Int32Array.from(rows.map((row) => (Array.isArray(row) ? row.length : 0))).sort();
  const width = widths[widths.length >> 1];
  const keys = named ? [...new Set(rows.flatMap(Object.keys))] : [...Array(width).keys()];
  if (keys.length > MAX_COLUMNS) throw new InputError(`${path} has ${keys.length} columns. Write a line for each row.`);
  const long = rows.findIndex(
    (row) => Array.isArray(row) && row.length > width && row.slice(width).some((cell) => String(cell).trim()),
  );
  if (long >= 0) {
    const cause = `${quoted(rows[long])} has ${Object.keys(rows[long]).length} values, and most rows have ${width}`;
    throw new InputError(`${path}, ${entries[long].place}: ${cause}. Give every row the same columns.`);
  }
  const nameOf = (key: string | number) => (typeof key === "string" ? key : (header?.[key] ?? String(key + 1)));
  return keys.map((key) => ({ name: nameOf(key), cells: rows.map((row): unknown => Reflect.get(row, key)) }));
}

/** Below so many fractions, a first row of whole numbers stands out. */
const MANY_FRACTIONS = 20;

/** The header that pandas gives unnamed columns, `0,1`, where the first line is one and cannot be a prediction. */
function numericHeader(entries: Entry[], { path, rowCount, options, notes }: Context): string[] | null {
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
  if (lines.filter(Boolean).length < Math.min(context.rowCount, 3) && lines.some((line) => /\\n.+\\n/.test(line))) {
    throw new InputError(`${context.path} has a literal \\n, as text, between its rows. Make each a line break.`);
  }
  const { columns, labelColumn = "" } = context.options;
  const chosen = [...Object.values(columns ?? {}), labelColumn].filter((name) => name && !/^\d+$/.test(name));
  const known = new Set([...Object.values(PREDICTION_NAMES).flat(), ...chosen].map(nameKey));
  const isName = (cell: string) => known.has(nameKey(cell)) && !isValue(cell, context);
  const countNames = (cells: string[]) => (context.ids.has(idKey(cells[0])) ? 0 : cells.filter(isName).length);
  const start = lines.findIndex((line) => DELIMITERS.some((d) => isValue(cellsOf(line, d)[0] || "-", context)));
  const top = lines.slice(0, start < 0 ? undefined : start);
  const header =
    findHeader(lines.slice(0, top.length + 1), [WHOLE_LINE, ...DELIMITERS], countNames) ??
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
    if (delimiter === " " && /\p{L}\W*: /u.test(line) && !ids.has(idKey(cells[0]))) return false;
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
