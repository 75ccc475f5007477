import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { gunzipSync } from "node:zlib";
import type { OnProgress } from "../support/progress.js";
import type { DataFile, Row } from "./row.js";

export interface ReadOptions {
  paired?: boolean;
  columns?: Partial<Record<"func" | "label" | "idx", string>>;
  onProgress?: OnProgress;
}

export async function readRows(path: string, options: ReadOptions = {}): Promise<DataFile<Row>> {
  const stored = await readFile(path);
  const bytes = path.endsWith(".gz") ? gunzipSync(stored) : stored;
  const paired = options.paired || basename(path).includes("paired");
  const rows = bytes
    .toString()
    .trim()
    .split("\n")
    .map((line, position): Row => {
      const record = JSON.parse(line);
      return {
        position,
        idx: record.idx?.toString() ?? null,
        func: record.func,
        label: record.target ?? null,
        pair: paired ? position >> 1 : null,
        commit: record.commit_id || null,
        project: record.project || null,
        cwe: [record.cwe || []].flat(),
        message: record.commit_message || null,
        date: null,
        fields: Object.keys(record).filter((name) => record[name] !== ""),
      };
    });
  return { path, sha256: createHash("sha256").update(bytes).digest("hex"), layout: "primevul", paired, rows };
}

export async function readDataFile(path: string, options: ReadOptions = {}): Promise<DataFile> {
  return (await readRows(path, options)) as DataFile;
}
