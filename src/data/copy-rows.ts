import { once } from "node:events";
import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { PassThrough, pipeline } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import { createGzip } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import { InputError } from "../support/errors.js";
import { atomicWrite } from "../support/files.js";
import { labelByName } from "./file-names.js";
import { type Format, firstFew, jsonOf, type SourceRecord } from "./formats/source-record.js";
import { halvesOf } from "./partners.js";
import { columnsAsked, type ReadOptions } from "./read-options.js";
import type { Edit } from "./relabel.js";
import type { DataFile, Row } from "./row.js";
import { hashOfParts } from "./rows/row-collector.js";
import { nameKey } from "./table/columns.js";
import { type Table, withTable } from "./table/open-table.js";

type Layout = Pick<Table, "format" | "gzipped">;

const BATCH_CHARACTERS = 1 << 20;
const QUEUED_RECORDS = 1024;

/**
 * Copies the records of the kept rows, with every field as it was, to a file of the same name in `outFolder`, and
 * returns its path. Parquet becomes JSONL. A record that holds a whole pair stays only if both halves do.
 */
export async function copyRows(
  data: DataFile,
  keep: (position: number) => boolean,
  outFolder: string,
  options: ReadOptions = {},
  edit: Edit = (source) => source,
): Promise<string> {
  const stays = recordsKept(data, ({ position }) => keep(position));
  let [record, copy] = [0, ""];
  await reread(data, options, async (table) => {
    const part = table.path;
    const pathOf = (source: string) => join(outFolder, copyName(basename(source), table.format));
    if (await isSameFile(part, pathOf(part))) {
      throw new InputError(`The copy of ${part} would replace it. Choose another output folder.`);
    }
    async function* kept() {
      // A record that gave no row stays, as a benign one does in a file read as pairs, unless rows were filtered out.
      for await (const batch of table.batches)
        for (const { source } of batch) if (stays.get(record++) ?? !data.leftOut) yield edit(source, record - 1, table);
    }
    await writeRecords(pathOf(part), kept(), table);
    copy = pathOf(data.path);
  });
  return copy;
}

/** For each record that gave rows, whether all of them are kept. */
function recordsKept({ rows }: DataFile, keep: (row: Row) => boolean): Map<number | undefined, boolean> {
  const stays = new Map<number | undefined, boolean>();
  for (const row of rows) stays.set(row.record, (stays.get(row.record) ?? true) && keep(row));
  return stays;
}

/**
 * Writes one file for each group of rows, and returns the paths: each group's `stem` plus an extension. The records of
 * `files` are read once, and keep their order and format, except that Parquet becomes JSONL. A label that came only
 * from a file's name is written as the field `target`.
 */
export async function poolRows(
  files: readonly DataFile[],
  groups: readonly { stem: string; rows: ReadonlySet<Row> }[],
  options: ReadOptions = {},
): Promise<string[]> {
  const rolesOf = ({ columns = {} }: DataFile) =>
    [columns.func, columns.before, columns.after, columns.label].map((name) => nameKey(name ?? "")).join();
  if (new Set(files.map(rolesOf)).size > 1) throw unpoolable(files.map(({ path }) => path));
  const reading = { ...options, asked: columnsAsked(options) };
  const [firstPart] = files[0].parts ?? [files[0].path];
  const first = await withTable(firstPart, reading, async ({ format, gzipped }) => ({ format, gzipped }));
  const addsLabels = !files[0].paired && !files[0].columns?.label;
  const format: Format = addsLabels ? { type: "json", array: false } : first.format;
  const paths = groups.map(({ stem }) => `${stem}.${extensionOf(format)}${first.gzipped ? ".gz" : ""}`);
  const queues = groups.map(() => new PassThrough({ objectMode: true, highWaterMark: QUEUED_RECORDS }));
  const writes = queues.map((queue, group) => writeRecords(paths[group], queue, { ...first, format }));
  const settled = Promise.allSettled(writes);
  try {
    for (const data of files) {
      const stays = groups.map(({ rows }) => recordsKept(data, (row) => rows.has(row)));
      const mates = new Map(
        halvesOf(data.rows).map((halves) => halves.map((half) => data.rows[half].record) as [number, number]),
      );
      // A pair's first half waits for its second, since `pairBy` may have found them far apart.
      const waiting = new Map<number, SourceRecord>();
      let record = -1;
      await reread(data, options, async (table) => {
        const part = table.path;
        if (!isDeepStrictEqual(table.format, first.format)) throw unpoolable([firstPart, part]);
        for await (const batch of table.batches)
          for (const { source, fields } of batch) {
            record++;
            const group = stays.findIndex((kept) => kept.get(record));
            const copy = addsLabels ? { line: source.line, value: { ...fields, target: labelByName(part) } } : source;
            if (group < 0) continue;
            const [mate = record, half] = [mates.get(record), waiting.get(record)];
            if (half) queues[group].write(half);
            if (mate > record) waiting.set(mate, copy);
            else if (!queues[group].write(copy)) await Promise.race([once(queues[group], "drain"), writes[group]]);
          }
      });
    }
  } finally {
    for (const queue of queues) queue.end();
    await settled;
    // A write that failed, as on a full disk, is the cause of whatever else did.
    await Promise.all(writes);
  }
  return paths;
}

function unpoolable(paths: readonly string[]): InputError {
  return new InputError(
    `The rows of ${firstFew(paths)} differ in format or columns, so they cannot be regrouped. ` +
      "Save them all in one format, with the same columns in the same order.",
  );
}

function extensionOf(format: Format): string {
  if (format.type === "table") return format.delimiter === "\t" ? "tsv" : "csv";
  return format.type === "json" && format.array ? "json" : "jsonl";
}

/** Reads a dataset's file again, part by part, and fails at the end if it has changed. */
export async function reread(
  data: DataFile<Row>,
  options: ReadOptions,
  use: (table: Table) => Promise<void>,
): Promise<void> {
  const hashes: string[] = [];
  for (const part of data.parts ?? [data.path]) {
    await withTable(part, { ...options, asked: columnsAsked(options) }, async (table) => {
      await use(table);
      hashes.push(table.sha256());
    });
  }
  if (hashOfParts(hashes) !== (data.whole?.file ?? data).sha256) {
    throw new InputError(`${data.path} has changed since it was read. Run the command again.`);
  }
}

export function writeRecords(
  path: string,
  records: AsyncIterable<SourceRecord>,
  { format, gzipped }: Layout,
): Promise<void> {
  const text = batched(written(records, format));
  return atomicWrite(path, gzipped ? pipeline(text, createGzip({ chunkSize: BATCH_CHARACTERS }), () => {}) : text);
}

function copyName(name: string, format: Format): string {
  return format.type === "parquet" ? `${name.replace(/\.parquet$/i, "")}.jsonl` : name;
}

async function isSameFile(a: string, b: string): Promise<boolean> {
  const [first, second] = await Promise.all([stat(a), stat(b).catch(() => null)]);
  return first.dev === second?.dev && first.ino === second.ino;
}

async function* written(records: AsyncIterable<SourceRecord>, format: Format): AsyncGenerator<string> {
  const line = (cells: string[]) =>
    stringify([cells], {
      delimiter: format.type === "table" ? format.delimiter : ",",
      quoted_match: cells.length === 1 ? /^$|\r/ : /\r/,
    });
  const array = format.type === "json" && format.array;
  const opening = () =>
    format.type === "table" && format.header.length > 0 ? line(format.header) : array ? "[\n" : "";
  let count = 0;
  for await (const { value, original } of records) {
    yield count++ === 0 ? opening() : array ? ",\n" : "";
    if (Array.isArray(original)) yield line(original);
    else yield `${original?.toString() ?? jsonOf(value)}${array ? "" : "\n"}`;
  }
  if (count === 0) yield opening();
  if (array) yield "\n]\n";
}

async function* batched(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let batch = "";
  for await (const piece of pieces) {
    batch += piece;
    if (batch.length < BATCH_CHARACTERS) continue;
    yield batch;
    batch = "";
  }
  yield batch;
}
