import { exp, logSoftmax, mul, sum } from "../torch/ops.js";
import { call, type Tensor, tensor } from "../torch/tensor.js";
import type { Treatment } from "./strategies.js";

/**
 * These rows' share of their batch's loss: Σ w_y · (1 − p_y)^γ · (−log p_y) / batchWeight,
 * where batchWeight is Σ w_y over the whole batch, however it is split.
 */
export function lossShare(
  logits: Tensor, // [rows, 2]
  labels: readonly number[],
  batchWeight: number,
  { classWeights, gamma }: Pick<Treatment, "classWeights" | "gamma">,
  device: string,
): Tensor {
  const factors = new Float32Array(2 * labels.length);
  for (const [row, label] of labels.entries()) factors[2 * row + label] = -classWeights[label] / batchWeight;
  const logP = logSoftmax(logits);
  const terms = mul(logP, tensor(factors, device, [labels.length, 2]));
  if (gamma === 0) return sum(terms);
  // With two classes, log(1 − p_y) is the other class's log-probability.
  return sum(mul(terms, exp(mul(call("flip", [logP, [1]]), gamma))));
}
