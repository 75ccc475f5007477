import { mean } from "../metrics/statistics.js";
import type { Encoder } from "../model/encoder.js";
import { type Segment, tokensIn } from "../model/packed-batch.js";
import { Random } from "../support/random.js";
import { scoped } from "../torch/tensor.js";
import { type Inputs, rowCount, tokenCount, trainingWindows } from "./inputs.js";
import { Optimizer } from "./optimizer.js";
import { CROSS_ENTROPY } from "./strategies.js";
import { trainStep } from "./train-step.js";

export interface PaceProbe {
  train: Inputs;
  batchSize: number;
  trainWindows: number;
  microBatchTokens: number;
}

/** All are in seconds. A training step takes `perStep` + `perTrainedToken` · its tokens. */
export interface Pace {
  perRun: number;
  perStep: number;
  perTrainedToken: number;
  perScoredToken: number;
}

const MIN_TRIALS = 5;
const MIN_MS = 2500;

/** Times a few real steps. `startedAt` is when the encoder began to load. */
export function measurePace(encoder: Encoder, probe: PaceProbe, startedAt: number): Pace {
  const { train, batchSize, microBatchTokens } = probe;
  const optimizer = new Optimizer(encoder);
  const perRun = (performance.now() - startedAt) / 1000;
  const labels = new Uint8Array(rowCount(train)).map((_, row) => row % 2);
  const learner = { encoder, optimizer, labels, loss: CROSS_ENTROPY, microBatchTokens };
  const step = (batch: Segment[]) => {
    const examples = batch.map((segment) => [[segment]]);
    return scoped(() => trainStep(learner, examples, 1e-5).toFloats());
  };

  const typical = typicalBatches(probe);
  const full = time(() => typical(batchSize), step);
  const empty = time(() => typical(batchSize).map(({ row, ids }) => ({ row, ids: ids.subarray(0, 2) })), step);
  optimizer.release();
  const scoring = time(
    () => typical(Math.ceil((microBatchTokens * batchSize) / full.tokens)),
    (batch) => encoder.score(batch),
  );
  const perStep = Math.min(empty.seconds, full.seconds);
  const perTrainedToken = (full.seconds - perStep) / full.tokens;
  return { perRun, perStep, perTrainedToken, perScoredToken: scoring.seconds / scoring.tokens };
}

/** Draws batches with one row from each quantile of length, so that a few batches are representative. */
function typicalBatches({ train, trainWindows }: PaceProbe): (size: number) => Segment[] {
  const byLength = [...Array(rowCount(train)).keys()].sort((a, b) => tokenCount(train, a) - tokenCount(train, b));
  const random = new Random("pace");
  return (size) =>
    Array.from({ length: size }, (_, quantile) => {
      const row = byLength[Math.floor(((quantile + random.float()) * byLength.length) / size)];
      return trainingWindows(train, row, trainWindows, random.float());
    }).flat();
}

/** The mean time and size of a batch, over the later half of the trials: the first are slow while the heap grows. */
function time(draw: () => Segment[], work: (batch: Segment[]) => unknown): { seconds: number; tokens: number } {
  const trials: { seconds: number; tokens: number }[] = [];
  const start = performance.now();
  while (trials.length < MIN_TRIALS || performance.now() - start < MIN_MS) {
    const batch = draw();
    const began = performance.now();
    work(batch);
    const seconds = (performance.now() - began) / 1000;
    trials.push({ seconds, tokens: tokensIn(batch) });
  }
  const settled = trials.slice(trials.length >> 1);
  return { seconds: mean(settled.map(({ seconds }) => seconds)), tokens: mean(settled.map(({ tokens }) => tokens)) };
}
