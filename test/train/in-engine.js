// The halves of the tests that need tensors. They run through `inEngine`.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { ARCHITECTURES, readEncoderConfig } from "../../dist/model/architectures/architectures.js";
import { Encoder } from "../../dist/model/encoder.js";
import { readWeights } from "../../dist/model/weights.js";
import { margins } from "../../dist/records/logits.js";
import { bridge } from "../../dist/torch/bridge.js";
import { openDevice } from "../../dist/torch/open-device.js";
import * as ops from "../../dist/torch/ops.js";
import { backward, call, leafOf, scoped, takeGrads } from "../../dist/torch/tensor.js";
import { learningRate } from "../../dist/train/fine-tune.js";
import { trainingWindows } from "../../dist/train/inputs.js";
import { Optimizer } from "../../dist/train/optimizer.js";
import { scoreRows } from "../../dist/train/score-inputs.js";
import { classCounts, resolveStrategy } from "../../dist/train/strategies.js";
import { trainStep } from "../../dist/train/train-step.js";
import { DEVICE } from "../harness/device.js";
import { inputsOf } from "../harness/token-inputs.js";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/encoder/${name}`, import.meta.url));
const reference = JSON.parse(readFileSync(fixture("expected.json"), "utf8"));
const segments = reference.rows.map((ids, row) => ({ row, ids: Int32Array.from(ids) }));
const labels = Uint8Array.from(reference.labels);

async function load(name, { precision = "fp32", attention, dropout = 0 } = {}) {
  const { file, head } = reference.checkpoints[name];
  const config = { ...(await readEncoderConfig(fixture(name))), hiddenDropout: dropout, attentionDropout: dropout };
  const weights = await readWeights(fixture(`${name}/${file}`), config);
  for (const [key, values] of Object.entries(head)) {
    const { shape } = ARCHITECTURES[config.family].parameters(config).get(key);
    weights.set(key, { shape, read: () => Float32Array.from(values) });
  }
  return new Encoder(config, weights, { device: openDevice(DEVICE), precision, attention });
}

async function learnerOf(name, strategy, options) {
  const encoder = await load(name, options);
  const optimizer = new Optimizer(encoder, options.firstScale);
  const loss = resolveStrategy(strategy, classCounts(labels));
  return { encoder, optimizer, labels, loss, microBatchTokens: options.microBatchTokens ?? 1000 };
}

export async function logits(name, options) {
  return [...(await load(name, options)).score(segments)];
}

export async function steps(name, strategy, options) {
  const learner = await learnerOf(name, strategy, options);
  const losses = reference.batches.map((rows, step) => {
    const batch = rows.map((row) => [[segments[row]]]);
    return trainStep(learner, batch, learningRate(step, reference.batches.length, reference)).toFloats()[0];
  });
  const state = (key) => learner.optimizer.state.get(key)?.toFloats()[0];
  return { losses, logits: [...learner.encoder.score(segments)], taken: state("steps"), scale: state("loss-scale") };
}

/** Steps on all the windows of whole rows, then each row's margin. */
export async function windowSteps({ texts, labels, batches, lr, steps: _, ...way }, strategy, objective, options) {
  const learner = { ...(await learnerOf("roberta-classifier", strategy, options)), labels };
  const inputs = inputsOf(texts, { ...way, reading: "windows" });
  const losses = batches.map((rows) => {
    const windows = rows.map((row) => trainingWindows(inputs, row, 99, 0));
    const pairs = windows.flatMap((first, at) => (at % 2 ? [] : [[first, windows[at + 1]]]));
    return trainStep(learner, objective === "pairwise" ? pairs : windows.map((row) => [row]), lr).toFloats()[0];
  });
  const { logits } = await scoreRows(learner.encoder, inputs, learner.microBatchTokens);
  return { losses, margins: [...margins(logits)] };
}

/** The tensors alive before a model is loaded, after each of some steps, and after its release. */
export async function liveTensors(options) {
  const counts = [bridge().liveTensors()];
  const learner = await learnerOf("roberta-classifier", "focal", options);
  for (let step = 0; step < 4; step++) {
    scoped(() => void trainStep(learner, [[segments.slice(step, 4), segments.slice(4)]], 1e-3));
    counts.push(bridge().liveTensors());
  }
  learner.encoder.score(segments);
  learner.optimizer.release();
  learner.encoder.release();
  return [...counts, bridge().liveTensors()];
}

export async function scoreTexts(texts, maxLength, batchTokens, reading = "head") {
  return [
    ...(await scoreRows(await load("roberta-classifier"), inputsOf(texts, { maxLength, reading }), batchTokens)).logits,
  ];
}

/** The most tokens that the encoder is given at once, in scoring and in training, for a row of this length. */
export async function largestForward(length, trainWindows) {
  const learner = await learnerOf("roberta-classifier", "baseline", { microBatchTokens: 500 });
  const text = Array.from({ length }, (_, at) => 3 + Math.floor((Math.sin(at * at) + 1) * 18));
  const inputs = inputsOf([text], { maxLength: 50, reading: "windows" });
  const prepare = learner.encoder.prepare.bind(learner.encoder);
  const largest = { scoring: 0, training: 0 };
  learner.encoder.prepare = (batch, upload, training) => {
    const mode = training ? "training" : "scoring";
    largest[mode] = Math.max(largest[mode], batch.flatMap(({ ids }) => [...ids]).length);
    return prepare(batch, upload, training);
  };
  trainStep(learner, [[trainingWindows(inputs, 0, trainWindows, 0)]], 1e-3);
  await scoreRows(learner.encoder, inputs, learner.microBatchTokens);
  return largest;
}

/** Two dropouts of ones in a row, and the gradient of the first. */
export function dropouts({ size, p, seed, threads = 1, dtype = "fp32" }) {
  bridge().setThreads(threads);
  bridge().manualSeed(seed);
  const x = leafOf(ops.cast(ops.full([size], 1, "cpu"), dtype));
  const [first, second] = [ops.dropout(x, p), ops.dropout(x, p)];
  backward([ops.sum(first)]);
  const [firstValues, secondValues, grad] = [first, second, ...takeGrads([x])].map((values) => [...values.toFloats()]);
  return { first: firstValues, second: secondValues, grad };
}

export function bridgeErrors() {
  const { released } = scoped(() => ({ released: ops.full([2], 1, "cpu") }));
  const x = ops.full([2, 3], 1, "cpu");
  const attempts = [
    () => ops.tanh(released),
    () => call("no_such_operator", []),
    () => call("sum", [x], { axis: 1 }),
    () => call("mm", [x, x]),
  ];
  return attempts.map((attempt) => {
    try {
      attempt();
      return null;
    } catch (error) {
      return error.message;
    }
  });
}
