import type { Encoder } from "../model/encoder.js";
import type { Segment } from "../model/packed-batch.js";
import { Random } from "../support/random.js";
import { scoped } from "../torch/tensor.js";
import { headSegment, type Inputs, inputLength, rowCount } from "./inputs.js";
import { Optimizer } from "./optimizer.js";
import { trainStep } from "./train-step.js";

export interface PaceProbe {
  train: Inputs;
  batchSize: number;
  microBatchTokens: number;
}

/** Seconds. A step takes `perStep` + `perTrainedToken` · its tokens. */
export interface Pace {
  perRun: number;
  perStep: number;
  perTrainedToken: number;
  perScoredToken: number;
}

const MIN_TRIALS = 3;
const MIN_MS = 1500;

/** Times a few real steps. `startedAt` is when the encoder began to load. */
export function measurePace(encoder: Encoder, probe: PaceProbe, startedAt: number): Pace {
  const { train, batchSize, microBatchTokens } = probe;
  const optimizer = new Optimizer(encoder.parameters, encoder.device, encoder.precision === "fp16");
  const perRun = (performance.now() - startedAt) / 1000;
  const labels = new Uint8Array(rowCount(train)).map((_, row) => row % 2);
  const treatment = { classWeights: [1, 1] as [number, number], gamma: 0 };
  const step = (batch: Segment[]) =>
    scoped(() => trainStep({ encoder, optimizer, labels, treatment, microBatchTokens }, batch, 1e-5).toFloats());

  const typical = typicalBatches(train);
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

/** Batches with one row from each quantile of length, so that a few stand for all. */
function typicalBatches(inputs: Inputs): (size: number) => Segment[] {
  const byLength = [...Array(rowCount(inputs)).keys()].sort((a, b) => inputLength(inputs, a) - inputLength(inputs, b));
  const random = new Random("pace");
  return (size) =>
    Array.from({ length: size }, (_, quantile) =>
      headSegment(inputs, byLength[Math.floor(((quantile + random.float()) * byLength.length) / size)]),
    );
}

/** The mean time and size of a batch, after one that warms up. */
function time(draw: () => Segment[], work: (batch: Segment[]) => unknown): { seconds: number; tokens: number } {
  work(draw());
  const start = performance.now();
  let [trials, tokens] = [0, 0];
  for (; trials < MIN_TRIALS || performance.now() - start < MIN_MS; trials++) {
    const batch = draw();
    work(batch);
    for (const { ids } of batch) tokens += ids.length;
  }
  return { seconds: (performance.now() - start) / 1000 / trials, tokens: tokens / trials };
}
