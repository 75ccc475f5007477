import { RunError } from "../support/errors.js";
import { stack } from "../torch/ops.js";
import { scoped, type Tensor } from "../torch/tensor.js";

/** Appends losses that are still on the device to `losses`, in one transfer, and fails on one that is not finite. */
export function drainLosses(pending: Tensor[], losses: number[]): void {
  if (pending.length === 0) return;
  const values = scoped(() => stack(pending).toFloats());
  for (const loss of pending.splice(0)) loss.release();
  for (const value of values) {
    if (!Number.isFinite(value)) {
      throw new RunError(
        `Training diverged: the loss of step ${losses.length + 1} is ${value}, which is not finite. ` +
          "Try a lower --lr, some --warmup-steps or --precision fp32.",
      );
    }
    losses.push(value);
  }
}
