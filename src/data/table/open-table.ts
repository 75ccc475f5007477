import { InputError } from "../../support/errors.js";
import type { OnProgress } from "../../support/progress.js";
import { parseKeepingOrder } from "../formats/json-value.js";
import { openRecords, placeOf, type RecordFile } from "../formats/open-records.js";
import { type Format, isObject, located, quoted, type SourceRecord } from "../formats/source-record.js";
import { columnNamed, type Fields, valueAt } from "./columns.js";
import { dialectOf, type Hints } from "./dialect-of.js";
import { nestedRows } from "./nested-json.js";

/** One record of a table. */
export interface Entry {
  fields: Fields;
  /** Where it stands, such as `line 7`. */
  place: string;
  source: SourceRecord;
}

/** A file of any format as records with named cells, before any column has a role. */
export interface Table {
  path: string;
  format: Format;
  gzipped: boolean;
  /** False where the file names no column, so that each goes by its number from 1. */
  named: boolean;
  /** The columns of the entries so far, in the file's order, and then each dotted path that was asked for and found. */
  names: Set<string>;
  /** The first entries, from which the columns get their roles. */
  head: Entry[];
  /** All entries, a batch at a time. A file's can be read once. */
  batches: AsyncIterable<Entry[]> | Iterable<Entry[]>;
  /** The hash of the file's contents. Call it after `batches` has ended. */
  sha256(): string;
}

export interface TableOptions extends Hints {
  /** Where the rows are, in a file that is one JSON object. */
  jsonRows?: string;
  onProgress?: OnProgress;
}

const HEAD_RECORDS = 100;

/** Opens a file as a table, for as long as `use` runs. Data, predictions and results are all read through here. */
export async function withTable<T>(path: string, options: TableOptions, use: (table: Table) => Promise<T>): Promise<T> {
  const file = await openRecords(path, (lines) => dialectOf(path, lines, options), options.onProgress);
  try {
    return await use(await tableOf(path, file, options));
  } catch (error) {
    throw located(error, path);
  } finally {
    file.close();
  }
}

async function tableOf(path: string, file: RecordFile, { asked, jsonRows }: TableOptions): Promise<Table> {
  const later = file.records[Symbol.asyncIterator]();
  let first: SourceRecord[] = [];
  for (let next = await later.next(); !next.done; next = await later.next()) {
    first = first.concat(next.value);
    if (first.length >= HEAD_RECORDS) break;
  }
  const { format, gzipped, sha256 } = file;
  const only = format.type === "json" && !format.array && first.length === 1 && first[0].original;
  const document = Buffer.isBuffer(only) && parseKeepingOrder(only);
  const nested = isObject(document) ? nestedRows(path, document, jsonRows) : null;
  if (nested) first = nested.map((value, row) => ({ value, line: row + 1 }));

  const named = first.length === 0 || isObject(first[0].value);
  const widths = first
    .slice(0, HEAD_RECORDS)
    .map(({ value }) => (Array.isArray(value) ? value.length : 1))
    .sort((a, b) => a - b);
  const width = named ? null : widths[widths.length >> 1];
  // An object puts names that are numbers first, so a header gives the order.
  const header = format.type === "table" && named && first.length > 0 ? format.header : [];
  const names = new Set(header.filter((name, place) => header.indexOf(name) === place));
  const paths = asked.filter((name) => /[.[]/.test(name));
  let count = 0;
  const entryOf = (source: SourceRecord): Entry => {
    const place = nested ? `row ${source.line}` : placeOf(format, source, count++);
    const cells = fieldsOf(source.value, width, path, place);
    let fields = cells;
    for (const name of paths) {
      const value = names.has(name) && name in fields ? undefined : valueAt(fields, name);
      if (value !== undefined) fields = { ...fields, [name]: value };
    }
    if (named || fields !== cells || names.size === 0) for (const name in fields) names.add(name);
    return { fields, place, source };
  };
  const head = first.slice(0, HEAD_RECORDS).map(entryOf);
  async function* batches() {
    yield head;
    yield first.splice(HEAD_RECORDS).map(entryOf);
    for (let next = await later.next(); !next.done; next = await later.next()) yield next.value.map(entryOf);
  }
  return { path, format, gzipped, named, names, head, batches: batches(), sha256 };
}

/** `width` is the usual number of cells, in a table whose columns have no names. */
function fieldsOf(value: unknown, width: number | null, path: string, place: string): Fields {
  if (isObject(value) !== (width === null)) {
    throw new InputError(`${path}, ${place}: ${quoted(value)} is not like the rows above. Give all rows one form.`);
  }
  if (isObject(value) || width === null) return value as Fields;
  const cells = Array.isArray(value) ? value : [value];
  if (cells.length > width && cells.slice(width).some((cell) => String(cell).trim())) {
    throw new InputError(
      `${path}, ${place}: ${quoted(value)} has ${cells.length} values, and most rows have ${width}. ` +
        "Give every row the same columns, and quote each cell that holds code.",
    );
  }
  const fields: Fields = {};
  for (let at = 0; at < width; at++) fields[at + 1] = cells[at];
  return fields;
}

/** Reads the cell of a column that the user named. In JSON, the column may be absent from the first records. */
export function cellReaderOf({ names }: Table, name: string): (fields: Fields) => unknown {
  let [column, namesSeen]: [string | undefined, number] = [undefined, 0];
  return (fields) => {
    if (column === undefined && names.size > namesSeen)
      [column, namesSeen] = [columnNamed([...names], name), names.size];
    return column === undefined ? undefined : fields[column];
  };
}
