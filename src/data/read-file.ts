import { existsSync } from "node:fs";
import { InputError } from "../support/errors.js";
import { columnsAsked, type ReadOptions } from "./read-options.js";
import type { DataFile, Row } from "./row.js";
import { warnOfMisreading } from "./rows/misreadings.js";
import { type Needs, RowCollector } from "./rows/row-collector.js";
import { isSampleName } from "./sample/sample-dataset.js";
import { withTable } from "./table/open-table.js";

export type { ReadOptions };

/** Reads a JSONL, JSON, CSV, TSV or Parquet file in which every row has a function and a label. */
export async function readDataFile(path: string, options: ReadOptions = {}): Promise<DataFile> {
  const file = await readDataParts(path, [path], options);
  warnOfMisreading(path, [file], options.onProgress);
  return file;
}

/** Like `readDataFile`, but rows may lack code, as in an array of labels. They then get an empty function. */
export async function readLabels(path: string, options: ReadOptions = {}): Promise<DataFile> {
  const file = (await read(path, [path], options, { labels: true, code: "if-any" })) as DataFile;
  warnOfMisreading(path, [file], options.onProgress);
  return file;
}

/** Like `readDataFile`, but rows may lack labels. */
export function readRows(path: string, options: ReadOptions = {}): Promise<DataFile<Row>> {
  return read(path, [path], options, { labels: false, code: "needed" });
}

/** Reads the files that together hold one split, such as numbered shards, as one. */
export function readDataParts(path: string, parts: string[], options: ReadOptions): Promise<DataFile> {
  return read(path, parts, options, { labels: true, code: "needed" }) as Promise<DataFile>;
}

async function read(path: string, parts: string[], options: ReadOptions, needs: Needs): Promise<DataFile<Row>> {
  if ((path === "primevul" || isSampleName(path)) && !existsSync(path)) {
    throw new InputError(`"${path}" names a whole dataset, and one file is needed here. Give that file's path.`);
  }
  const rows = new RowCollector(path, options, needs);
  for (const part of parts)
    await withTable(part, { ...options, asked: columnsAsked(options) }, (table) => rows.add(table));
  return { ...rows.finish(), ...(parts.length > 1 && { parts }) };
}
