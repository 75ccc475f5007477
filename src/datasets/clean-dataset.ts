import { mkdir, readdir, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { vulnerableIn } from "../audit/basics.js";
import { type SplitFile, splitFiles } from "../audit/corpus.js";
import { copyRows } from "../data/copy-rows.js";
import type { ReadOptions } from "../data/read-file.js";
import type { Dataset, LabelledRow } from "../data/row.js";
import { type CleanManifest, MANIFEST_FILE, type Removal } from "../records/clean-manifest.js";
import { type FindingKind, parseKinds } from "../records/finding-kinds.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { codeOf, InputError } from "../support/errors.js";
import { atomicWriteJson, partialPath } from "../support/files.js";
import type { OnProgress } from "../support/progress.js";
import { planRemovals } from "./plan-removals.js";

/** What is certain and harms results. Near-duplicates in one split stay: many are a flaw and its fix. */
export const DEFAULT_KINDS: readonly FindingKind[] = ["leak", "duplicate", "label-conflict"];

export interface CleanOptions {
  /** A new or empty folder. */
  out: string;
  /** By default `leak`, `duplicate` and `label-conflict`, and `overlap` when there is a dataset to compare against. */
  drop?: readonly FindingKind[];
  against?: Dataset;
  /** The options that the dataset was read with. */
  read?: ReadOptions;
  onProgress?: OnProgress;
}

/** Writes a copy of a dataset without the chosen kinds of finding, and a manifest of what went and why. */
export async function cleanDataset(dataset: Dataset, options: CleanOptions): Promise<CleanManifest> {
  const { out, against, onProgress } = options;
  const kinds = parseKinds(options.drop ?? [...DEFAULT_KINDS, ...(against ? ["overlap"] : [])]);
  if (dataset.synthetic) throw new InputError("The built-in sample has no files to copy. Name a dataset of your own.");
  await requireEmpty(out);
  const { removed, skipped } = planRemovals(dataset, kinds, against, onProgress);
  const files = splitFiles(dataset);
  const manifest: CleanManifest = {
    formatVersion: FORMAT_VERSION,
    name: dataset.name,
    against: against?.name ?? null,
    kinds,
    skipped,
    files: [],
    removed: files.flatMap(({ data }) => data.rows.flatMap((row) => removed.get(row) ?? [])),
  };
  // A copy that fails midway must not pass for a dataset.
  const partial = partialPath(join(out, "clean"));
  await mkdir(partial, { recursive: true });
  try {
    for (const file of files) manifest.files.push(await copyKept(file, removed, partial, options.read));
    await atomicWriteJson(join(partial, MANIFEST_FILE), manifest);
    for (const name of await readdir(partial)) await rename(join(partial, name), join(out, name));
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
  return manifest;
}

async function requireEmpty(folder: string): Promise<void> {
  const names = await readdir(folder).catch((error: unknown) => {
    if (codeOf(error) === "ENOENT") return [];
    throw codeOf(error) === "ENOTDIR" ? new InputError(`${folder} is not a folder. Name a new or empty one.`) : error;
  });
  if (names.length > 0) throw new InputError(`${folder} is not empty. Name a new or empty folder for the clean copy.`);
}

async function copyKept(
  { name, data }: SplitFile,
  removed: Map<LabelledRow, Removal>,
  folder: string,
  read?: ReadOptions,
): Promise<CleanManifest["files"][number]> {
  const kept = data.rows.filter((row) => !removed.has(row));
  const keep = (position: number) => !removed.has(data.rows[position]);
  const written = kept.length > 0 ? basename(await copyRows(data, keep, folder, read)) : null;
  if (written === MANIFEST_FILE) throw new InputError(`${data.path} has the manifest's name. Rename it.`);
  const [before, after] = [data.rows, kept].map((rows) => ({ rows: rows.length, vulnerable: vulnerableIn(rows) }));
  return { file: name, sha256: data.sha256, written, before, after };
}
