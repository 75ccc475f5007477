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

/** `part / whole`, or null if `whole` is 0. */
export function ratio(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole;
}

const hasBothClasses = ({ tp, fp, fn, tn }: Confusion) => tp + fn > 0 && tn + fp > 0;

export function balancedAccuracy(counts: Confusion): number | null {
  const { tp, fp, fn, tn } = counts;
  return hasBothClasses(counts) ? (tp / (tp + fn) + tn / (tn + fp)) / 2 : null;
}

export function f1({ tp, fp, fn }: Confusion): number | null {
  return ratio(2 * tp, 2 * tp + fp + fn);
}

/** Matthews' correlation, which is 0 for constant flags. */
export function mcc(counts: Confusion): number | null {
  const { tp, fp, fn, tn } = counts;
  const spread = Math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn));
  return hasBothClasses(counts) ? (ratio(tp * tn - fp * fn, spread) ?? 0) : null;
}

/** Flags on the highest scores that make up a `share` of the rows. Tied rows at the edge each get an equal fraction. */
export function flagsAtShare(scores: Float64Array, share: number): Float64Array {
  const wanted = share * scores.length;
  const sorted = scores.toSorted().reverse();
  const edge = sorted[Math.min(Math.floor(wanted), scores.length - 1)];
  const [above, through] = [sorted.indexOf(edge), sorted.lastIndexOf(edge) + 1];
  return scores.map((score) => (score === edge ? (wanted - above) / (through - above) : Number(score > edge)));
}

const THRESHOLD_METRICS = { mcc, f1 };
type ThresholdMetric = keyof typeof THRESHOLD_METRICS;

/** The first of some ascending thresholds at which `metric` is highest. */
function bestOf(thresholds: ArrayLike<number>, countsAt: (index: number) => Confusion, metric: ThresholdMetric) {
  let best = { threshold: thresholds[0], value: -Infinity };
  for (let index = 0; index < thresholds.length; index++) {
    const value = THRESHOLD_METRICS[metric](countsAt(index)) ?? 0;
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
