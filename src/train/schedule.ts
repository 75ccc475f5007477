import type { EncoderSettings } from "../records/run-settings.js";
import { Random } from "../support/random.js";

/** The rate of step t (from 0) of T: lr·t/W during W warm-up steps, then lr·(T − t)/(T − W). */
export function learningRate(
  step: number,
  steps: number,
  { lr, warmupSteps }: Pick<EncoderSettings, "lr" | "warmupSteps">,
) {
  return step < warmupSteps ? (lr * step) / warmupSteps : (lr * (steps - step)) / (steps - warmupSteps);
}

/** An epoch's batches, in an order that follows from (seed, epoch). The last may be short. */
export function epochBatches(rows: Int32Array, batchSize: number, seed: number, epoch: number): Int32Array[] {
  const order = new Random("order", seed, epoch).shuffle(rows.slice());
  return Array.from({ length: Math.ceil(rows.length / batchSize) }, (_, index) =>
    order.subarray(index * batchSize, (index + 1) * batchSize),
  );
}
