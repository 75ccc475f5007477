import { setImmediate as yieldToEvents } from "node:timers/promises";
import type { Encoder } from "../model/encoder.js";
import { splitByTokens, tokensIn } from "../model/packed-batch.js";
import type { Logits } from "../records/logits.js";
import { RunError } from "../support/errors.js";
import { distinctSegments, type Inputs } from "./inputs.js";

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

/**
 * A row's odds are the mean of its windows' odds: its logits are (0, log mean exp(z₁ − z₀)). One suspicious window
 * dominates, as under a maximum, but each has a gradient, a sample of windows estimates the odds without bias, and the
 * number of windows alone moves no score.
 */
function poolScores(windows: readonly ArrayLike<number>[]): ArrayLike<number> {
  if (windows.length === 1) return windows[0];
  const margins = windows.map((logits) => logits[1] - logits[0]);
  const top = margins.reduce((a, b) => Math.max(a, b));
  const odds = margins.reduce((total, value) => total + Math.exp(value - top), 0);
  return [0, top + Math.log(odds / margins.length)];
}
