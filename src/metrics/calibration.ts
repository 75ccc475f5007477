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
  /** The best temperature is outside 0.01 … 100: the scores separate the classes, or run the wrong way. */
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

function scaling(slope: number, bias: number): Scaling {
  return { temperature: 1 / slope, bias, atBound: slope === MIN_SLOPE || slope === MAX_SLOPE };
}

/** The temperature with the least negative log-likelihood, which is convex in 1/T. */
export function fitTemperature(labels: ArrayLike<number>, margins: Float64Array): Scaling {
  if (margins.every((margin) => margin === 0)) return scaling(1, 0);
  const derivatives = (slope: number): [number, number] => {
    const at = likelihoodDerivatives(labels, margins, slope, 0);
    return [at.slope, at.slopeSlope];
  };
  return scaling(minimize(derivatives, MIN_SLOPE, MAX_SLOPE, 1), 0);
}

/** Platt scaling with his smoothed targets, as in scikit-learn. The slope stays positive, so the ranking is kept. */
export function fitPlatt(labels: ArrayLike<number>, margins: Float64Array): Scaling {
  const positives = Array.from(labels).filter((label) => label === 1).length;
  const smoothed = [1 / (labels.length - positives + 2), (positives + 1) / (positives + 2)];
  const targets = Float64Array.from(labels, (label) => smoothed[label]);
  const widest = margins.reduce((most, margin) => Math.max(most, Math.abs(margin)), 0);
  const bestBias = (slope: number) => {
    const derivatives = (bias: number): [number, number] => {
      const at = likelihoodDerivatives(targets, margins, slope, bias);
      return [at.bias, at.biasBias];
    };
    const reach = slope * widest + MAX_LOG_ODDS;
    return minimize(derivatives, -reach, reach, 0);
  };
  const profile = (slope: number): [number, number] => {
    const at = likelihoodDerivatives(targets, margins, slope, bestBias(slope));
    return [at.slope, at.slopeSlope - at.slopeBias ** 2 / at.biasBias];
  };
  const slope = isConstant(margins) ? 1 : minimize(profile, MIN_SLOPE, MAX_SLOPE, 1);
  return scaling(slope, bestBias(slope));
}
