// One turn of ours, in a process set up as a worker is. The argument is the file that describes the work.
import { readFileSync } from "node:fs";
import { readEncoderConfig } from "../../dist/model/architectures/architectures.js";
import { Encoder } from "../../dist/model/encoder.js";
import { readWeights } from "../../dist/model/weights.js";
import { bridge } from "../../dist/torch/bridge.js";
import { openDevice } from "../../dist/torch/open-device.js";
import * as ops from "../../dist/torch/ops.js";
import { scoped } from "../../dist/torch/tensor.js";
import { Optimizer } from "../../dist/train/optimizer.js";
import { scoreInputs } from "../../dist/train/score-inputs.js";
import { CROSS_ENTROPY } from "../../dist/train/strategies.js";
import { trainStep } from "../../dist/train/train-step.js";
import { peakGigabytes, timed } from "../harness.js";
import { gpuGigabytes } from "./gpu-memory.js";

const work = JSON.parse(readFileSync(process.argv[2], "utf8"));
bridge().setThreads(work.threads);
const device = openDevice(work.device);
const config = await readEncoderConfig(work.folder);
const weights = await readWeights(work.weights, config);
const encoder = new Encoder(config, weights, { device, precision: work.precision, seed: 1 });
const optimizer = new Optimizer(encoder);
const learner = {
  encoder,
  optimizer,
  labels: work.labels,
  loss: CROSS_ENTROPY,
  microBatchTokens: work.microBatchTokens,
};

function train(batches) {
  const examples = (rows) => rows.map((row) => [[{ row, ids: Int32Array.from(work.rows[row]) }]]);
  scoped(() =>
    batches
      .map((rows) => trainStep(learner, examples(rows), 2e-5))
      .at(-1)
      .toFloats(),
  );
}

function score() {
  const texts = work.rows.map((ids) => ids.slice(1, -1));
  const offsets = new Uint32Array(texts.length + 1);
  for (const [row, text] of texts.entries()) offsets[row + 1] = offsets[row] + text.length;
  const way = { reading: "head", opening: [work.rows[0][0]], sepId: work.rows[0].at(-1) };
  const inputs = { tokens: { ids: Int32Array.from(texts.flat()), offsets }, maxLength: work.maxLength, ...way };
  return scoreInputs(encoder, inputs, work.microBatchTokens);
}

/** The best rate, in FLOP/s, of the encoder's largest product on its own. */
function matrixRate() {
  const [rows, { hiddenSize, intermediateSize }] = [work.microBatchTokens, config];
  const filled = (...shape) => ops.cast(ops.full(shape, 0.37, device.name), work.precision);
  const [x, weight, bias] = [filled(rows, hiddenSize), filled(intermediateSize, hiddenSize), filled(intermediateSize)];
  const repeats = device.name === "cpu" ? 4 : 200;
  const trial = () => {
    const start = performance.now();
    for (let i = 1; i < repeats; i++) scoped(() => void ops.linear(x, weight, bias));
    scoped(() => ops.select(ops.linear(x, weight, bias), 0, 0).toFloats());
    return (2000 * repeats * rows * hiddenSize * intermediateSize) / (performance.now() - start);
  };
  return Math.max(trial(), trial(), trial());
}

// Everyone warms up on the largest batch, so that no heap has to grow while the clock runs.
train(work.grouped.slice(0, 1));
const trainSeconds = (await timed(() => train(work.shuffled))).seconds;
const gigabytes = device.name === "cpu" ? peakGigabytes() : gpuGigabytes(process.pid);
const scoreSeconds = work.score ? (await timed(score)).seconds : null;
console.log(JSON.stringify({ trainSeconds, scoreSeconds, gigabytes, matrixRate: matrixRate() }));
