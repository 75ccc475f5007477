// The halves of line-objective.engine.test.js that need tensors.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { readEncoderConfig } from "../../dist/model/architectures/architectures.js";
import { Encoder } from "../../dist/model/encoder.js";
import { readWeights } from "../../dist/model/weights.js";
import { margins } from "../../dist/records/logits.js";
import { bridge } from "../../dist/torch/bridge.js";
import { openDevice } from "../../dist/torch/open-device.js";
import { scoped, takeGrads } from "../../dist/torch/tensor.js";
import { fineTune } from "../../dist/train/fine-tune.js";
import { allWindows } from "../../dist/train/inputs.js";
import { Optimizer } from "../../dist/train/optimizer.js";
import { scoreRows } from "../../dist/train/score-inputs.js";
import { CROSS_ENTROPY } from "../../dist/train/strategies.js";
import { trainStep } from "../../dist/train/train-step.js";
import { DEVICE } from "../harness/device.js";
import { inputsOf } from "../harness/token-inputs.js";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));
const reference = JSON.parse(readFileSync(fixture("line-objective/expected.json"), "utf8"));
const withLines = (texts, lines) => ({ ...inputsOf(texts, reference.way), lines: Int32Array.from(lines.flat()) });
const { truth } = reference;
const labels = Uint8Array.from(reference.labels);
const inputs = { ...withLines(reference.texts, reference.lines), labels, truth };
const pairsOf = (rows, of = inputs) =>
  rows.flatMap((row, at) => (at % 2 ? [] : [[allWindows(of, row), allWindows(of, rows[at + 1])]]));

async function load(name, { scorer = reference.scorer, dropout = 0, precision = "fp32", attention } = {}) {
  const folder = fixture(`architectures/${name}`);
  const config = { ...(await readEncoderConfig(folder)), hiddenDropout: dropout, scoresLines: true };
  const weights = await readWeights(`${folder}/model.safetensors`, config);
  weights.set("line_scorer.weight", { shape: [1, 16], read: () => Float32Array.from(scorer.weight[0]) });
  weights.set("line_scorer.bias", { shape: [1], read: () => Float32Array.from(scorer.bias) });
  return new Encoder(config, weights, { device: openDevice(DEVICE), precision, attention });
}

const step = (learner, batch) =>
  scoped(() => trainStep({ labels, truth, loss: CROSS_ENTROPY, ...learner }, batch, reference.lr).toFloats()[0]);

/** Of the first batch, before any clipping. */
export async function gradients(name, names, microBatchTokens) {
  const encoder = await load(name);
  step(
    { encoder, optimizer: { scaled: (loss) => loss, gather() {}, step() {} }, microBatchTokens },
    pairsOf(reference.batches[0]),
  );
  return takeGrads(names.map((key) => encoder.parameters.stacks.get(key).working)).flatMap((grad) => [
    ...grad.toFloats(),
  ]);
}

export async function trace(name, { microBatchTokens, ...options }) {
  const alive = bridge().liveTensors();
  const encoder = await load(name, options);
  const optimizer = new Optimizer(encoder, 256);
  const losses = reference.batches.map((rows) => step({ encoder, optimizer, microBatchTokens }, pairsOf(rows)));
  const { logits, lines } = await scoreRows(encoder, inputs, microBatchTokens);
  optimizer.release();
  encoder.release();
  return { losses, margins: [...margins(logits)], rankings: lines, leaked: bridge().liveTensors() - alive };
}

/** With a scorer that gives every token `score`: the margins of a pair with these lines, and its loss without truth. */
export async function underEqualScores(score, lines) {
  const encoder = await load("roberta", { scorer: { weight: [Array(16).fill(0)], bias: [score] } });
  const pair = withLines(
    lines.map((ofRow) => ofRow.map((line) => 3 + (line % 37))),
    lines,
  );
  const { logits } = await scoreRows(encoder, pair, 1000);
  const learner = { encoder, optimizer: new Optimizer(encoder), truth: [], microBatchTokens: 1000 };
  return { margins: [...margins(logits)], loss: step(learner, pairsOf([0, 1], pair)) };
}

/** Six steps with dropout on sampled windows. The state is saved at `path` after each, and the first run stops at `stopAt`. */
export async function resumed(path, stopAt) {
  const settings = {
    objective: "lines",
    strategy: "baseline",
    trainWindows: 2,
    batchSize: 4,
    epochs: 3,
    lr: 2e-3,
    warmupSteps: 0,
    seed: 1,
  };
  const recipe = { settings, train: inputs, valid: inputs, microBatchTokens: 1000, state: { path, everySeconds: 0 } };
  const notes = [];
  const train = async (last) => {
    const encoder = await load("roberta", { dropout: 0.2 });
    const { losses } = await fineTune(encoder, recipe, ({ done, message }) => {
      if (message) notes.push(message);
      if (last && done > last) throw new Error("stopped");
    });
    const { logits, lines } = await scoreRows(encoder, inputs, 1000);
    return { losses, logits: [...logits], lines };
  };
  if (stopAt) await train(stopAt).catch(({ message }) => notes.push(message));
  return { ...(await train()), notes };
}
