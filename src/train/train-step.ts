import type { Encoder } from "../model/encoder.js";
import { tokensIn } from "../model/packed-batch.js";
import * as ops from "../torch/ops.js";
import { call, scoped, type Tensor } from "../torch/tensor.js";
import { Upload } from "../torch/upload.js";
import type { Example, Truth } from "./inputs.js";
import type { Optimizer } from "./optimizer.js";
import { asLogits, type OnDevice, placesOf, poolOdds, poolTokens, readLines } from "./pooling.js";
import type { LossOptions } from "./strategies.js";

interface Learner {
  encoder: Encoder;
  optimizer: Optimizer;
  labels: Uint8Array;
  truth?: Truth;
  loss: LossOptions;
  /** A batch with more tokens is split into micro-batches. A single example with more recomputes its activations. */
  microBatchTokens: number;
}

/** One optimizer step, on single rows or on pairs. Returns the batch's loss, still on the device. */
export function trainStep(learner: Learner, batch: readonly Example[], lr: number): Tensor {
  const { encoder, optimizer, labels, loss, microBatchTokens } = learner;
  const labelsOf = (examples: readonly Example[]) => examples.flat().map(([{ row }]) => labels[row]);
  const batchWeight = labelsOf(batch).reduce((total, label) => total + loss.classWeights[label], 0);
  const readingOf = encoder.config.scoresLines ? readTokens : readWindows;
  const upload = new Upload();
  const microBatches = encoder.passesFor(batch, (example) => example.flat(), microBatchTokens);
  const parts = microBatches.map((examples) => ({
    pass: encoder.prepare(examples.flat(2), upload, true),
    read: readingOf(learner, examples, batch.length, upload),
    classifying: lossShare(labelsOf(examples), batchWeight, loss, upload),
  }));
  return scoped(() => {
    upload.send(encoder.device);
    const shares = parts.flatMap(({ pass, read, classifying }) =>
      scoped(() => {
        const detached: Tensor[] = [];
        const lossOf = (outputs: Tensor) => {
          const { logits, added } = read(outputs);
          const share = added ? ops.add(classifying(logits), added()) : classifying(logits);
          detached.push(ops.detach(share));
          return optimizer.scaled(share);
        };
        encoder.learn(pass, lossOf, microBatchTokens);
        optimizer.gather();
        return detached;
      }),
    );
    optimizer.step(lr);
    return shares.reduce(ops.add);
  });
}

/** Turns a model's outputs into its rows' logits, [rows, 2], and any extra loss that the objective adds. */
type Reading = (outputs: Tensor) => { logits: Tensor; added?: () => Tensor };

/** Reads a classifier's logits, [windows, 2]. A row's odds are the mean of its windows' odds. */
function readWindows({ labels }: Learner, examples: readonly Example[], batchSize: number, upload: Upload): Reading {
  const rows = examples.flat();
  const pool = rows.some((windows) => windows.length > 1) && poolOdds(placesOf(rows), "mean", upload);
  const targets = rows.map(([{ row }]) => labels[row]);
  const ranking = examples[0].length === 2 ? rankingShare(targets, batchSize, upload) : undefined;
  return (outputs) => {
    const logits = pool ? asLogits(pool(ops.margin(outputs))) : outputs;
    return { logits, added: ranking && (() => ranking(logits)) };
  };
}

/**
 * Reads a line scorer's scores, [tokens, 1]. A row's odds are the mean of its lines' odds. The pointing loss is Σ
 * −log(Σ_true exp(s) / Σ exp(s)) / batchPairs, over the lines read of both halves. A pair adds 0 if none of its true
 * lines was read.
 */
function readTokens({ truth }: Learner, examples: readonly Example[], batchPairs: number, upload: Upload): Reading {
  let start = 0;
  const ofRow = examples.flat().map((windows) => {
    const lines = readLines(windows, start);
    start += tokensIn(windows);
    const wanted = new Set(truth?.[windows[0].row]);
    return lines.map((line) => ({ ...line, isTrue: wanted.has(line.line) }));
  });
  const [lines, places] = [ofRow.flat(), placesOf(ofRow)];
  const isTrue = (place: number) => lines[place].isTrue;
  const pointed = placesOf(examples)
    .map((halves) => halves.flatMap((half) => places[half]))
    .filter((ofPair) => ofPair.some(isTrue));
  const [toLines, toRows] = [poolTokens(lines, upload), poolOdds(places, "mean", upload)];
  if (pointed.length === 0) return (outputs) => ({ logits: asLogits(toRows(toLines(outputs))) });
  const truePlaces = pointed.map((ofPair) => ofPair.filter(isTrue));
  const [overAll, overTrue] = [poolOdds(pointed, "sum", upload), poolOdds(truePlaces, "sum", upload)];
  return (outputs) => {
    const scores = toLines(outputs); // [lines]
    const added = () => ops.div(ops.sum(ops.sub(overAll(scores), overTrue(scores))), batchPairs);
    return { logits: asLogits(toRows(scores)), added };
  };
}

/**
 * These rows' share of their batch's loss: Σ w_y · (1 − p_y)^γ · ℓ / batchWeight, where batchWeight is Σ w_y over the
 * whole batch, however it is split. ℓ is (1 − p_y^q) / q, whose limit at q = 0 is −log p_y.
 */
function lossShare(
  labels: readonly number[],
  batchWeight: number,
  { classWeights, gamma, q }: LossOptions,
  upload: Upload,
): OnDevice {
  const factors = new Float32Array(2 * labels.length);
  for (const [row, label] of labels.entries()) factors[2 * row + label] = -classWeights[label] / batchWeight;
  const weights = upload.add(factors, [labels.length, 2]);
  return (logits) => {
    const logP = ops.logSoftmax(logits);
    const terms = ops.mul(q === 0 ? logP : ops.div(ops.expm1(ops.mul(logP, q)), q), weights());
    if (gamma === 0) return ops.sum(terms);
    // With two classes, log(1 − p_y) is the other class's log-probability.
    return ops.sum(ops.mul(terms, ops.exp(ops.mul(call("flip", [logP, [1]]), gamma))));
  };
}

/** These pairs' share of their batch's ranking loss: Σ log(1 + exp(m_fixed − m_vulnerable)) / batchPairs. */
function rankingShare(labels: readonly number[], batchPairs: number, upload: Upload): OnDevice {
  // Either half of a pair may come first.
  const signs = upload.add(
    Float32Array.from({ length: labels.length / 2 }, (_, pair) => (labels[2 * pair] === 1 ? 1 : -1)),
  );
  return (logits) => {
    const secondOverFirst = ops.margin(ops.reshape(ops.margin(logits), [-1, 2])); // [pairs]
    return ops.div(ops.sum(ops.softplus(ops.mul(secondOverFirst, signs()))), batchPairs);
  };
}
