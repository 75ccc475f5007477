import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import { createGzip } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import { InputError } from "../support/errors.js";
import { atomicWrite } from "../support/files.js";
import { hashContents } from "./formats/open-bytes.js";
import type { RecordFile } from "./formats/open-records.js";
import { type Format, firstFew, jsonOf, type SourceRecord } from "./formats/source-record.js";
import { hashOfParts } from "./read-file.js";
import { type ReadOptions, readRecords } from "./read-records.js";
import type { DataFile, Row } from "./row.js";

const BATCH_CHARACTERS = 1 << 20;

/**
 * Copies the records of the kept rows, with every field as it was, to a file of the same name in `outFolder`, and
 * returns its path. Parquet becomes JSONL. A record that holds a whole pair stays only if both halves do.
 */
export async function copyRows(
  data: DataFile,
  keep: (position: number) => boolean,
  outFolder: string,
  options: ReadOptions = {},
): Promise<string> {
  const parts = await unchangedParts(data);
  const rules = { columns: options.columns, paired: data.paired, needsLabels: true };
  let firstPosition = 0;
  let copy = "";
  for (const part of parts) {
    const { file, entries } = await readRecords(part, { ...rules, firstPosition });
    const pathOf = (source: string) => join(outFolder, copyName(basename(source), file.format));
    if (await isSameFile(part, pathOf(part))) {
      throw new InputError(`The copy of ${part} would replace it. Choose another output folder.`);
    }
    async function* kept() {
      for await (const { record, rows } of entries) {
        firstPosition += rows.length;
        if (rows.every((row) => keep(row.position))) yield record;
      }
    }
    await writeRecords(pathOf(part), kept(), file);
    copy = pathOf(data.path);
  }
  return copy;
}

/**
 * Writes the records of `rows`, in the order of `files`, to one file in their format, and returns its path: `stem` and
 * an extension. Parquet becomes JSONL. A label that only a file's name gave becomes the field `target`.
 */
export async function poolRows(
  files: readonly DataFile[],
  rows: ReadonlySet<Row>,
  stem: string,
  { columns, language }: ReadOptions = {},
): Promise<string> {
  const rules = { columns, language, paired: files[0].paired, needsLabels: true };
  let first: { part: string; file: RecordFile } | undefined;
  async function* kept() {
    for (const data of files) {
      let firstPosition = 0;
      for (const part of await unchangedParts(data)) {
        const { file, entries } = await readRecords(part, { ...rules, firstPosition });
        first ??= { part, file };
        for await (const { record, rows: own } of entries) {
          firstPosition += own.length;
          if (own.length === 0 || !own.every(({ position }) => rows.has(data.rows[position]))) continue;
          if (!isDeepStrictEqual(file.format, first.file.format)) throw unpoolable([first.part, part]);
          const unlabelled = !data.paired && !data.columns?.label;
          yield unlabelled
            ? { ...record, original: undefined, value: { ...(record.value as object), target: own[0].label } }
            : record;
        }
      }
    }
  }
  // The format is known once a record has been read.
  const records = kept();
  const head = await records.next();
  if (head.done || !first) throw new Error(`No row to write to ${stem}.`);
  const format: Format = head.value.original ? first.file.format : { type: "json", array: false };
  const path = `${stem}.${extensionOf(format)}${first.file.gzipped ? ".gz" : ""}`;
  async function* all(record: SourceRecord) {
    yield record;
    yield* records;
  }
  await writeRecords(path, all(head.value), { format, gzipped: first.file.gzipped });
  const expected = files.flatMap((data) => data.rows.filter((row) => rows.has(row)));
  if (!(await readsAs(path, expected, rules))) throw unpoolable(files.map((data) => data.path));
  return path;
}

function unpoolable(paths: readonly string[]): InputError {
  return new InputError(
    `The rows of ${firstFew(paths)} differ in format or columns, so they cannot be regrouped. ` +
      "Save them all in one format, with the same columns in the same order.",
  );
}

/** A file's first record settles which columns are read, so records that are regrouped could be read another way. */
async function readsAs(path: string, expected: readonly Row[], rules: ReadOptions): Promise<boolean> {
  const fields = ["func", "label", "commit", "project", "date"] as const;
  let count = 0;
  try {
    const { entries } = await readRecords(path, { ...rules, needsLabels: true, firstPosition: 0 });
    for await (const { rows } of entries) {
      for (const row of rows) {
        const source = expected[count++];
        if (!fields.every((field) => row[field] === source?.[field])) return false;
      }
    }
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
  return count === expected.length;
}

function extensionOf(format: Format): string {
  if (format.type === "table") return format.delimiter === "\t" ? "tsv" : "csv";
  return format.type === "json" && format.array ? "json" : "jsonl";
}

async function unchangedParts(data: DataFile): Promise<string[]> {
  const parts = data.parts ?? [data.path];
  if (hashOfParts(await Promise.all(parts.map(hashContents))) !== data.sha256) {
    throw new InputError(`${data.path} has changed since it was read. Run the command again.`);
  }
  return parts;
}

function writeRecords(
  path: string,
  records: AsyncIterable<SourceRecord>,
  { format, gzipped }: Pick<RecordFile, "format" | "gzipped">,
): Promise<void> {
  const text = batched(written(records, format));
  return atomicWrite(path, gzipped ? pipeline(text, createGzip(), () => {}) : text);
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
