import { sigmoid } from "../../metrics/calibration.js";
import { addRow, dotRow, rowCount, type SparseMatrix } from "./sparse-matrix.js";

/** One weight for each column, then the intercept. */
export type Weights = Float64Array;

interface Problem {
  x: SparseMatrix;
  labels: Uint8Array;
  c: number;
}

const MAX_NEWTON_STEPS = 100;
const MAX_CONJUGATE_STEPS = 250;
const MAX_HALVINGS = 30;
/** A Newton step is solved until its residual is this share of the gradient. */
const STEP_ACCURACY = 0.1;
/** The fit ends after a step that promised less than this share of the objective. */
const TOLERANCE = 1e-7;

function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** target += scale · source. */
function addScaled(target: Float64Array, scale: number, source: Float64Array): Float64Array {
  for (let i = 0; i < target.length; i++) target[i] += scale * source[i];
  return target;
}

/** The log-odds of each row. */
export function decisionFunction(x: SparseMatrix, weights: Weights): Float64Array {
  const margins = new Float64Array(rowCount(x));
  for (let row = 0; row < margins.length; row++) margins[row] = dotRow(x, row, weights) + weights[x.width];
  return margins;
}

/** The penalty's gradient. The intercept has no penalty. */
function penalised({ x, c }: Problem, weights: Weights): Float64Array {
  const result = addScaled(new Float64Array(weights.length), 1 / c, weights);
  result[x.width] = 0;
  return result;
}

function objective(problem: Problem, weights: Weights, margins: Float64Array): number {
  let sum = dot(weights, penalised(problem, weights)) / 2;
  for (let row = 0; row < margins.length; row++) {
    const wrongWay = problem.labels[row] ? -margins[row] : margins[row];
    sum += Math.max(wrongWay, 0) + Math.log1p(Math.exp(-Math.abs(wrongWay)));
  }
  return sum;
}

function gradientAt(problem: Problem, weights: Weights, probabilities: Float64Array): Float64Array {
  const { x, labels } = problem;
  const gradient = penalised(problem, weights);
  for (let row = 0; row < labels.length; row++) {
    const error = probabilities[row] - labels[row];
    addRow(x, row, error, gradient);
    gradient[x.width] += error;
  }
  return gradient;
}

/** (Xᵀ·diag(p(1−p))·X + I/C) · vector, in one pass over X. */
function hessianTimes(problem: Problem, probabilities: Float64Array, vector: Float64Array): Float64Array {
  const { x } = problem;
  const product = penalised(problem, vector);
  for (let row = 0; row < probabilities.length; row++) {
    const scale = probabilities[row] * (1 - probabilities[row]) * (dotRow(x, row, vector) + vector[x.width]);
    addRow(x, row, scale, product);
    product[x.width] += scale;
  }
  return product;
}

/** Solves Hessian · step = −gradient by conjugate gradients. */
function newtonStep(problem: Problem, probabilities: Float64Array, gradient: Float64Array): Float64Array {
  const step = new Float64Array(gradient.length);
  const residual = gradient.map((slope) => -slope);
  let direction: Float64Array = residual.slice();
  let remaining = dot(residual, residual);
  const enough = STEP_ACCURACY ** 2 * remaining;
  for (let i = 0; i < MAX_CONJUGATE_STEPS && remaining > enough; i++) {
    const curved = hessianTimes(problem, probabilities, direction);
    const distance = remaining / dot(direction, curved);
    addScaled(step, distance, direction);
    addScaled(residual, -distance, curved);
    const before = remaining;
    remaining = dot(residual, residual);
    direction = addScaled(residual.slice(), remaining / before, direction);
  }
  return step;
}

/**
 * Minimises Σ log(1 + exp(∓(x·w + b))) + ‖w‖² / 2C, as scikit-learn's `LogisticRegression` does, by Newton's method
 * with a backtracking line search. `start`, such as the fit for a nearby C, only saves time.
 */
export function fitLogisticRegression(problem: Problem & { start?: Weights }): Weights {
  const { x, start } = problem;
  const weights = start?.slice() ?? new Float64Array(x.width + 1);
  const margins = decisionFunction(x, weights);
  for (let i = 0; i < MAX_NEWTON_STEPS; i++) {
    const probabilities = margins.map(sigmoid);
    const gradient = gradientAt(problem, weights, probabilities);
    const step = newtonStep(problem, probabilities, gradient);
    const marginStep = decisionFunction(x, step);
    const promised = -dot(gradient, step);
    const current = objective(problem, weights, margins);
    const after = (size: number) =>
      objective(problem, addScaled(weights.slice(), size, step), addScaled(margins.slice(), size, marginStep));
    let size = 1;
    for (let halvings = 0; halvings < MAX_HALVINGS && after(size) > current - 0.01 * size * promised; halvings++) {
      size /= 2;
    }
    addScaled(weights, size, step);
    addScaled(margins, size, marginStep);
    if (promised <= TOLERANCE * current) break;
  }
  return weights;
}

export const FIT = { module: import.meta.url, run: fitLogisticRegression };
