import { add, logSumExp, margin, reshape, stack, takeRows, transpose, zerosLike } from "../torch/ops.js";
import { type Tensor, tensor } from "../torch/tensor.js";

/*
 * A row's odds are the mean of its windows' odds: its logits are (0, log mean exp(z₁ − z₀)). One suspicious window
 * dominates, as under a maximum, but each has a gradient, a sample of windows estimates the odds without bias, and the
 * number of windows alone moves no score.
 */

/** For scoring: the logits of one row, from those of each of its windows. */
export function poolScores(windows: readonly ArrayLike<number>[]): ArrayLike<number> {
  if (windows.length === 1) return windows[0];
  const margins = windows.map((logits) => logits[1] - logits[0]);
  const top = margins.reduce((a, b) => Math.max(a, b));
  const odds = margins.reduce((total, value) => total + Math.exp(value - top), 0);
  return [0, top + Math.log(odds / margins.length)];
}

/** For training: [windows, 2] → [rows, 2], where row r has the next `counts[r]` windows. */
export function poolWindows(logits: Tensor, counts: readonly number[], device: string): Tensor {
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
  const slots = add(takeRows(margin(logits), tensor(windowOfSlot, device)), tensor(logWeights, device));
  const pooled = logSumExp(reshape(slots, [counts.length, most])); // [rows]
  return transpose(stack([zerosLike(pooled), pooled]), 0, 1);
}
