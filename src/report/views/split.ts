import { join } from "node:path";
import { SPLIT_NAMES, type SplitName } from "../../data/row.js";
import { FEW_UNITS } from "../../judge/test-set.js";
import { MANIFEST_FILE } from "../../records/clean-manifest.js";
import type { ClassCounts, DropReason, SplitManifest } from "../../records/split-manifest.js";
import { sentences } from "../../support/text.js";
import type { Document } from "../document.js";
import { counted, formatCount, listOf } from "../format.js";
import { countColumn, shareColumn, tableOf, textColumn } from "../table.js";
import { columnsRead } from "./columns-read.js";

const REASONS: Record<DropReason, string> = {
  "no-date": "it has no date",
  "no-project": "it names no project",
  "no-value": "it has no value in the column",
  "straddles-border": "its commit or pair has dates on both sides of a border",
  copy: "a later split has a copy",
  "near-copy": "a later split has a near-copy",
  "other-half": "the other half of its pair went",
};

const CLASS_COLUMNS = [
  countColumn<ClassCounts>("Rows", ({ rows }) => rows),
  countColumn<ClassCounts>("Vulnerable", ({ vulnerable }) => vulnerable),
  countColumn<ClassCounts>("Benign", ({ benign }) => benign),
];

export function splitDocument(manifest: SplitManifest, folder: string): Document {
  const { name, by, seed, inputs, total, droppedCounts, dropped } = manifest;
  const splits = SPLIT_NAMES.map((split) => ({ split, ...manifest.splits[split] }));
  type Size = (typeof splits)[number];
  const sizes = tableOf<Size>({ title: "The sizes reached" }, splits, [
    textColumn("Split", ({ split }) => split),
    ...CLASS_COLUMNS,
    splits.some(({ pairs }) => pairs > 0) && countColumn("Pairs", ({ pairs }) => pairs),
    shareColumn("Share", ({ share }) => share),
    shareColumn("Asked", ({ wanted }) => wanted),
    textColumn("Dates", ({ dates }) => dates && `${dates.first.slice(0, 10)} to ${dates.last.slice(0, 10)}`),
  ]);
  const about = {
    title: `Dropped: ${formatCount(dropped.length)} of ${counted(total.rows, "row")}`,
    caption: `${join(folder, MANIFEST_FILE)} names each.`,
  };
  const losses = tableOf(about, droppedCounts, [
    textColumn("Because", ({ because }) => REASONS[because]),
    ...CLASS_COLUMNS,
  ]);
  const pooled = listOf(inputs.map(({ file }) => file));
  const headline = `Split ${name} by ${by}${by === "time" ? "" : `, with seed ${seed},`} into ${folder}.`;
  const read = sentences([inputs.length > 1 && `Pooled ${pooled}.`, ...columnsRead(inputs)]);
  const paragraph = [losses ? `${about.title}. ${about.caption}` : "No row had to be dropped.", ...read].join(" ");
  const cautions = { list: [...commitWarning(manifest), ...fewOfAClass(manifest.splits)], callout: "Keep in mind" };
  const blocks = [{ headline }, { paragraph: read.join(" ") }, sizes, losses, cautions];
  const sections = losses ? [{ title: "Sizes", blocks }] : [];
  return { summary: [{ headline }, { paragraph }, sizes, cautions], sections };
}

const TOO_FEW_TO: Record<SplitName, string> = {
  train: "learn from",
  valid: "choose a threshold or a checkpoint on",
  test: "judge a detector on",
};

/** A warning for each split that has few rows of a class. */
export function fewOfAClass(splits: Record<string, { rows: number; vulnerable: number }>): string[] {
  return SPLIT_NAMES.flatMap((split) => {
    const { rows, vulnerable } = splits[split];
    const fewest = Math.min(vulnerable, rows - vulnerable);
    if (fewest >= FEW_UNITS) return [];
    const held = counted(fewest, fewest === vulnerable ? "vulnerable function" : "benign function");
    return (
      `The ${split} split has only ${held}, too few to ${TOO_FEW_TO[split]}. ` +
      `Aim for ${FEW_UNITS} or more: add data, or split with other --sizes.`
    );
  });
}

/** A commit has one date and one project, so only a split by commit can part rows that do not name theirs. */
function commitWarning({ by, withoutCommit, total, dropped }: SplitManifest): string[] {
  if (by !== "commit" || withoutCommit === 0) return [];
  const which =
    withoutCommit === total.rows - dropped.length
      ? "No row names its commit, so this is not a split by commit: rows"
      : `${counted(withoutCommit, "row")} of the splits name no commit. They`;
  return [
    `${which} were dealt at random, each with its pair and its near-copies. Functions of one commit may lie in ` +
      "several splits. If a column holds the commit, name it with --commit-column.",
  ];
}
