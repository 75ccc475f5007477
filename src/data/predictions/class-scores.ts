import type { Predictions } from "./options.js";

/** A classifier's two outputs for each row. */
export interface ClassScores {
  benign: Float64Array;
  vulnerable: Float64Array;
}

/** How far from 1 the sum of two rounded class probabilities may be. */
const SUM_TOLERANCE = 0.011;

/**
 * Reduces each row's two scores to one. Unless their kind is `stated`, they are probabilities if every row sums to 1.
 * Otherwise they are logits if some are negative, or if `mayBeLogits` is set. `misfit` is the first row that does not
 * fit the kind, or -1.
 */
export function fromClassScores<Kind extends Predictions["kind"]>(
  { benign, vulnerable }: ClassScores,
  stated: Kind | undefined,
  mayBeLogits = false,
) {
  const total = stated === "percent" ? 100 : 1;
  const off = vulnerable.findIndex((p, i) => p < 0 || Math.abs((p + benign[i]) / total - 1) > SUM_TOLERANCE);
  // A lone negative value, such as -1, may mark a failure.
  const hasNegatives = () => new Set([...benign, ...vulnerable].filter((score) => score < 0)).size > 1;
  const kind = stated ?? (off >= 0 && (mayBeLogits || hasNegatives()) ? "logit" : "probability");
  if (kind !== "logit" && kind !== "any-scale") return { kind, scores: vulnerable, total, misfit: off } as const;
  return { kind, scores: vulnerable.map((score, i) => score - benign[i]), total, misfit: -1 } as const;
}
