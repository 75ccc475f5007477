import { z } from "zod";
import type { ByClass } from "../metrics/label-noise.js";
import type { Answer, Judge } from "./review-answers.js";
import { formatVersion } from "./stored-json.js";

/** What judges made of some items. An item is `disputed` when no answer has a majority. */
const tallySchema = z.object({ judged: z.int(), wrong: z.int(), cannotTell: z.int(), disputed: z.int() });
export type Tally = z.infer<typeof tallySchema>;

const shareSchema = tallySchema.extend({
  /** How many rows the sample was drawn from. */
  population: z.int(),
  /** Unanswered items that come before an answered one. Later ones were never reached, and only make the sample smaller. */
  skipped: z.int(),
  /** The share of the judged items that are wrong, and its 95% interval. */
  estimate: z.number(),
  interval: z.tuple([z.number(), z.number()]),
  /** The top of that interval if every item that is not judged right is wrong, the skipped ones too. */
  upperBound: z.number(),
});
export type WrongShare = z.infer<typeof shareSchema>;

/** A class is null if none of its random items was judged. */
const shares = z.object({ vulnerable: shareSchema.nullable(), benign: shareSchema.nullable() });

const noiseSchema = shares.extend({
  judges: z.array(z.string()),
  /** Whether the judges are models. */
  modelLabelled: z.boolean(),
  /** The same from the items of each file alone. */
  files: z.array(shares.extend({ file: z.string(), hash: z.string() })),
});

/** What `evaluate` reads back of an estimate. */
export const estimateSchema = z.object({ formatVersion, dataset: z.string(), noise: z.array(noiseSchema) });

/** A perfect detector's figure: at the estimates, at the ends of both intervals, and at both upper bounds. */
export interface Ceiling {
  estimate: number;
  interval: [number, number];
  lowerBound: number;
}

/** What the people found, or what the models did. */
export interface Noise extends z.infer<typeof noiseSchema> {
  /** Null unless both classes have a share. */
  perfect: Record<"f1" | "rocAuc", Ceiling> | null;
  /** Of the items that were dealt as suspects. They have no part in the shares. */
  suspects: Tally;
}

export interface Agreement {
  judges: string[];
  /** Whether any of them is a model. */
  modelLabelled: boolean;
  method: "cohen" | "fleiss";
  /** How many items they all answered, and on how many of those they all agree. */
  items: number;
  same: number;
  /** Null where all their answers are the same. */
  kappa: number | null;
}

/** What the judges of a review found. */
export interface ReviewEstimate {
  formatVersion: number;
  review: string;
  dataset: string;
  /** How many items were dealt. */
  itemCount: number;
  judges: (Judge & { answered: number })[];
  /** The people's, and then the models'. */
  noise: Noise[];
  /** Of each two judges with an item in common, and then of all the people and all the models where they are more. */
  agreements: Agreement[];
  /** The items on which judges differ. */
  differing: {
    item: string;
    split: string;
    row: number;
    idx: string | null;
    label: 0 | 1;
    answers: Omit<Answer, "item">[];
  }[];
}

/** What an estimate of wrong labels means for one judged set. */
export interface NoiseEffect extends ByClass<WrongShare> {
  modelLabelled: boolean;
  /** Whether the judged rows are only taken to be as noisy as those that the sample was drawn from. */
  assumed: boolean;
  perfect: NonNullable<Noise["perfect"]>;
  /** The largest lead that wrong labels could account for, at their upper bounds. */
  largestFalseLead: number;
  /**
   * `corrected` is the verdict's metric against true labels, if the wrong ones are unrelated to the scores.
   * `couldChange` assumes nothing of where they lie.
   */
  verdicts: { name: string; corrected: Omit<Ceiling, "lowerBound"> | null; couldChange: boolean }[];
  rankings: { a: string; b: string; couldChange: boolean }[];
}

/** What an LLM made of a review. */
export interface ModelReview {
  /** The review file that was written. */
  file: string;
  /** How many items there are, how many got an answer that could be read, and how many were too long to show whole. */
  itemCount: number;
  answered: number;
  cut: number;
}
