import { InputError } from "../../support/errors.js";
import { located, quoted } from "../formats/source-record.js";
import { columnNamed, findColumns, INDEX_NAME, valueAt } from "../table/columns.js";
import { isPandasHeader, isValue } from "../table/dialect-of.js";
import { requireColumn } from "../table/missing-columns.js";
import { type Entry, type Table, withTable } from "../table/open-table.js";
import { conditionsOf, entryFilter } from "../table/where.js";
import { type AnswerOf, cellReader, isFraction } from "./cells.js";
import type { PredictionOptions } from "./options.js";

export interface Column {
  /** Its header, or its number from 1 where there is none. */
  name: string;
  cells: unknown[];
}

/** What the data leads us to expect of a predictions file. */
export interface Expected {
  /** The data's ids, by `idKey`. */
  ids: ReadonlySet<string>;
  /** How many predictions would fit: one for each of the data's rows, or for each row before any were left out. */
  counts: readonly number[];
}

/** A table of predictions that has been read whole. */
export interface PredictionTable extends Table, Expected {
  entries: Entry[];
  columns: Column[];
  /** Where each row stands, such as `line 7`. */
  places: string[];
  options: PredictionOptions;
  answerOf: AnswerOf;
  /** What was inferred, for the user to check. */
  notes: string[];
}

type RawTable = Omit<PredictionTable, "columns" | "places">;

const MAX_COLUMNS = 1000;
/** A file that is only somewhat too long is read to its end, so that the error can name the extra rows. */
const SPARE_ROWS = 1000;
/** A first row of whole numbers looks like a header if at least this many rows of fractions follow it. */
const MANY_FRACTIONS = 20;

/** Reads a predictions file into columns, giving none of them a meaning. `more` are further columns that the user named. */
export function readPredictionTable(
  path: string,
  options: PredictionOptions,
  expected: Expected,
  more: readonly string[] = [],
) {
  const conditions = conditionsOf(options.where);
  const named = [
    ...Object.values(options.columns ?? {}),
    options.labelColumn,
    ...conditions.map(({ column }) => column),
  ];
  const [asked, answerOf] = [[...named.flatMap((name) => name || []), ...more], cellReader(options)];
  const rowCount = Math.max(...expected.counts);
  const hints = { asked, jsonRows: options.jsonRows, expected: { ids: expected.ids, answerOf } };
  return withTable(path, hints, async (file): Promise<PredictionTable> => {
    if (file.head.length === 0) throw new InputError(`${path} has no predictions.`);
    const filter = entryFilter(file, conditions);
    const entries: Entry[] = [];
    for await (const batch of file.batches) {
      if (file.names.size > MAX_COLUMNS)
        throw new InputError(`${path} has ${file.names.size} columns. Write a line for each row.`);
      for (const entry of batch) if (filter.keeps(entry.fields)) entries.push(entry);
      if (entries.length <= 2 * rowCount + SPARE_ROWS) continue;
      throw new InputError(
        `${path} has far more predictions than the data's ${rowCount} rows. Check both files' paths.`,
      );
    }
    const notes = filter.check();
    const read: RawTable = { ...file, ...expected, entries, options, answerOf, notes };
    const isBare = !file.named && file.format.type === "table";
    const table = isBare ? (underPandasHeader(read) ?? withBlankAnswers(withoutTitle(read))) : read;
    const columns = [...table.names].map((name) => ({ name, cells: table.entries.map(({ fields }) => fields[name]) }));
    // Rows are often sorted by class, so a sample of their values comes from all over the file.
    const step = Math.ceil(table.entries.length / file.head.length) | 1;
    const head = table.entries.filter((_, at) => at % step === 0);
    return { ...table, batches: [table.entries], head, columns, places: table.entries.map(({ place }) => place) };
  });
}

/** The columns of these names. A name that no column has may be a path into nested JSON. */
export function findAll({ path, columns }: PredictionTable, names: readonly string[]): Column[] {
  const present = columns.map(({ name }) => name);
  const find = (name: string): Column[] => {
    const [[found], [root]] = [findColumns(present, [name]), name.split(".")];
    if (found !== undefined) return [columns[present.indexOf(found)]];
    const cells = columns[present.indexOf(root)]?.cells.map((cell) => valueAt({ [root]: cell }, name));
    return cells?.some((cell) => cell !== undefined) ? [{ name, cells }] : [];
  };
  try {
    return names.flatMap(find);
  } catch (error) {
    throw located(error, path);
  }
}

/** The column that the user named. */
export function pick(table: PredictionTable, name: string | undefined): Column | undefined {
  if (name === undefined) return undefined;
  requireColumn(table, name);
  const found = columnNamed([...table.names], name);
  return table.columns.find((column) => column.name === found);
}

const cellsOf = ({ fields }: Entry) => Object.values(fields).map((cell) => String(cell ?? ""));

/**
 * pandas heads unnamed columns `0,1`. Returns the table under that header, or null if the first line is a prediction.
 */
function underPandasHeader(table: RawTable): RawTable | null {
  const { path, counts, options, notes } = table;
  const [top, ...rest] = table.entries;
  const header = cellsOf(top);
  if (rest.length === 0 || !isPandasHeader(header)) return null;
  const oneTooMany = counts.includes(rest.length);
  if (INDEX_NAME.test(header[0]) || (oneTooMany && rest.some((entry) => cellsOf(entry).some(isFraction)))) {
    notes.push(`${quoted(header.join(","))} at ${top.place} was taken for a header.`);
    const renamed = ({ fields }: Entry) => Object.fromEntries(header.map((name, at) => [name, fields[at + 1]]));
    return { ...table, names: new Set(header), entries: rest.map((entry) => ({ ...entry, fields: renamed(entry) })) };
  }
  const standsOut = rest.length >= MANY_FRACTIONS && rest.every((entry) => cellsOf(entry).every(isFraction));
  if (!oneTooMany && (!standsOut || options.match)) return null;
  throw new InputError(
    `${path}: ${top.place}, ${quoted(header.join(","))}, looks like the header that pandas gives unnamed columns. ` +
      `${rest.length} predictions follow it, and the data has ${counts[0]} rows. If it is a header, remove it` +
      `${counts.includes(rest.length + 1) ? " and add the missing prediction; if not, pass --match position" : ""}.`,
  );
}

/** Drops lines of text at the top, but only if the count is then right, since they could also be unreadable answers. */
function withoutTitle(table: RawTable): RawTable {
  const { entries, counts, notes } = table;
  const surplus = entries.length - Math.max(...counts);
  const title = entries.slice(0, Math.max(surplus, 0)).map((entry) => cellsOf(entry).filter(Boolean));
  const isText = (cells: string[]) => cells.length === 1 && !isValue(cells[0], { asked: [], expected: table });
  if (title.length === 0 || !title.every(isText)) return table;
  notes.push(`${quoted(title[0][0])} at ${entries[0].place} was taken for a title.`);
  return { ...table, entries: entries.slice(surplus) };
}

/** In a file of one value a line, reads blank lines as empty answers if that gives exactly the right count. */
function withBlankAnswers(table: RawTable): RawTable {
  const length = table.entries[table.entries.length - 1].source.line;
  if (table.names.size > 1 || !table.counts.includes(length)) return table;
  const byLine = new Map(table.entries.map((entry) => [entry.source.line, entry]));
  const blank = (line: number) => ({ fields: { 1: "" }, place: `line ${line}`, source: { value: [""], line } });
  return { ...table, entries: Array.from({ length }, (_, at) => byLine.get(at + 1) ?? blank(at + 1)) };
}
