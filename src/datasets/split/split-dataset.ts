import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { buildCorpus, type Entry, nameRow, type SplitFile } from "../../audit/corpus.js";
import { countOf, dateRange, tally } from "../../audit/distribution.js";
import { valuesOf } from "../../audit/groups.js";
import { poolRows } from "../../data/copy-rows.js";
import type { ReadOptions } from "../../data/read-file.js";
import { type Dataset, SPLIT_NAMES, type SplitName } from "../../data/row.js";
import { MANIFEST_FILE } from "../../records/clean-manifest.js";
import { type ClassCounts, SPLIT_KEYS, type SplitKey, type SplitManifest } from "../../records/split-manifest.js";
import { FORMAT_VERSION } from "../../records/stored-json.js";
import { InputError } from "../../support/errors.js";
import { atomicWriteJson } from "../../support/files.js";
import { groupBy, recordOf } from "../../support/group-by.js";
import type { ThreadOptions } from "../../support/pool.js";
import type { OnProgress } from "../../support/progress.js";
import { fillFolder, requireFree } from "../fill-folder.js";
import { planSplit, type SplitPlan } from "./plan-split.js";

export const DEFAULT_SIZES = [80, 10, 10];
export const DEFAULT_SEED = 1;

export interface SplitOptions extends ThreadOptions {
  /** `time`, `project`, `commit`, `cwe`, or any column that the dataset was loaded with in its `metadata`. */
  by: SplitKey;
  /** A new or empty folder, or one in which this call was killed. */
  out: string;
  /** The sizes of train, valid and test, as percentages or as shares of 1. */
  sizes?: readonly number[];
  /** A split by time does not use it. */
  seed?: number;
  /** The options that the dataset was read with. */
  read?: ReadOptions;
  onProgress?: OnProgress;
}

/** Pools a dataset's rows and writes them as train, valid and test, which share no commit, pair, copy or near-copy. */
export async function splitDataset(dataset: Dataset, options: SplitOptions): Promise<SplitManifest> {
  const { by, out, seed = DEFAULT_SEED, threads, onProgress } = options;
  const wanted = sharesOf(options.sizes ?? DEFAULT_SIZES);
  if (!Number.isSafeInteger(seed)) throw new InputError("--seed takes a whole number.");
  if (dataset.synthetic) throw new InputError("The built-in sample has no files to split. Name a dataset of your own.");
  await requireFree(out);
  const corpus = await buildCorpus(dataset, { threads });
  const total = countClasses(corpus.entries.map(({ row }) => row));
  if (total.vulnerable === 0 || total.benign === 0) {
    const label = total.benign === 0 ? "vulnerable" : "benign";
    throw new InputError(`Every row of ${dataset.name} is ${label}, and each split needs both classes. Add the other.`);
  }
  warnOfUnreadPairs(corpus.files, onProgress);
  const plan = planSplit(corpus, { by, wanted, seed, onProgress });
  for (const split of SPLIT_NAMES) requireBothClasses(split, plan, by);

  const kept = Object.values(plan.splits).flat();
  const dropped = corpus.entries.flatMap((entry) => {
    const why = plan.dropped.get(entry);
    return why ? [{ ...nameRow(entry), ...why }] : [];
  });
  const hasCommit = (entry: Entry | null) => entry !== null && valuesOf(entry, "commit").length > 0;
  const manifest: SplitManifest = {
    formatVersion: FORMAT_VERSION,
    name: dataset.name,
    by,
    seed,
    inputs: corpus.files.map(({ name, data: { sha256, rows, columns } }) => ({
      file: name,
      sha256,
      rows: rows.length,
      columns,
    })),
    total,
    withoutCommit: countOf(kept, (entry) => !hasCommit(entry) && !hasCommit(entry.partner)),
    splits: recordOf(SPLIT_NAMES, (split) => {
      const entries = plan.splits[split];
      return {
        ...countClasses(entries.map(({ row }) => row)),
        pairs: countOf(entries, ({ partner }) => partner !== null) / 2,
        share: entries.length / kept.length,
        wanted: wanted[SPLIT_NAMES.indexOf(split)],
        dates: dateRange(entries.flatMap((entry) => valuesOf(entry, "date"))),
        files: [],
      };
    }),
    droppedCounts: [...groupBy(dropped, ({ because }) => because)].map(([because, rows]) => ({
      because,
      ...countClasses(rows),
    })),
    dropped,
  };
  await fillFolder(out, async (folder) => {
    for (const [done, paired] of [false, true].entries()) {
      onProgress?.({ type: "progress", task: "Writing", done, total: 2, unit: "kinds of file" });
      for (const [split, file] of await writeSplits(corpus.files, plan, paired, folder, options))
        manifest.splits[split].files.push(file);
    }
    await atomicWriteJson(join(folder, MANIFEST_FILE), manifest);
  });
  return manifest;
}

function sharesOf(sizes: readonly number[]): number[] {
  const sum = sizes.reduce((total, size) => total + size, 0);
  const isWhole = [1, 100].some((whole) => Math.abs(sum / whole - 1) < 0.011);
  if (sizes.length !== SPLIT_NAMES.length || !isWhole || !sizes.every((size) => size > 0)) {
    throw new InputError(
      `--sizes takes three percentages above 0 that sum to 100, for train, valid and test, such as ${DEFAULT_SIZES}.`,
    );
  }
  return sizes.map((size) => size / sum);
}

function countClasses(rows: readonly { label: number }[]): ClassCounts {
  const counts = tally(rows);
  return { ...counts, benign: counts.rows - counts.vulnerable };
}

function warnOfUnreadPairs(files: readonly SplitFile[], onProgress?: OnProgress): void {
  const { path } = files[0].data;
  const view = path.replace(/\.\w+(\.gz)?$/, "_paired$&");
  if (files.length > 1 || view === path || !existsSync(view)) return;
  onProgress?.({ type: "warning", message: `${view} was not read. To split its pairs too, name the folder.` });
}

/** A split's full file must have both classes, whatever its paired file holds: a study trains and scores on it. */
function requireBothClasses(split: SplitName, { splits, dropped }: SplitPlan, by: SplitKey): void {
  const inFull = (entry: Entry) => !entry.places[0].file.data.paired;
  const hasFull = Object.values(splits).some((entries) => entries.some(inFull));
  const { rows, vulnerable, benign } = countClasses(
    splits[split].filter((entry) => !hasFull || inFull(entry)).map(({ row }) => row),
  );
  if (vulnerable > 0 && benign > 0) return;
  const lack = rows === 0 ? "no rows" : `no ${vulnerable === 0 ? "vulnerable" : "benign"} row among its ${rows}`;
  const losses = dropped.size > 0 ? `, after ${dropped.size} rows were dropped` : "";
  const others = { time: " or --by commit", commit: " or another --seed" }[by] ?? ", another --seed or --by commit";
  throw new InputError(
    `Split by ${by}, ${split} would have ${lack}${losses}. Nothing was written. Each split needs both classes, from ` +
      `${by === "time" ? "dates" : SPLIT_KEYS.includes(by) ? `${by}s` : "values"} of its own. Add data, or try other --sizes${others}.`,
  );
}

/**
 * Writes the full files or the paired ones. A row goes to the kind of file that it came from. Empty files are skipped.
 */
async function writeSplits(
  files: readonly SplitFile[],
  plan: SplitPlan,
  paired: boolean,
  folder: string,
  { read }: SplitOptions,
) {
  const groups = SPLIT_NAMES.map((split) => {
    const places = plan.splits[split].flatMap(({ places }) => places).filter(({ file }) => file.data.paired === paired);
    return {
      split,
      stem: join(folder, paired ? `${split}_paired` : split),
      rows: new Set(places.map(({ row }) => row)),
    };
  }).filter(({ rows }) => rows.size > 0);
  const sources = files
    .map(({ data }) => data)
    .filter((data) => data.rows.some((row) => groups.some(({ rows }) => rows.has(row))));
  const paths = groups.length > 0 ? await poolRows(sources, groups, read) : [];
  return groups.map(({ split }, i) => [split, basename(paths[i])] as const);
}
