import { basename, join } from "node:path";
import { type SplitFile, splitFiles } from "../audit/corpus.js";
import { tally } from "../audit/distribution.js";
import { copyRows } from "../data/copy-rows.js";
import type { ReadOptions } from "../data/read-file.js";
import { relabelling } from "../data/relabel.js";
import type { Dataset, LabelledRow } from "../data/row.js";
import { type CleanManifest, MANIFEST_FILE } from "../records/clean-manifest.js";
import { FINDING_KINDS, type FindingKind, parseKinds } from "../records/finding-kinds.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { InputError } from "../support/errors.js";
import { atomicWriteJson } from "../support/files.js";
import type { ThreadOptions } from "../support/pool.js";
import type { OnProgress } from "../support/progress.js";
import { fillFolder, requireFree } from "./fill-folder.js";
import { planRemovals, withRows } from "./plan-removals.js";
import { planRepairs, type RepairOptions } from "./plan-repairs.js";

/** What is certain and harms results. Near-duplicates in one split stay: many are a flaw and its fix. */
export const DEFAULT_KINDS: readonly FindingKind[] = ["leak", "duplicate", "label-conflict"];

export interface CleanOptions extends ThreadOptions, RepairOptions {
  /** A new or empty folder, or one in which this call was killed. */
  out: string;
  /** By default `leak`, `duplicate` and `label-conflict` unless there are `reviews`, and `overlap` with a dataset to compare against. */
  drop?: readonly FindingKind[];
  against?: Dataset;
  /** The options that the dataset was read with. */
  read?: ReadOptions;
  onProgress?: OnProgress;
}

/** Writes a copy of a dataset without the chosen findings and wrong labels, and a manifest of what changed and why. */
export async function cleanDataset(dataset: Dataset, options: CleanOptions): Promise<CleanManifest> {
  const { out, against, reviews } = options;
  const usual: FindingKind[] = [...(reviews ? [] : DEFAULT_KINDS), ...(against ? (["overlap"] as const) : [])];
  const kinds = options.drop ? parseKinds(options.drop, FINDING_KINDS) : usual;
  if (dataset.synthetic) throw new InputError("The built-in sample has no files to copy. Name a dataset of your own.");
  await requireFree(out);
  const files = splitFiles(dataset);
  const { repairs, withheld } = await planRepairs(files, options);
  // The checks come second, since a repair may settle a conflict.
  const repaired = withRows(dataset, (row) => {
    const change = repairs.get(row)?.change;
    return change === "dropped" ? [] : change ? { ...row, label: row.label ? 0 : 1 } : row;
  });
  const { removed, skipped } = await planRemovals(repaired, kinds, options);
  const left = splitFiles(repaired).map(({ data }) => data.rows);
  const manifest: CleanManifest = {
    formatVersion: FORMAT_VERSION,
    name: dataset.name,
    against: against?.name ?? null,
    kinds,
    skipped,
    files: [],
    removed: left.flat().flatMap((row) => removed.get(row) ?? []),
    ...(reviews && {
      repaired: files.flatMap(({ data }) => data.rows.flatMap((row) => repairs.get(row) ?? [])),
      withheld,
    }),
  };
  await fillFolder(out, async (folder) => {
    for (const [place, file] of files.entries()) {
      const kept = left[place].filter((row) => !removed.has(row));
      manifest.files.push(await copyKept(file, kept, folder, options.read));
    }
    await atomicWriteJson(join(folder, MANIFEST_FILE), manifest);
  });
  return manifest;
}

/** `kept` holds the file's rows that stay, each with the label that it is to have. */
async function copyKept(
  { name, data }: SplitFile,
  kept: LabelledRow[],
  folder: string,
  read?: ReadOptions,
): Promise<CleanManifest["files"][number]> {
  const positions = new Set(kept.map(({ position }) => position));
  const relabelled = kept.filter(({ position, label }) => label !== data.rows[position].label);
  const edit = relabelled.length > 0 ? await relabelling(data, relabelled, read) : undefined;
  const keep = (position: number) => positions.has(position);
  const written = kept.length > 0 ? basename(await copyRows(data, keep, folder, read, edit)) : null;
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
