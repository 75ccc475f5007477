// The halves of architectures.engine.test.js that need tensors.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { newAdapters } from "../../dist/model/adapters.js";
import { ARCHITECTURES, parseEncoderConfig } from "../../dist/model/architectures/architectures.js";
import { ATTENTION } from "../../dist/model/attention.js";
import { Encoder } from "../../dist/model/encoder.js";
import { addAdapters, readAdapterConfig } from "../../dist/model/peft-folder.js";
import { readWeights } from "../../dist/model/weights.js";
import { bridge } from "../../dist/torch/bridge.js";
import { openDevice } from "../../dist/torch/open-device.js";
import { call, scoped, takeGrads } from "../../dist/torch/tensor.js";
import { Upload } from "../../dist/torch/upload.js";
import { checkDevice } from "../../dist/train/check-device.js";
import { learningRate } from "../../dist/train/fine-tune.js";
import { Optimizer } from "../../dist/train/optimizer.js";
import { CROSS_ENTROPY } from "../../dist/train/strategies.js";
import { trainStep } from "../../dist/train/train-step.js";
import { DEVICE } from "../harness/device.js";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/architectures/${name}`, import.meta.url));
const readFixture = (name) => JSON.parse(readFileSync(fixture(name), "utf8"));
const reference = readFixture("expected.json");
const segments = reference.rows.map((ids, row) => ({ row, ids: Int32Array.from(ids) }));

async function load(name, { adapter, lora, dropout, threads = 1, ...options }) {
  bridge().setThreads(threads);
  const json = readFixture(`${name}/config.json`);
  for (const key of Object.keys(json)) if (dropout && key.includes("dropout")) json[key] = dropout;
  const config = parseEncoderConfig(name, json);
  const weights = await readWeights(fixture(`${name}/model.safetensors`), config);
  let adapters = lora && newAdapters(ARCHITECTURES[config.family].parameters(config), lora);
  if (adapter) {
    const saved = await readAdapterConfig(fixture(`${name}/${adapter}`));
    const file = fixture(`${name}/${adapter}/adapter_model.safetensors`);
    adapters = await addAdapters(weights, { ...saved, weights: file }, config);
  }
  return new Encoder(config, weights, { device: openDevice(DEVICE), precision: "fp32", adapters, ...options });
}

/** Logits before and after the reference's six steps, their losses, and the tensors that were left alive. */
export async function trace(name, { microBatchTokens = 1000, oneRow, saveTo, ...options }) {
  const alive = bridge().liveTensors();
  const encoder = await load(name, options);
  const optimizer = new Optimizer(encoder, 256);
  const learner = { encoder, optimizer, labels: reference.labels, loss: CROSS_ENTROPY, microBatchTokens };
  const before = [...encoder.score(segments)];
  bridge().manualSeed(1);
  const losses = reference.batches.map((rows, step) => {
    const batch = (oneRow ? [0] : rows).map((row) => [[segments[row]]]);
    return scoped(
      () => trainStep(learner, batch, learningRate(step, reference.batches.length, reference)).toFloats()[0],
    );
  });
  const after = [...encoder.score(segments)];
  if (saveTo) await Promise.all([encoder.save(`${saveTo}/whole`), encoder.saveAdapters(`${saveTo}/adapters`)]);
  const trained = [...encoder.trainable.keys()];
  const state = [...optimizer.state.keys()];
  optimizer.release();
  encoder.release();
  return { before, losses, after, trained, state, leaked: bridge().liveTensors() - alive };
}

export async function logits(name, options) {
  const encoder = await load(name, { ...options, scoringOnly: true });
  return [...encoder.score(segments)];
}

export async function logitsOfFile(name, path) {
  const config = parseEncoderConfig(name, readFixture(`${name}/config.json`));
  const options = { device: openDevice(DEVICE), precision: "fp32" };
  return [...new Encoder(config, await readWeights(path, config), options).score(segments)];
}

/**
 * With dropout on: how much a small step of the first block's weights along their gradient raises the loss, over
 * what the gradient predicts. Backward must use forward's masks for this to be 1.
 */
export async function slopeRatio(name, stack) {
  const encoder = await load(name, { dropout: 0.3 });
  const { values, working } = encoder.parameters.stacks.get(stack);
  const evaluate = () => {
    bridge().manualSeed(5);
    const upload = new Upload();
    const pass = encoder.prepare(segments, upload, true);
    upload.send(encoder.device);
    const losses = [];
    encoder.learn(pass, (logits) => losses[losses.push(call("sum", [call("sin", [logits])])) - 1], 1e6);
    return { loss: losses[0].toFloats()[0], gradient: takeGrads([working])[0] };
  };
  const { gradient } = evaluate();
  const norm = Math.hypot(...gradient.toFloats());
  const lossAfter = (distance) => {
    call("add_.Tensor", [values, gradient], { alpha: distance / norm });
    return evaluate().loss;
  };
  return (lossAfter(2e-3) - lossAfter(-4e-3)) / (4e-3 * norm);
}

/** The device check of a CPU that trains in this precision, whose padded attention gets `fault` in every layer. */
export function check(precision, fault = {}) {
  const { padded } = ATTENTION;
  ATTENTION.padded = (...batch) => {
    const attend = padded(...batch);
    return (qkv, layer) => {
      const { bias } = layer;
      const kept = bias && "bias" in fault ? { bias: call("mul.Scalar", [bias, 0]) } : {};
      return attend(qkv, { ...layer, ...fault, ...kept });
    };
  };
  try {
    return checkDevice({ ...openDevice("cpu"), precision });
  } finally {
    ATTENTION.padded = padded;
  }
}
