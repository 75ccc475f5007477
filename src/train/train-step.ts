import type { Encoder } from "../model/encoder.js";
import { splitByTokens, tokensIn } from "../model/packed-batch.js";
import * as ops from "../torch/ops.js";
import { backward, call, scoped, type Tensor, tensor } from "../torch/tensor.js";
import type { Example } from "./inputs.js";
import type { Optimizer } from "./optimizer.js";
import type { LossOptions } from "./strategies.js";

interface Learner {
  encoder: Encoder;
  optimizer: Optimizer;
  labels: Uint8Array;
  loss: LossOptions;
  /** A batch with more tokens is split between examples, and its gradients are added up. */
  microBatchTokens: number;
}

/** One optimizer step, on single rows or on pairs. Returns the batch's loss, still on the device. */
export function trainStep(learner: Learner, batch: readonly Example[], lr: number): Tensor {
  const { encoder, optimizer, labels, loss, microBatchTokens } = learner;
  const { device } = encoder;
  const labelsOf = (examples: readonly Example[]) => examples.flat().map(([{ row }]) => labels[row]);
  const batchWeight = labelsOf(batch).reduce((total, label) => total + loss.classWeights[label], 0);
  const pairwise = batch[0].length === 2;
  return scoped(() => {
    const shares = splitByTokens(batch, (example) => tokensIn(example.flat()), microBatchTokens).map((examples) =>
      scoped(() => {
        const counts = examples.flat().map((windows) => windows.length);
        const logits = poolWindows(encoder.forward(examples.flat(2), true), counts, device); // [rows, 2]
        const targets = labelsOf(examples);
        const classifying = lossShare(logits, targets, batchWeight, loss, device);
        const share = pairwise
          ? ops.add(classifying, rankingShare(logits, targets, batch.length, device))
          : classifying;
        backward(optimizer.scaled(share));
        return ops.detach(share);
      }),
    );
    encoder.forgetWorkingCopies();
    optimizer.step(lr);
    return ops.sum(ops.stack(shares));
  });
}

/** `poolScores` with a gradient: [windows, 2] → [rows, 2], where row r has the next `counts[r]` windows. */
function poolWindows(logits: Tensor, counts: readonly number[], device: string): Tensor {
  const most = counts.reduce((a, b) => Math.max(a, b));
  if (most === 1) return logits;
  const windowOfSlot = new Int32Array(counts.length * most);
  const logWeights = new Float32Array(windowOfSlot.length).fill(Number.NEGATIVE_INFINITY);
  let window = 0;
  for (const [row, count] of counts.entries()) {
    for (let slot = row * most; slot < row * most + count; slot++) {
      windowOfSlot[slot] = window++;
      logWeights[slot] = -Math.log(count);
    }
  }
  const slots = ops.add(ops.takeRows(ops.margin(logits), tensor(windowOfSlot, device)), tensor(logWeights, device));
  const pooled = ops.logSumExp(ops.reshape(slots, [counts.length, most])); // [rows]
  return ops.transpose(ops.stack([ops.zerosLike(pooled), pooled]), 0, 1);
}

/**
 * These rows' share of their batch's loss: Σ w_y · (1 − p_y)^γ · ℓ / batchWeight, where batchWeight is Σ w_y over the
 * whole batch, however it is split. ℓ is (1 − p_y^q) / q, whose limit at q = 0 is −log p_y.
 */
function lossShare(
  logits: Tensor, // [rows, 2]
  labels: readonly number[],
  batchWeight: number,
  { classWeights, gamma, q }: LossOptions,
  device: string,
): Tensor {
  const factors = new Float32Array(2 * labels.length);
  for (const [row, label] of labels.entries()) factors[2 * row + label] = -classWeights[label] / batchWeight;
  const logP = ops.logSoftmax(logits);
  const terms = ops.mul(
    q === 0 ? logP : ops.div(ops.expm1(ops.mul(logP, q)), q),
    tensor(factors, device, [labels.length, 2]),
  );
  if (gamma === 0) return ops.sum(terms);
  // With two classes, log(1 − p_y) is the other class's log-probability.
  return ops.sum(ops.mul(terms, ops.exp(ops.mul(call("flip", [logP, [1]]), gamma))));
}

/** These pairs' share of their batch's ranking loss: Σ log(1 + exp(m_fixed − m_vulnerable)) / batchPairs. */
function rankingShare(
  logits: Tensor, // [2 · pairs, 2], with either half of a pair first
  labels: readonly number[],
  batchPairs: number,
  device: string,
): Tensor {
  const signs = Float32Array.from({ length: labels.length / 2 }, (_, pair) => (labels[2 * pair] === 1 ? 1 : -1));
  const secondOverFirst = ops.margin(ops.reshape(ops.margin(logits), [-1, 2])); // [pairs]
  return ops.div(ops.sum(ops.softplus(ops.mul(secondOverFirst, tensor(signs, device)))), batchPairs);
}
