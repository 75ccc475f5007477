import { InputError } from "../../support/errors.js";
import type { OnProgress } from "../../support/progress.js";
import { refuseBinary } from "./binary-formats.js";
import { jsonRecords, jsonShape } from "./json-records.js";
import { LimitWatch } from "./limit-watch.js";
import { NPY_MAGIC, npyRecords } from "./npy.js";
import { type Bytes, openBytes } from "./open-bytes.js";
import { type Format, NOT_UTF8, type SourceRecord } from "./source-record.js";
import type { Dialect } from "./table-dialect.js";

export interface RecordFile {
  format: Format;
  gzipped: boolean;
  /** In batches, since awaiting each record would take longer than parsing it. They can be read once. */
  records: AsyncIterable<SourceRecord[]>;
  /** The hash of the contents. Call it after `records` has ended. */
  sha256(): string;
  close(): void;
}

/** Opens a file of any format that we read. `dialectOf` gets a table's first lines. */
export async function openRecords(
  path: string,
  dialectOf: (lines: string[]) => Dialect,
  onProgress?: OnProgress,
): Promise<RecordFile> {
  const bytes = await openBytes(path, onProgress);
  try {
    const { format, records } = await readerFor(path, bytes, dialectOf);
    return { format, gzipped: bytes.gzipped, records, sha256: bytes.sha256, close: bytes.close };
  } catch (error) {
    bytes.close();
    throw error;
  }
}

/** Where a record stands in its file, for a message. A JSON array is often all on one line. */
export function placeOf(format: Format, record: SourceRecord, index: number): string {
  if (format.type === "parquet" || format.type === "npy") return `row ${record.line}`;
  return `line ${record.line}${format.type === "json" && format.array ? ` (row ${index + 1})` : ""}`;
}

async function readerFor(
  path: string,
  bytes: Bytes,
  dialectOf: (lines: string[]) => Dialect,
): Promise<Pick<RecordFile, "format" | "records">> {
  const head = bytes.head.toString("utf8", 0, 1 << 16);
  if (head.startsWith("PAR1")) {
    if (bytes.gzipped) throw new InputError(`${path} is gzipped Parquet. Unpack it with gunzip first.`);
    const { parquetRecords } = await import("./parquet-records.js");
    return { format: { type: "parquet" }, records: parquetRecords(path, bytes) };
  }
  if (bytes.head.toString("latin1", 0, NPY_MAGIC.length) === NPY_MAGIC) {
    return { format: { type: "npy" }, records: npyRecords(path, bytes) };
  }
  refuseBinary(path, bytes.head, bytes.gzipped);
  if (head.slice(0, 64).includes("\0")) throw new InputError(`${path}: ${NOT_UTF8}.`);
  if (head.startsWith("version https://git-lfs")) {
    throw new InputError(`${path} is a Git LFS pointer, not the data. Fetch it with \`git lfs pull\`.`);
  }
  if (isJson(path, head)) {
    const shape = jsonShape(head);
    const format: Format = { type: "json", array: shape === "array" };
    const watch = new LimitWatch(path, bytes, format);
    return { format, records: watch.records(jsonRecords(path, watch.chunks(), shape)) };
  }
  const lines = head.split(/\r\n|\n|\r/);
  if (bytes.head.length >= 1 << 16 && lines.length > 1) lines.pop();
  const dialect = dialectOf(lines);
  const header: string[] = [];
  const { tableRecords } = await import("./table-records.js");
  const format: Format = { type: "table", delimiter: dialect.delimiter, header };
  const watch = new LimitWatch(path, bytes, format);
  const records = tableRecords(path, watch.chunks(), dialect, (cells) => header.push(...cells));
  return { format, records: watch.records(records) };
}

function isJson(path: string, head: string): boolean {
  if (/\.(json|jsonl|ndjson)(\.gz)?$/i.test(path)) return true;
  const tabbed = /^[^\n]*\S\t/.test(head);
  return !tabbed && /^\s*(\{\s*"|\[\s*[{["\d-])/.test(head);
}
