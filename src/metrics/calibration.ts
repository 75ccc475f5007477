import { mean, standardDeviation, sum } from "./statistics.js";

export function sigmoid(x: number): number {
  return 1 / (1 + Math.exp(-x));
}

/** The log-odds of the largest float64 below 1. */
const MAX_LOG_ODDS = 53 * Math.LN2;

/** The inverse of `sigmoid`, kept finite at 0 and 1. */
export function logOdds(probability: number): number {
  return Math.max(-MAX_LOG_ODDS, Math.min(MAX_LOG_ODDS, Math.log(probability) - Math.log1p(-probability)));
}

export function isConstant(values: ArrayLike<number>): boolean {
  for (let i = 1; i < values.length; i++) if (values[i] !== values[0]) return false;
  return true;
}

/** p = sigmoid(margin / temperature + bias) */
interface Scaling {
  temperature: number;
  bias: number;
  /** The best slope is out of bounds: the scores separate the classes, or do not follow the labels. */
  atBound: boolean;
}

const MAX_SLOPE = 100;
const MIN_SLOPE = 0.01;

/** The minimum of a convex function on [low, high]: Newton's method, with bisection where a step leaves the bracket. */
function minimize(derivatives: (x: number) => [number, number], low: number, high: number, start: number): number {
  if (derivatives(low)[0] >= 0) return low;
  if (derivatives(high)[0] <= 0) return high;
  let x = start;
  for (let step = 0; step < 200; step++) {
    const [first, second] = derivatives(x);
    if (first > 0) high = x;
    else low = x;
    const newton = x - first / second;
    if (Math.min(Math.abs(newton - x), high - low) <= 1e-12 * (1 + Math.abs(x))) break;
    x = newton > low && newton < high ? newton : (low + high) / 2;
  }
  return x;
}

/** The gradient and Hessian of the negative log-likelihood of sigmoid(slope · margin + bias). */
function likelihoodDerivatives(targets: ArrayLike<number>, margins: Float64Array, slope: number, bias: number) {
  const sums = { slope: 0, bias: 0, slopeSlope: 0, slopeBias: 0, biasBias: 0 };
  for (let row = 0; row < margins.length; row++) {
    const margin = margins[row];
    const p = sigmoid(slope * margin + bias);
    const curvature = p * (1 - p);
    sums.slope += (p - targets[row]) * margin;
    sums.bias += p - targets[row];
    sums.slopeSlope += curvature * margin * margin;
    sums.slopeBias += curvature * margin;
    sums.biasBias += curvature;
  }
  return sums;
}

/** The temperature with the least negative log-likelihood, which is convex in 1/T. */
export function fitTemperature(labels: ArrayLike<number>, margins: Float64Array): Scaling {
  if (margins.every((margin) => margin === 0)) return { temperature: 1, bias: 0, atBound: false };
  const derivatives = (slope: number): [number, number] => {
    const at = likelihoodDerivatives(labels, margins, slope, 0);
    return [at.slope, at.slopeSlope];
  };
  const slope = minimize(derivatives, MIN_SLOPE, MAX_SLOPE, 1);
  return { temperature: 1 / slope, bias: 0, atBound: slope === MIN_SLOPE || slope === MAX_SLOPE };
}

/** Platt's smoothed targets keep the slope finite even for separated classes, so this bound is only a safeguard. */
const MAX_PLATT_SLOPE = 1e6;

/**
 * Platt scaling with his smoothed targets, as in scikit-learn. The slope stays positive, so the ranking is kept. It is
 * fitted on standardised margins, so that its bounds mean the same on any scale.
 */
export function fitPlatt(labels: ArrayLike<number>, margins: Float64Array): Scaling {
  const positives = Array.from(labels).filter((label) => label === 1).length;
  const smoothed = [1 / (labels.length - positives + 2), (positives + 1) / (positives + 2)];
  const targets = Float64Array.from(labels, (label) => smoothed[label]);
  const [centre, spread] = [mean(margins), standardDeviation(margins) || 1];
  const standard = margins.map((margin) => (margin - centre) / spread);
  const widest = standard.reduce((most, margin) => Math.max(most, Math.abs(margin)), 0);
  const prior = logOdds(mean(targets));
  const bestBias = (slope: number) => {
    const derivatives = (bias: number): [number, number] => {
      const at = likelihoodDerivatives(targets, standard, slope, bias);
      return [at.bias, at.biasBias];
    };
    const reach = slope * widest + MAX_LOG_ODDS;
    return minimize(derivatives, -reach, reach, prior);
  };
  const profile = (slope: number): [number, number] => {
    const at = likelihoodDerivatives(targets, standard, slope, bestBias(slope));
    return [at.slope, at.slopeSlope - at.slopeBias ** 2 / at.biasBias];
  };
  const slope = isConstant(margins) ? 1 : minimize(profile, MIN_SLOPE, MAX_PLATT_SLOPE, 1);
  const bias = bestBias(slope) - (slope * centre) / spread;
  return { temperature: spread / slope, bias, atBound: slope === MIN_SLOPE };
}

const BINS = 15;

export interface ReliabilityBin {
  /** It holds the probabilities from bin/15 up to (bin + 1)/15. */
  bin: number;
  rows: number;
  meanProbability: number;
  shareVulnerable: number;
}

/** The bins that hold a row, of 15 equal ones. */
export function reliabilityBins(labels: ArrayLike<number>, probabilities: Float64Array): ReliabilityBin[] {
  const bins = Array.from({ length: BINS }, (_, bin) => ({ bin, rows: 0, probability: 0, vulnerable: 0 }));
  probabilities.forEach((probability, row) => {
    const sums = bins[Math.min(Math.floor(BINS * probability), BINS - 1)];
    sums.rows++;
    sums.probability += probability;
    sums.vulnerable += labels[row];
  });
  return bins
    .filter(({ rows }) => rows > 0)
    .map(({ bin, rows, probability, vulnerable }) => ({
      bin,
      rows,
      meanProbability: probability / rows,
      shareVulnerable: vulnerable / rows,
    }));
}

/** Expected calibration error: the size-weighted mean over bins of |mean p − share vulnerable|. */
export function ece(labels: ArrayLike<number>, probabilities: Float64Array): number {
  const gaps = reliabilityBins(labels, probabilities).map(
    (bin) => bin.rows * Math.abs(bin.meanProbability - bin.shareVulnerable),
  );
  return sum(gaps) / labels.length;
}

/** ECE of the predicted class: its confidence max(p, 1 − p) against how often it is right. */
export function eceTopLabel(labels: ArrayLike<number>, probabilities: Float64Array): number {
  const right = probabilities.map((p, row) => (p >= 0.5 ? labels[row] : 1 - labels[row]));
  const confidences = probabilities.map((p) => Math.max(p, 1 - p));
  return ece(right, confidences);
}
