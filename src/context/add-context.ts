import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { ContextItem } from "../data/context.js";
import { reread, writeRecords } from "../data/copy-rows.js";
import { pairedByName } from "../data/file-names.js";
import { jsonOf } from "../data/formats/source-record.js";
import { type ReadOptions, readRows } from "../data/read-file.js";
import type { DataFile, Row } from "../data/row.js";
import { findColumns } from "../data/table/columns.js";
import type { Entry } from "../data/table/open-table.js";
import type { ContextResult } from "../records/context.js";
import { InputError } from "../support/errors.js";
import { groupBy } from "../support/group-by.js";
import { type ContextLimits, checkLimits } from "./choose-context.js";
import { findContexts } from "./find-contexts.js";
import { itemsOf } from "./outcomes.js";

export interface ContextOptions extends ReadOptions, ContextLimits {
  /** A file of functions, with each one's project and commit. */
  data: string;
  /** A folder of clones that are named after their projects, or one clone for all rows. They are only read. */
  repos: string;
  /** A new file, whose name ends in `.jsonl` or `.jsonl.gz`. */
  out: string;
}

/** Copies a data file, and gives each row the definitions that stand beside its function in its own revision. */
export async function addContext({
  data,
  repos,
  out,
  depth,
  contextSize,
  ...read
}: ContextOptions): Promise<ContextResult> {
  const limits = checkLimits({ depth, contextSize });
  if (!/\.jsonl(?:\.gz)?$/.test(out))
    throw new InputError("context writes JSON lines. End --out in .jsonl or .jsonl.gz.");
  if (existsSync(out)) throw new InputError(`${out} exists, so it is left alone. Give another --out, or remove it.`);
  const cloneOf = await clonesIn(repos);
  const file = await readRows(data, read);
  const { rows, columns, paired, leftOut = [] } = file;
  if (!columns?.commit) throw new InputError(`${data} has no commits. Name their column with --commit-column.`);
  await reread(file, read, async ({ batches, names }) => {
    for await (const _ of batches);
    const [taken] = findColumns([...names], CONTEXT_COLUMNS);
    if (taken)
      throw new InputError(
        `${data} has a column "${taken}", which would be lost. Rename it, or use a file without it.`,
      );
  });
  if (paired && !pairedByName(out)) {
    read.onProgress?.({
      type: "warning",
      message: `${out} lacks "paired" in its name, so give --paired to read its pairs.`,
    });
  }
  const wanted = rows.map((row) => ({ ...row, repository: cloneOf(row.project) }));
  const { outcomes, counts } = await findContexts(wanted, { ...limits, onProgress: read.onProgress });
  await writeCopy(file, read, outcomes.map(itemsOf), out);
  const classOf = (label: Row["label"]) => {
    const own = outcomes.filter((_, row) => rows[row].label === label);
    return { rows: own.length, found: own.filter((outcome) => typeof outcome !== "string").length };
  };
  const without = outcomes.flatMap((reason, row) =>
    typeof reason === "string" ? { row, idx: rows[row].idx, project: rows[row].project, reason } : [],
  );
  return { ...counts, classes: { vulnerable: classOf(1), benign: classOf(0) }, without, leftOut };
}

/** A project may be written as `owner/name` or as an address. Its clone goes by the last part, in any case. */
async function clonesIn(folder: string): Promise<(project: string | null) => string | null> {
  const entries = await readdir(folder).catch(() => {
    throw new InputError(`--repos: ${folder} is no folder. Run git clone for each project in one, and name that.`);
  });
  const isClone = (path: string) => [".git", "objects"].some((name) => existsSync(join(path, name)));
  if (isClone(folder)) return () => folder;
  const nameOf = (path: string) =>
    path
      .toLowerCase()
      .replace(/(?:\.git)?\/*$/, "")
      .replace(/.*\//, "");
  const clones = new Map(
    entries.filter((entry) => isClone(join(folder, entry))).map((entry) => [nameOf(entry), join(folder, entry)]),
  );
  return (project) => clones.get(nameOf(project ?? "")) ?? null;
}

/** The second is for a record that holds both halves of a pair. */
const CONTEXT_COLUMNS = ["context", "context_after"];

async function writeCopy(file: DataFile<Row>, read: ReadOptions, contexts: ContextItem[][], out: string) {
  const placesOf = groupBy(file.rows.keys(), (place) => file.rows[place].record);
  await reread(file, read, ({ batches }) => {
    async function* records() {
      let record = 0;
      for await (const batch of batches)
        for (const entry of batch) {
          const places = placesOf.get(record++) ?? (file.leftOut ? null : []);
          const cells = places?.map((place) => contexts[place]);
          if (cells) yield { ...entry.source, original: Buffer.from(withCells(entry, cells)) };
        }
    }
    return writeRecords(out, records(), { format: { type: "json", array: false }, gzipped: out.endsWith(".gz") });
  });
}

/** A JSON record keeps its own bytes, since parsing would round its long numbers. */
function withCells({ source: { original }, fields }: Entry, cells: unknown[]): string {
  const own = Buffer.isBuffer(original)
    ? String(original)
        .trim()
        .replace(/[\r\n]/g, " ")
    : "";
  const added = cells.map((cell, half) => `,"${CONTEXT_COLUMNS[half]}":${JSON.stringify(cell)}`);
  return `${(own.startsWith("{") ? own : jsonOf(fields)).slice(0, -1)}${added.join("")}}`;
}
