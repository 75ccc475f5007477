export const SCORE_KINDS = ["probability", "logit", "confidence", "hard"] as const;
export const INVALID_RULES = ["benign", "vulnerable", "wrong"] as const;
export const MATCH_RULES = ["idx", "position"] as const;

export interface PredictionOptions {
  /** What the values are, where they don't show it. A `confidence` is the probability of the predicted class. */
  scores?: (typeof SCORE_KINDS)[number];
  /** More answers that mean vulnerable. */
  yes?: readonly string[];
  /** More answers that mean benign. */
  no?: readonly string[];
  /** What an answer that is neither counts as. Without it, such an answer is an error. */
  invalid?: (typeof INVALID_RULES)[number];
  /** By default, `idx` where the file has ids. */
  match?: (typeof MATCH_RULES)[number];
  /** By name, or by number from 1. */
  columns?: Partial<Record<"idx" | "score" | "flag", string>>;
}
