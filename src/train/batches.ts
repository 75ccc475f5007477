import type { Segment } from "../model/packed-batch.js";
import type { EncoderSettings } from "../records/run-settings.js";
import { Random } from "../support/random.js";
import { sampleWindows } from "../text/windows.js";
import { type Inputs, segmentAt, windowsIn } from "./inputs.js";
import { epochBatches } from "./schedule.js";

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
