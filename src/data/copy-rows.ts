import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream";
import { createGzip } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import { InputError } from "../support/errors.js";
import { atomicWrite } from "../support/files.js";
import { hashContents } from "./formats/open-bytes.js";
import type { Format } from "./formats/source-record.js";
import { jsonOf, type SourceRecord } from "./formats/source-record.js";
import { hashOfParts } from "./read-file.js";
import { type ReadOptions, readRecords } from "./read-records.js";
import type { DataFile } from "./row.js";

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
  const parts = data.parts ?? [data.path];
  if (hashOfParts(await Promise.all(parts.map(hashContents))) !== data.sha256) {
    throw new InputError(`${data.path} has changed since it was read. Run the command again.`);
  }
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
    const text = batched(written(kept(), file.format));
    await atomicWrite(pathOf(part), file.gzipped ? pipeline(text, createGzip(), () => {}) : text);
    copy = pathOf(data.path);
  }
  return copy;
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
