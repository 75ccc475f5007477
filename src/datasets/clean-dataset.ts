import { basename, join } from "node:path";
import { type SplitFile, splitFiles } from "../audit/corpus.js";
import { tally } from "../audit/distribution.js";
import { copyRows } from "../data/copy-rows.js";
import type { ReadOptions } from "../data/read-file.js";
import type { Dataset, LabelledRow } from "../data/row.js";
import { type CleanManifest, MANIFEST_FILE, type Removal } from "../records/clean-manifest.js";
import { FINDING_KINDS, type FindingKind, parseKinds } from "../records/finding-kinds.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { InputError } from "../support/errors.js";
import { atomicWriteJson } from "../support/files.js";
import type { ThreadOptions } from "../support/pool.js";
import type { OnProgress } from "../support/progress.js";
import { fillFolder, requireFree } from "./fill-folder.js";
import { planRemovals } from "./plan-removals.js";

/** What is certain and harms results. Near-duplicates in one split stay: many are a flaw and its fix. */
export const DEFAULT_KINDS: readonly FindingKind[] = ["leak", "duplicate", "label-conflict"];

export interface CleanOptions extends ThreadOptions {
  /** A new or empty folder, or one in which this call was killed. */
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
  const { out, against } = options;
  const kinds = parseKinds(options.drop ?? [...DEFAULT_KINDS, ...(against ? ["overlap"] : [])], FINDING_KINDS);
  if (dataset.synthetic) throw new InputError("The built-in sample has no files to copy. Name a dataset of your own.");
  await requireFree(out);
  const { removed, skipped } = await planRemovals(dataset, kinds, options);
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
  await fillFolder(out, async (folder) => {
    for (const file of files) manifest.files.push(await copyKept(file, removed, folder, options.read));
    await atomicWriteJson(join(folder, MANIFEST_FILE), manifest);
  });
  return manifest;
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
  return {
    file: name,
    sha256: data.sha256,
    columns: data.columns,
    written,
    before: tally(data.rows),
    after: tally(kept),
  };
}
