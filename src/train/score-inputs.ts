import { createHash } from "node:crypto";
import { setImmediate as yieldToEvents } from "node:timers/promises";
import type { Encoder } from "../model/encoder.js";
import { type Segment, splitByTokens } from "../model/packed-batch.js";
import type { Logits } from "../records/logits.js";
import { RunError } from "../support/errors.js";
import { headSegment, type Inputs, rowCount } from "./inputs.js";

/** The logits of every row, in batches of similar length. `onRows` gets the share that is done, as rows. */
export async function scoreInputs(
  encoder: Encoder,
  inputs: Inputs,
  batchTokens: number,
  onRows?: (done: number) => void,
): Promise<Logits> {
  const { segments, firstAlike } = distinctSegments(inputs);
  segments.sort((a, b) => b.ids.length - a.ids.length);
  const tokensIn = (batch: Segment[]) => batch.reduce((total, { ids }) => total + ids.length, 0);
  const tokens = tokensIn(segments);
  const logits = new Float64Array(2 * firstAlike.length);
  let done = 0;
  try {
    for (const batch of splitByTokens(segments, batchTokens)) {
      const values = encoder.score(batch);
      if (!values.every(Number.isFinite)) {
        const advice = encoder.precision === "fp16" ? "try --precision bf16 or fp32" : "its weights have diverged";
        throw new RunError(`The model gave a logit that is not finite: ${advice}.`);
      }
      for (const [index, { row }] of batch.entries()) logits.set(values.subarray(2 * index, 2 * index + 2), 2 * row);
      done += tokensIn(batch);
      onRows?.((firstAlike.length * done) / tokens);
      await yieldToEvents();
    }
  } finally {
    encoder.forgetWorkingCopies();
  }
  for (const [row, first] of firstAlike.entries()) logits.copyWithin(2 * row, 2 * first, 2 * first + 2);
  return logits;
}

/**
 * Rows that the encoder reads alike are scored once. Rounding depends on a row's place in its batch, and would
 * otherwise rank the halves of a pair whose fix lies past the window, which must tie.
 */
function distinctSegments(inputs: Inputs): { segments: Segment[]; firstAlike: Int32Array } {
  const segments: Segment[] = [];
  const seen = new Map<string, number>();
  const firstAlike = new Int32Array(rowCount(inputs)).map((_, row) => {
    const segment = headSegment(inputs, row);
    const key = createHash("sha256").update(segment.ids).digest("base64");
    const first = seen.get(key);
    if (first !== undefined) return first;
    seen.set(key, row);
    segments.push(segment);
    return row;
  });
  return { segments, firstAlike };
}
