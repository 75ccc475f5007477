import { basename, join } from "node:path";
import { sum } from "../../metrics/statistics.js";
import type { Measured, PlaceboResult, Probe, RewriteResult, WrittenRewrites } from "../../records/probe.js";
import { LEAST_EFFECT } from "../../records/probe.js";
import { sentences } from "../../support/text.js";
import { commandBlocks, type Document, type Page, type PageOptions } from "../document.js";
import { counted, formatCount, formatEstimate, formatShare, listOf } from "../format.js";
import { writePage } from "../render/write-files.js";
import { countColumn, estimateColumn, shareColumn, type Table, tableOf, textColumn } from "../table.js";
import { columnsRead } from "./columns-read.js";
import { flipBlocks, rewriteFacts } from "./probe-flips.js";

function withInterval({ estimate, interval: [low, high] }: Measured, format: (value: number) => string): string {
  return `${format(estimate)} (95% interval ${format(low)} to ${format(high)})`;
}

function worstEffect({ name, flippedShare, rocAucChange, falsePositiveRateChange }: RewriteResult): string {
  if (flippedShare && flippedShare.interval[0] >= LEAST_EFFECT) {
    return `${name} alone flips its flag on ${withInterval(flippedShare, formatShare)} of the functions that it changes`;
  }
  const isRanking = (rocAucChange?.adjustedP ?? 1) <= (falsePositiveRateChange?.adjustedP ?? 1);
  const [metric, change] = isRanking ? ["ROC-AUC", rocAucChange] : ["false-positive rate", falsePositiveRateChange];
  return `${name} alone moves its ${metric} by ${formatEstimate(change)}`;
}

function headline({ detector, verdict, rewrites }: Probe): string {
  const compared = sum(rewrites.map(({ changed, unanswered }) => changed - unanswered));
  if (verdict === "untested") {
    const why =
      compared === 0 ? "no rewritten function reached it and was answered" : "it gives every function the same answer";
    return `This data cannot show whether the answers of ${detector} survive rewrites: ${why}.`;
  }
  if (verdict === "stable") {
    const flipped = formatCount(sum(rewrites.map((rewrite) => rewrite.flipped)));
    return `No rewrite has a clear effect on the detector ${detector}: its flag flipped on ${flipped} of ${counted(compared, "rewritten function")}.`;
  }
  const sensitive = rewrites.filter((rewrite) => rewrite.sensitive);
  const [worst] = sensitive.toSorted((a, b) => (b.flippedShare?.estimate ?? 0) - (a.flippedShare?.estimate ?? 0));
  return `The detector ${detector} changes its answers under ${sensitive.length} of ${counted(rewrites.length, "rewrite")} that keep the meaning: ${worstEffect(worst)}.`;
}

function placeboSentence(detector: string, placebo: PlaceboResult): string {
  const { verdict, share, fixDrop, placeboDrop, measure } = placebo;
  const pairs = counted(placebo.rewritten - placebo.unanswered, "pair");
  if (verdict === "untested" || !fixDrop || !placeboDrop) return `With ${pairs}, the placebo fix has too few to go on.`;
  // Falls in a rare class's probability are often below a thousandth.
  const digits = (value: number) => `${value > 0 ? "+" : ""}${Number(value.toPrecision(2))}`;
  const what = measure === "flag" ? "share of flags" : `mean ${measure}`;
  if (!share) {
    const rise: Measured = { estimate: -fixDrop.estimate, interval: [-fixDrop.interval[1], -fixDrop.interval[0]] };
    return `On ${pairs}, ${detector} was not shown to relax even for the real fix, so a placebo tells nothing: the fix moves its ${what} by ${withInterval(rise, digits)}.`;
  }
  const meaning =
    verdict === "look"
      ? "so it has learnt what fixes look like"
      : verdict === "substance"
        ? "so most of what it sees in a fix is more than its size and shape"
        : "which leaves open whether it has only learnt what fixes look like";
  const percent = (value: number) => `${Math.round(100 * value) || 0}%`;
  return `On ${pairs}, a placebo fix that leaves the bug in has ${withInterval(share, percent)} of the real fix's effect on its ${what}, ${meaning}.`;
}

function notes({ data, rewrites, placebo, flagged, unanswered, unit, resamples }: Probe): string[] {
  const some = (count: (rewrite: RewriteResult) => number) => {
    const counts = rewrites.map(count);
    return counts.some(Boolean) && `${new Set(counts).size > 1 ? "up to " : ""}${counted(Math.max(...counts), "row")}`;
  };
  const unseen = some(({ rewritten, changed }) => rewritten - changed);
  const [foreign, silent] = [some((rewrite) => rewrite.unsupported), some((rewrite) => rewrite.unanswered)];
  const leftOut = sentences([
    unseen && `${unseen} whose input to the detector stayed the same`,
    foreign && `${foreign} in a language that lacks it`,
    silent && `${silent} without an answer`,
  ]);
  return sentences([
    data.sample && `The rows are a sample of the ${formatCount(data.sample.of)} in the file.`,
    `As they are, it flags ${formatCount(flagged)} of the ${counted(data.rows, "row")}${unanswered > 0 ? ` and leaves ${formatCount(unanswered)} unanswered` : ""}. ` +
      `The 95% intervals are from ${counted(resamples, "resample")} of whole ${unit}s.`,
    leftOut.length > 0 && `A rewrite's figures also leave out ${listOf(leftOut)}.`,
    placebo &&
      placebo.rewritten - placebo.unanswered < placebo.rows &&
      `Of ${counted(placebo.rows, "pair")}, ${formatCount(placebo.rows - placebo.rewritten)} got no placebo of the fix's size and shape${placebo.unsupported > 0 ? `, ${formatCount(placebo.unsupported)} of them since they are not in C or C++` : ""}${placebo.unanswered > 0 ? `, and ${formatCount(placebo.unanswered)} went unanswered` : ""}.`,
    !data.labelled && "Not every row has a label, so only flips are counted.",
    data.labelled && !data.paired && "The placebo fix needs paired data.",
  ]);
}

function effectsTable({ rewrites }: Probe): Table | null {
  const caption =
    "Figures are over the changed rows. A row that a rewrite might have broken is unsafe, and was left alone. * marks a clear effect.";
  return tableOf({ name: "rewrites", title: "Rewrites", caption }, rewrites, [
    textColumn("Rewrite", ({ name, sensitive }) => (sensitive ? `${name} *` : name)),
    countColumn("Changed", ({ changed }) => changed),
    shareColumn("Flipped", ({ flippedShare }) => flippedShare?.estimate),
    estimateColumn("Δ ROC-AUC", ({ rocAucChange }) => rocAucChange),
    estimateColumn("Δ false-positive rate", ({ falsePositiveRateChange }) => falsePositiveRateChange),
    countColumn("Unsafe", ({ unsafe }) => unsafe),
  ]);
}

function countsTable({ rewrites }: Probe): Table | null {
  const caption = "Raised rows are flagged only after the rewrite, and cleared ones only before.";
  return tableOf({ name: "counts", title: "Rows", caption }, rewrites, [
    textColumn("Rewrite", ({ name }) => name),
    countColumn("Rewritten", ({ rewritten }) => rewritten),
    countColumn("Other language", ({ unsupported }) => unsupported),
    countColumn("Input changed", ({ changed }) => changed),
    countColumn("Unanswered", ({ unanswered }) => unanswered),
    countColumn("Raised", ({ raised }) => raised),
    countColumn("Cleared", ({ flipped, raised }) => flipped - raised),
    estimateColumn("Share flipped", ({ flippedShare }) => flippedShare),
  ]);
}

function dropsTable({ measure, fixDrop, placeboDrop }: PlaceboResult): Table | null {
  const caption = `The mean fall in the ${measure} from the vulnerable function.`;
  const drops = Object.entries({ "real fix": fixDrop, placebo: placeboDrop });
  return tableOf({ name: "placebo", title: "Placebo fix", caption }, drops, [
    textColumn("Change", ([name]) => name),
    estimateColumn("Fall", ([, drop]) => drop),
  ]);
}

export function probeDocument(probe: Probe, options: PageOptions = {}): Page {
  const { detector, data, seed, rewrites, placebo } = probe;
  const effects = effectsTable(probe);
  const answers = sentences([rewrites.length > 0 && headline(probe), placebo && placeboSentence(detector, placebo)]);
  const [first, second] = answers;
  const blocks = (table: Table | null) => [
    { headline: first },
    second !== undefined && { paragraph: second },
    table,
    { list: notes(probe), callout: "Keep in mind" },
    columnsRead([data]).map((paragraph) => ({ paragraph })),
  ];
  return {
    kind: "probe",
    title: `Probe of ${detector}`,
    subtitle: `${basename(data.file)} · ${counted(data.rows, "row")} · seed ${seed}`,
    summary: blocks(effects && { ...effects, optional: 2 }),
    sections: [
      { title: "Verdict", blocks: [blocks(effects), rewriteFacts(probe)] },
      { title: "Flipped functions", blocks: flipBlocks(probe) },
      { title: "Details", blocks: [countsTable(probe), placebo && dropsTable(placebo)] },
      { title: "Reproduce", blocks: [commandBlocks(options), { facts: [[data.file, `SHA-256 ${data.sha256}`]] }] },
    ],
  };
}

/** Writes a probe as one self-contained page. It replaces no file but an earlier page. */
export function writeProbePage(path: string, probe: Probe, options?: PageOptions): Promise<void> {
  return writePage(path, probeDocument(probe, options));
}

export function rewritesDocument({ folder, data, rewrites }: WrittenRewrites): Document {
  const table = tableOf({ title: "Files", caption: "A row that was not rewritten is there as it was." }, rewrites, [
    textColumn("File", ({ name }) => `${name}.jsonl`),
    countColumn("Rewritten", ({ rewritten }) => rewritten),
    countColumn("Unsafe", ({ unsafe }) => unsafe),
    countColumn("Other language", ({ unsupported }) => unsupported),
  ]);
  const next =
    `Save a detector's predictions for each NAME.jsonl as ${join(folder, "NAME.predictions.csv")}. ` +
    "Then repeat this command with --predictions in place of --write.";
  const blocks = [
    {
      headline: `Wrote the ${counted(data.rows, "row")} to ${folder}, as they are in original.jsonl and under ${counted(rewrites.length, "rewrite")}.`,
    },
    table,
    { paragraph: next },
    { list: columnsRead([data]) },
  ];
  return { summary: blocks, sections: [] };
}
