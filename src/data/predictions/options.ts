import { z } from "zod";
import { word, words } from "../read-options.js";
import type { AnswerOptions } from "./answer.js";
import type { Remarks } from "./remarks.js";

/**
 * What one run of a detector says of each row, in the data's order.
 * - `probability` and `percent`: of being vulnerable, from 0 to 1 and from 0 to 100.
 * - `logit`: the log-odds of it.
 * - `any-scale`: numbers that only rank the rows, the higher the likelier.
 * - `hard`: 1 for vulnerable and 0 for benign.
 */
export interface Predictions extends Remarks {
  kind: "probability" | "percent" | "logit" | "any-scale" | "hard";
  /** NaN where the row is unanswered. */
  scores: Float64Array;
  /** The detector's own flags, where it gives them beside its scores. */
  flags: Uint8Array | null;
}

export const SCORE_KINDS = ["probability", "percent", "logit", "any-scale", "confidence", "hard"] as const;
export const INVALID_RULES = ["benign", "vulnerable", "wrong", "omit"] as const;
export const MATCH_RULES = ["idx", "position", "row-number"] as const;

export interface PredictionOptions extends AnswerOptions {
  /** What the values are, where they don't show it. A `confidence` is the probability of the predicted class. */
  scores?: (typeof SCORE_KINDS)[number];
  /** What an unanswered or missing row counts as when it is judged. Without it, such a row is an error. */
  invalid?: (typeof INVALID_RULES)[number];
  /** By default, `idx` where the file has ids. Under `row-number` its ids count the data's rows from 0. */
  match?: (typeof MATCH_RULES)[number];
  /** By name, by number from 1, or by a dotted path into nested JSON. */
  columns?: Partial<Record<"idx" | "score" | "flag", string>>;
  /** The column that was named as the true label. */
  labelColumn?: string;
  /** Keeps only the predictions that meet `COLUMN=VALUE` or `COLUMN!=VALUE`, such as one run of several. */
  where?: string | readonly string[];
  /** The dotted path to the rows, in a file that is one JSON object. */
  jsonRows?: string;
}

/** `PredictionOptions` as a configuration file holds them. */
export const predictionOptionsSchema = z
  .strictObject({
    scores: z.enum(SCORE_KINDS),
    invalid: z.enum(INVALID_RULES),
    match: z.enum(MATCH_RULES),
    columns: z.partialRecord(z.enum(["idx", "score", "flag"]), word),
    labelColumn: word,
    where: words,
    jsonRows: word,
    yes: words,
    no: words,
    answerPattern: z.string(),
  })
  .partial() satisfies z.ZodType<PredictionOptions>;

export const KIND_WORDS: Record<Predictions["kind"], string> = {
  probability: "probabilities",
  percent: "percentages",
  logit: "logits",
  "any-scale": "scores on any scale",
  hard: "hard labels",
};
