import { classSizes, rocCurve } from "./ranking.js";

export interface Confusion {
  tp: number;
  fp: number;
  fn: number;
  tn: number;
}

export function confusion(labels: ArrayLike<number>, flags: ArrayLike<number>): Confusion {
  const counts = [0, 0, 0, 0];
  for (let row = 0; row < labels.length; row++) counts[2 * labels[row] + flags[row]]++;
  const [tn, fp, fn, tp] = counts;
  return { tp, fp, fn, tn };
}

/** A row is flagged when its score reaches the threshold. */
export function flagsAt(scores: ArrayLike<number>, threshold: number): Uint8Array {
  const flags = new Uint8Array(scores.length);
  for (let row = 0; row < flags.length; row++) flags[row] = scores[row] >= threshold ? 1 : 0;
  return flags;
}

/** A share, which is undefined when it is of nothing. */
export function ratio(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole;
}

/** The metrics of a set of flags. Each is null where it would divide by zero, but MCC is 0 for constant flags. */
export function flagMetrics({ tp, fp, fn, tn }: Confusion) {
  const bothClasses = tp + fn > 0 && tn + fp > 0;
  const spread = Math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn));
  return {
    accuracy: ratio(tp + tn, tp + fp + fn + tn),
    balancedAccuracy: bothClasses ? (tp / (tp + fn) + tn / (tn + fp)) / 2 : null,
    precision: ratio(tp, tp + fp),
    recall: ratio(tp, tp + fn),
    falsePositiveRate: ratio(fp, fp + tn),
    f1: ratio(2 * tp, 2 * tp + fp + fn),
    mcc: bothClasses ? (ratio(tp * tn - fp * fn, spread) ?? 0) : null,
  };
}

type ThresholdMetric = "mcc" | "f1" | "balancedAccuracy";

/** The first of some ascending thresholds at which `metric` is highest. */
function bestOf(thresholds: ArrayLike<number>, countsAt: (index: number) => Confusion, metric: ThresholdMetric) {
  let best = { threshold: thresholds[0], value: -Infinity };
  for (let index = 0; index < thresholds.length; index++) {
    const value = flagMetrics(countsAt(index))[metric] ?? 0;
    // Equal values from different counts can differ in their last bits.
    if (value > best.value + 1e-14) best = { threshold: thresholds[index], value };
  }
  return best;
}

/** The lowest of 0.01, 0.02 … 0.99 at which `metric` is highest. */
export function bestOnGrid(labels: ArrayLike<number>, probabilities: ArrayLike<number>, metric: ThresholdMetric) {
  const grid = Array.from({ length: 99 }, (_, step) => (step + 1) / 100);
  return bestOf(grid, (step) => confusion(labels, flagsAt(probabilities, grid[step])), metric);
}

/** The lowest of the scores themselves at which `metric` is highest. It depends on their order alone. */
export function bestAmongScores(labels: ArrayLike<number>, scores: ArrayLike<number>, metric: ThresholdMetric) {
  const curve = rocCurve(labels, scores);
  const { positives, negatives } = classSizes(curve);
  const [thresholds, tp, fp] = [curve.thresholds, curve.tp, curve.fp].map((column) => column.subarray(1).reverse());
  return bestOf(thresholds, (i) => ({ tp: tp[i], fp: fp[i], fn: positives - tp[i], tn: negatives - fp[i] }), metric);
}
