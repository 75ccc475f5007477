import type { Segment } from "../model/packed-batch.js";
import type { EncoderSettings } from "../records/run-settings.js";
import { Random } from "../support/random.js";
import { sampleWindows } from "../tokenizer/windows.js";
import { type Inputs, segmentAt, windowsIn } from "./inputs.js";

/** What one term of the loss needs, as [rows][windows]: one row, or the two halves of a pair. */
export type Example = Segment[][];

export type Batching = Pick<EncoderSettings, "objective" | "batchSize" | "trainWindows" | "seed">;

/**
 * An epoch's batches of `batchSize` rows. The pairwise objective needs the rows of a whole paired file.
 * A row's windows follow from its length and a random phase, which a pair's halves share.
 */
export function* batchesOf(inputs: Inputs, rows: Int32Array, batching: Batching, epoch: number): Generator<Example[]> {
  const { objective, batchSize, trainWindows, seed } = batching;
  const together = objective === "pairwise" ? [0, 1] : [0];
  const firstRows = rows.filter((row) => row % together.length === 0);
  const random = new Random("windows", seed, epoch);
  for (const batch of epochBatches(firstRows, batchSize / together.length, seed, epoch)) {
    yield Array.from(batch, (first) => {
      const phase = random.float();
      return together.map((half) => trainingWindows(inputs, first + half, trainWindows, phase));
    });
  }
}

export function trainingWindows(inputs: Inputs, row: number, most: number, phase: number): Segment[] {
  return sampleWindows(windowsIn(inputs, row), most, phase).map((window) => segmentAt(inputs, row, window));
}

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
