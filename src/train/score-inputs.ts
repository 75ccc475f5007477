import { setImmediate as yieldToEvents } from "node:timers/promises";
import type { Encoder } from "../model/encoder.js";
import { splitByTokens, tokensIn } from "../model/packed-batch.js";
import type { Logits } from "../records/logits.js";
import { RunError } from "../support/errors.js";
import type { Inputs } from "./inputs.js";
import { distinctSegments } from "./inputs.js";
import { poolScores } from "./pooling.js";

/** The logits of every row, from all its windows in batches of similar length. `onRows` gets the share done, as rows. */
export async function scoreInputs(
  encoder: Encoder,
  inputs: Inputs,
  batchTokens: number,
  onRows?: (done: number) => void,
): Promise<Logits> {
  const { segments, ofRow } = distinctSegments(inputs);
  const longestFirst = [...segments.keys()].sort((a, b) => segments[b].ids.length - segments[a].ids.length);
  const tokens = tokensIn(segments);
  const scores = new Float64Array(2 * segments.length);
  let done = 0;
  try {
    for (const places of splitByTokens(longestFirst, (place) => segments[place].ids.length, batchTokens)) {
      const batch = places.map((place) => segments[place]);
      const values = encoder.score(batch);
      if (!values.every(Number.isFinite)) {
        const advice = encoder.precision === "fp16" ? "try --precision bf16 or fp32" : "its weights have diverged";
        throw new RunError(`The model gave a logit that is not finite: ${advice}.`);
      }
      for (const [index, place] of places.entries()) scores.set(values.subarray(2 * index, 2 * index + 2), 2 * place);
      done += tokensIn(batch);
      onRows?.((ofRow.length * done) / tokens);
      await yieldToEvents();
    }
  } finally {
    encoder.forgetWorkingCopies();
  }
  const logits = new Float64Array(2 * ofRow.length);
  for (const [row, places] of ofRow.entries()) {
    logits.set(poolScores(places.map((place) => scores.subarray(2 * place, 2 * place + 2))), 2 * row);
  }
  return logits;
}
