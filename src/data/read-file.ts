import { existsSync } from "node:fs";
import { InputError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import type { ColumnChoices } from "./layouts.js";
import { warnOfMisreading } from "./misreadings.js";
import { type ReadOptions, readRecords } from "./read-records.js";
import type { DataFile, Row } from "./row.js";
import { isSampleName } from "./sample/sample-dataset.js";

export type { ReadOptions };

/** Reads a JSONL, JSON, CSV, TSV or Parquet file in which every row has a label. */
export async function readDataFile(path: string, options: ReadOptions = {}): Promise<DataFile> {
  const file = await readDataParts(path, [path], options);
  warnOfMisreading(path, [file], options.onProgress);
  return file;
}

/** The same, for rows that need not have labels. */
export function readRows(path: string, options: ReadOptions = {}): Promise<DataFile<Row>> {
  return read(path, [path], options, false);
}

/** Reads the files that together hold one split, such as numbered shards, as one. */
export function readDataParts(path: string, parts: string[], options: ReadOptions): Promise<DataFile> {
  return read(path, parts, options, true) as Promise<DataFile>;
}

async function read(path: string, parts: string[], options: ReadOptions, needsLabels: boolean): Promise<DataFile<Row>> {
  if ((path === "primevul" || isSampleName(path)) && !existsSync(path)) {
    throw new InputError(`"${path}" names a whole dataset, and one file is needed here. Give that file's path.`);
  }
  const rows: Row[] = [];
  const hashes: string[] = [];
  const benignLabels = new Set<0 | -1>();
  let layout: string | undefined;
  let columns: ColumnChoices = {};
  for (const part of parts) {
    const reader = await readRecords(part, { ...options, needsLabels, firstPosition: rows.length, benignLabels });
    for await (const entry of reader.entries) {
      rows.push(...entry.rows);
      layout ??= entry.layout;
    }
    hashes.push(reader.file.sha256());
    columns = { ...reader.columns(), ...columns };
  }
  if (layout === undefined) throw new InputError(`${path} has no rows.`);
  if (rows.length === 0) throw new InputError(`${path} has no vulnerable rows to pair. Leave out --paired.`);
  if (benignLabels.has(-1) && rows.every((row) => row.label === 0)) {
    throw new InputError(
      `Every label in ${path} is -1, which marks rows whose labels are withheld. If they are all benign, write 0.`,
    );
  }
  const paired = rows[0].pair !== null;
  if (rows.some((row) => (row.pair !== null) !== paired)) {
    throw new InputError(`Some of ${path} hold pairs and some do not. Give every part the same columns.`);
  }
  return { path, sha256: hashOfParts(hashes), layout, columns, paired, rows, ...(parts.length > 1 && { parts }) };
}

export function hashOfParts(hashes: readonly string[]): string {
  return hashes.length === 1 ? hashes[0] : hashOf(hashes);
}
