import { div, exp, expm1, logSoftmax, margin, mul, reshape, softplus, sum } from "../torch/ops.js";
import { call, type Tensor, tensor } from "../torch/tensor.js";
import type { LossShape } from "./strategies.js";

/**
 * These rows' share of their batch's loss: Σ w_y · (1 − p_y)^γ · ℓ / batchWeight, where batchWeight is Σ w_y over the
 * whole batch, however it is split. ℓ is (1 − p_y^q) / q, whose limit at q = 0 is −log p_y.
 */
export function lossShare(
  logits: Tensor, // [rows, 2]
  labels: readonly number[],
  batchWeight: number,
  { classWeights, gamma, q }: LossShape,
  device: string,
): Tensor {
  const factors = new Float32Array(2 * labels.length);
  for (const [row, label] of labels.entries()) factors[2 * row + label] = -classWeights[label] / batchWeight;
  const logP = logSoftmax(logits);
  const terms = mul(q === 0 ? logP : div(expm1(mul(logP, q)), q), tensor(factors, device, [labels.length, 2]));
  if (gamma === 0) return sum(terms);
  // With two classes, log(1 − p_y) is the other class's log-probability.
  return sum(mul(terms, exp(mul(call("flip", [logP, [1]]), gamma))));
}

/** These pairs' share of their batch's ranking loss: Σ log(1 + exp(m_fixed − m_vulnerable)) / batchPairs. */
export function rankingShare(
  logits: Tensor, // [2 · pairs, 2], with either half of a pair first
  labels: readonly number[],
  batchPairs: number,
  device: string,
): Tensor {
  const signs = Float32Array.from({ length: labels.length / 2 }, (_, pair) => (labels[2 * pair] === 1 ? 1 : -1));
  const secondOverFirst = margin(reshape(margin(logits), [-1, 2])); // [pairs]
  return div(sum(softplus(mul(secondOverFirst, tensor(signs, device)))), batchPairs);
}
