import { reliabilityBins } from "../metrics/calibration.js";
import { resampledEffort } from "../metrics/effort.js";
import type { Truth } from "../metrics/measure.js";
import { areaUnder, classSizes, hasBothClasses, rocCurve } from "../metrics/ranking.js";
import { eachOnce } from "../metrics/resample.js";
import { mean } from "../metrics/statistics.js";
import type { Curves } from "../records/judgement.js";
import { outputsAt, type TestSet } from "./test-set.js";
import { type TunedRun, uncalibrated } from "./tune.js";

const CURVE_STEP = 1 / 60;
const HISTOGRAM_BINS = 30;
const LOSS_POINTS = 40;

const rounded = (value: number) => Number(value.toPrecision(5));

/** Thins a curve for drawing. It keeps both ends, and enough points between them to be about `CURVE_STEP` apart. */
function thinned(points: readonly number[], x: (point: number) => number, y: (point: number) => number): number[] {
  let last = points[0];
  return points.filter((point, i) => {
    const next = points[i + 1];
    const keep =
      i === 0 || next === undefined || Math.abs(x(next) - x(last)) + Math.abs(y(next) - y(last)) > CURVE_STEP;
    if (keep) last = point;
    return keep;
  });
}

function histogram(labels: Uint8Array, probabilities: Float64Array): Curves["histogram"] {
  const sorted = probabilities.toSorted();
  const [low, high] = sorted[0] < sorted[sorted.length - 1] ? [sorted[0], sorted[sorted.length - 1]] : [0, 1];
  const [benign, vulnerable] = [0, 1].map(() => new Array<number>(HISTOGRAM_BINS).fill(0));
  probabilities.forEach((probability, row) => {
    const bin = Math.min(Math.floor((HISTOGRAM_BINS * (probability - low)) / (high - low)), HISTOGRAM_BINS - 1);
    (labels[row] ? vulnerable : benign)[bin]++;
  });
  const edges = Array.from({ length: HISTOGRAM_BINS + 1 }, (_, edge) => low + ((high - low) * edge) / HISTOGRAM_BINS);
  return { edges, benign, vulnerable };
}

/** Clamps the extreme scores that stand in for unanswered rows to the range of the real ones. */
function withinRange(scores: Float64Array): Float64Array {
  const answered = scores.filter((score) => Math.abs(score) < Number.MAX_VALUE).sort();
  return scores.map((score) => Math.min(Math.max(score, answered.at(0) ?? 0), answered.at(-1) ?? 0));
}

function effortCurve({ labels, lineCounts }: Truth, scores: Float64Array): Curves["effort"] {
  if (!lineCounts?.some(Boolean)) return undefined;
  const { read, found } = resampledEffort(
    labels,
    { ofRow: new Int32Array(labels.length) },
    lineCounts,
    scores,
  )(eachOnce(1));
  const [x, y] = [read, found].map((totals) => (point: number) => rounded(totals[point] / totals[totals.length - 1]));
  const points = thinned([...read.keys()], x, y);
  return { read: points.map(x), found: points.map(y) };
}

/** A run's curves on a set. Null for hard labels or a single class. */
export function curvesOf(name: string, { truth, kept }: TestSet, run: TunedRun): Curves | null {
  const { scores, probabilities } = outputsAt(run, kept);
  const curve = scores && rocCurve(truth.labels, scores);
  if (!curve || !hasBothClasses(curve)) return null;
  const { positives, negatives } = classSizes(curve);
  const fpr = (point: number) => curve.fp[point] / negatives;
  const recall = (point: number) => curve.tp[point] / positives;
  const precision = (point: number) => curve.tp[point] / (curve.tp[point] + curve.fp[point]);
  const points = [...curve.tp.keys()];
  const roc = thinned(points, (point) => Math.cbrt(fpr(point)), recall);
  const gains = points.filter((point) => curve.tp[point] > curve.tp[point - 1]);
  const precisionRecall = thinned(gains, recall, precision);
  const binsOf = (values: Float64Array | null) => values && reliabilityBins(truth.labels, values);
  const { calibration, threshold, cutoff, thresholdSource } = run.tuning;
  const isScore = thresholdSource === "option" && cutoff !== null;
  const raw = uncalibrated(run);
  const shown = probabilities ?? withinRange(scores);
  return {
    name,
    rocAuc: areaUnder(curve),
    threshold: isScore && probabilities ? null : threshold,
    roc: { fpr: roc.map(fpr).map(rounded), tpr: roc.map(recall).map(rounded) },
    precisionRecall: {
      recall: precisionRecall.map(recall).map(rounded),
      precision: precisionRecall.map(precision).map(rounded),
    },
    effort: effortCurve(truth, scores),
    reliability: calibration
      ? { raw: binsOf(raw && outputsAt(raw, kept).probabilities), calibrated: binsOf(probabilities) }
      : { raw: binsOf(probabilities), calibrated: null },
    histogram: histogram(truth.labels, shown),
  };
}

/** The mean loss of equal stretches of training, each at its last step, counted from 1. */
export function lossCurve(losses: readonly number[]): { step: number[]; loss: number[] } {
  const points = Math.min(LOSS_POINTS, losses.length);
  const step = Array.from({ length: points }, (_, point) => Math.round(((point + 1) * losses.length) / points));
  return { step, loss: step.map((end, point) => rounded(mean(losses.slice(step[point - 1] ?? 0, end)))) };
}
