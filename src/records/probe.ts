import type { Estimate, Test } from "../metrics/inference.js";
import type { PairExcerpt } from "./excerpt.js";

/** In the order of the report. Each names its file under `--write`. */
export const REWRITE_NAMES = [
  "reformat",
  "drop-comments",
  "add-comment",
  "rename-locals",
  "rename-function",
  "dead-code-start",
  "dead-code-middle",
  "dead-code-end",
] as const;
export type RewriteName = (typeof REWRITE_NAMES)[number];

/** All that can be done to a function. The placebo is no rewrite like the others: it is judged beside the real fix. */
export const CHANGE_NAMES = [...REWRITE_NAMES, "placebo"] as const;
export type ChangeName = (typeof CHANGE_NAMES)[number];

/** A rewrite must be shown to move flags, ROC-AUC or the false-positive rate by this much before it counts against a detector. */
export const LEAST_EFFECT = 0.01;

export type Measured = Omit<Estimate, "p">;

/** What became of the rows that a rewrite was tried on. The rest gave it nothing to act on. */
export interface Coverage {
  /** All the data's rows; for the placebo, its pairs. */
  rows: number;
  rewritten: number;
  /** Left alone, since the meaning might have changed, or since no placebo matches the fix. */
  unsafe: number;
  /** Left alone, since their language lacks this rewrite. */
  unsupported: number;
}

/** A function that is flagged before a rewrite or after it, but not both. */
export interface Flip {
  /** Its place among the file's rows, from 0. */
  row: number;
  idx: string | null;
  /** Whether it is the rewritten function that is flagged. */
  raised: boolean;
  /** The probabilities, or else the scores. Null for a detector that gives only flags. */
  scores: { before: number; after: number } | null;
  /** As in a pair's excerpt, with the function as it was in `vulnerable` and the rewritten one in `fixed`. */
  changes: Omit<PairExcerpt, "stops">;
}

export interface RewriteResult extends Coverage {
  name: RewriteName;
  /** The rewritten rows whose input to the detector changed. */
  changed: number;
  /** Of those, the rows without an answer before or after. All that follows leaves them out. */
  unanswered: number;
  flipped: number;
  /** Of the flipped rows, those that only the rewritten text has flagged. */
  raised: number;
  flippedShare: Measured | null;
  /** Up to 25 of the flipped rows, those whose score moved most first. */
  flips: Flip[];
  /** After minus before. Null without labels of the classes that it needs, and ROC-AUC also without scores. */
  rocAucChange: Test | null;
  falsePositiveRateChange: Test | null;
  /** Whether it was shown to change the answers. */
  sensitive: boolean;
}

export interface PlaceboResult extends Coverage {
  /** Pairs with a placebo that lack one of their three answers, and are left out. */
  unanswered: number;
  /** What falls when the detector relaxes. */
  measure: "probability" | "score" | "flag";
  /** The mean fall from the vulnerable function to its real fix, and to its placebo. Null with no pair to compare. */
  fixDrop: Measured | null;
  placeboDrop: Measured | null;
  /** The placebo's drop over the fix's. Null unless the fix's lies above 0. */
  share: Measured | null;
  /** What lowers its answer: the `look` of a fix or its `substance`. `unmoved` where real fixes do not. */
  verdict: "look" | "substance" | "unclear" | "unmoved" | "untested";
}

export interface ProbedData {
  file: string;
  sha256: string;
  columns?: Record<string, string>;
  rows: number;
  /** Where the rows are a sample, of how many and by which seed. */
  sample?: { of: number; seed: number };
  labelled: boolean;
  paired: boolean;
}

export interface Probe {
  detector: string;
  data: ProbedData;
  seed: number;
  resamples: number;
  /** What the intervals resample. */
  unit: "commit" | "pair" | "row";
  /** Of the rows as they are. */
  flagged: number;
  unanswered: number;
  /** `untested` where no rewrite reached the detector, or where it gives every function the same answer. */
  verdict: "sensitive" | "stable" | "untested";
  rewrites: RewriteResult[];
  /** Null unless the data is paired and the placebo was asked for. */
  placebo: PlaceboResult | null;
}

export interface WrittenRewrites {
  folder: string;
  data: ProbedData;
  seed: number;
  /** `changed` is `rewritten` here, where no detector's input is known. */
  rewrites: (Coverage & { name: ChangeName; changed: number })[];
}
