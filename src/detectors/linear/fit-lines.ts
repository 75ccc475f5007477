import { trueLines } from "../../data/changed-lines.js";
import type { Input } from "../../data/input.js";
import type { DataFile } from "../../data/row.js";
import { InputError } from "../../support/errors.js";
import type { OnProgress } from "../../support/progress.js";
import { Random } from "../../support/random.js";
import { type LineFeatures, lineFeatures, WIDTH } from "./line-features.js";

/** A line scores Σ weights / √(its features). A function's log-odds are bias + ln Σ exp(score) over its lines. */
export interface LineModel {
  weights: Float32Array;
  bias: number;
}

const EPOCHS = 6;
/** Adagrad's rate, and the sum of squares that each weight starts from, which keeps a rare feature's first step small. */
const RATE = 0.2;
const FIRST_SQUARES = 0.01;
/** The most benign functions in an epoch for each vulnerable one. Each epoch takes the next of them. */
const BENIGN_RATIO = 4;

export function lineScores({ lines, offsets, columns }: LineFeatures, weights: Float32Array): Float64Array {
  const scores = new Float64Array(lines.length);
  for (let line = 0; line < scores.length; line++) {
    let sum = 0;
    for (let at = offsets[line]; at < offsets[line + 1]; at++) sum += weights[columns[at]];
    scores[line] = sum / Math.sqrt(offsets[line + 1] - offsets[line]);
  }
  return scores;
}

/** ln Σ exp(score). No lines give 0, as one line with no known features does. */
export function logSumExp(scores: Float64Array): number {
  if (scores.length === 0) return 0;
  const top = scores.reduce((a, b) => Math.max(a, b));
  return top + Math.log(scores.reduce((sum, score) => sum + Math.exp(score - top), 0));
}

interface Example {
  features: LineFeatures;
  label: number;
  /** The places of its true lines among those with code. */
  truth: number[];
}

function exampleOf(row: Input, label: number, lines: readonly number[] = []): Example {
  const features = lineFeatures(row);
  return { features, label, truth: lines.map((line) => features.lines.indexOf(line)).filter((place) => place >= 0) };
}

/**
 * The gradient of the loss with respect to each line's score, and to the bias. The loss is the label's cross-entropy.
 * Where there are true lines, the pointing loss is added: −ln of their share of Σ exp(score).
 */
export function slopesOf(scores: Float64Array, bias: number, { label, truth }: Omit<Example, "features">) {
  const total = logSumExp(scores);
  const error = 1 / (1 + Math.exp(-bias - total)) - label;
  const byLine = scores.map((score) => (error + Number(truth.length > 0)) * Math.exp(score - total));
  const ofTruth = logSumExp(Float64Array.from(truth, (place) => scores[place]));
  for (const place of truth) byLine[place] -= Math.exp(scores[place] - ofTruth);
  return { byLine, byBias: error };
}

/** The function that takes one step of Adagrad on an example. */
function adagrad(model: LineModel): (example: Example) => void {
  const { weights } = model;
  const squares = new Float32Array(WIDTH).fill(FIRST_SQUARES);
  const gradient = new Float32Array(WIDTH);
  let biasSquares = FIRST_SQUARES;
  return (example) => {
    const { offsets, columns } = example.features;
    const { byLine, byBias } = slopesOf(lineScores(example.features, weights), model.bias, example);
    for (let line = 0; line < byLine.length; line++) {
      const slope = byLine[line] / Math.sqrt(offsets[line + 1] - offsets[line]);
      for (let at = offsets[line]; at < offsets[line + 1]; at++) gradient[columns[at]] += slope;
    }
    for (let at = 0; at < columns.length; at++) {
      const column = columns[at];
      if (gradient[column] === 0) continue;
      squares[column] += gradient[column] ** 2;
      weights[column] -= (RATE * gradient[column]) / Math.sqrt(squares[column]);
      gradient[column] = 0;
    }
    biasSquares += byBias ** 2;
    model.bias -= (RATE * byBias) / Math.sqrt(biasSquares);
  };
}

/** Fits the model, the same way each time. A full `train` file finds its true lines in `pairedView`. */
export function fitLineModel(train: DataFile, pairedView?: DataFile, onProgress?: OnProgress): LineModel {
  const truths = trueLines(train, pairedView);
  const vulnerable = train.rows.flatMap((row, at) => (row.label === 1 ? exampleOf(row, 1, truths[at]?.lines) : []));
  const random = new Random("lines");
  const benign = random.shuffle(train.rows.filter(({ label }) => label === 0));
  if (vulnerable.length === 0 || benign.length === 0) {
    throw new InputError("Cannot fit the line model: give it training rows of both labels, vulnerable and benign.");
  }
  if (vulnerable.every(({ truth }) => truth.length === 0)) {
    const message =
      `${train.path} has neither pairs nor flaw lines, so the line model learns from labels alone, and the lines that ` +
      "it names may be no better than random. Add a paired training file, or a `lines` column.";
    onProgress?.({ type: "warning", message });
  }
  const perEpoch = Math.min(benign.length, BENIGN_RATIO * vulnerable.length);
  // With all weights 0, a function's odds are its number of lines times exp(bias).
  const lineCount = vulnerable.reduce((sum, { features }) => sum + features.lines.length, 1);
  const bias = Math.log(vulnerable.length / perEpoch) - Math.log(lineCount / vulnerable.length);
  const model = { weights: new Float32Array(WIDTH), bias };
  const step = adagrad(model);
  const report = (done: number) =>
    onProgress?.({ type: "progress", task: "Fitting the line model", done, total: EPOCHS, unit: "epochs" });
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    report(epoch);
    for (const at of random.shuffle([...Array(perEpoch + vulnerable.length).keys()])) {
      step(at < perEpoch ? exampleOf(benign[(epoch * perEpoch + at) % benign.length], 0) : vulnerable[at - perEpoch]);
    }
  }
  report(EPOCHS);
  // This undoes the undersampling of benign rows, so that the odds match the training file's prevalence.
  return { ...model, bias: model.bias + Math.log(perEpoch / benign.length) };
}
