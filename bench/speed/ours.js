// One turn of ours, in a process set up as a worker is. The argument is the file that describes the work.
import { readFileSync } from "node:fs";
import { newAdapters } from "../../dist/model/adapters.js";
import { ARCHITECTURES, readEncoderConfig } from "../../dist/model/architectures/architectures.js";
import { Encoder } from "../../dist/model/encoder.js";
import { readWeights } from "../../dist/model/weights.js";
import { bridge } from "../../dist/torch/bridge.js";
import { openDevice } from "../../dist/torch/open-device.js";
import { scoped } from "../../dist/torch/tensor.js";
import { Optimizer } from "../../dist/train/optimizer.js";
import { scoreRows } from "../../dist/train/score-inputs.js";
import { CROSS_ENTROPY } from "../../dist/train/strategies.js";
import { trainStep } from "../../dist/train/train-step.js";
import { peakGigabytes, timed } from "../harness.js";
import { gpuGigabytes } from "./gpu-memory.js";

const work = JSON.parse(readFileSync(process.argv[2], "utf8"));
bridge().setThreads(work.threads);
const device = { ...openDevice(work.device), flashAttention: work.flashAttention };
const config = await readEncoderConfig(work.folder);
const weights = work.weights ? await readWeights(work.weights, config) : new Map();
const adapters = work.lora ? newAdapters(ARCHITECTURES[config.family].parameters(config), work.lora) : undefined;
const before = process.memoryUsage.rss() / 1e9;
const encoder = new Encoder(config, weights, { device, precision: work.precision, seed: 1, adapters });
const loadingGigabytes = peakGigabytes() - before;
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
  const texts = work.rows;
  const offsets = new Uint32Array(texts.length + 1);
  for (const [row, text] of texts.entries()) offsets[row + 1] = offsets[row] + text.length;
  const way = { reading: "head", opening: [], closing: [] };
  const inputs = { tokens: { ids: Int32Array.from(texts.flat()), offsets }, maxLength: work.maxLength, ...way };
  return scoreRows(encoder, inputs, work.microBatchTokens).then(({ logits }) => logits);
}

// Everyone warms up on the largest batch, so that no heap has to grow while the clock runs.
if (work.grouped.length > 0) train(work.grouped.slice(0, 1));
const trainSeconds = work.shuffled.length > 0 ? (await timed(() => train(work.shuffled))).seconds : null;
const gigabytes = device.name === "cpu" ? peakGigabytes() : gpuGigabytes(process.pid);
const scoreSeconds = work.score ? (await timed(score)).seconds : null;
console.log(JSON.stringify({ trainSeconds, scoreSeconds, gigabytes, loadingGigabytes }));
