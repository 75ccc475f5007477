import { setImmediate as yieldToEvents } from "node:timers/promises";
import { mean } from "../metrics/statistics.js";
import type { Encoder } from "../model/encoder.js";
import { tokensIn } from "../model/packed-batch.js";
import { RunError } from "../support/errors.js";
import { readAll } from "../torch/ops.js";
import type { Tensor } from "../torch/tensor.js";
import { allWindows, distinctSegments, type Inputs } from "./inputs.js";
import { logMeanExp, readLines } from "./pooling.js";

/** Reading a result waits for the device, so results are read this often rather than after each batch. */
export const READ_EVERY_MS = 500;

type OnRows = (done: number) => void;

/**
 * Scores every row from all its windows. `onRows` gets the share done, as rows. A line scorer also gives the `lines`
 * that it read of each row, the highest score first.
 */
export async function scoreRows(encoder: Encoder, inputs: Inputs, batchTokens: number, onRows?: OnRows) {
  const outputs = await windowOutputs(encoder, inputs, batchTokens, onRows);
  const logits = new Float64Array(2 * outputs.length);
  if (!encoder.config.scoresLines) {
    for (const [row, windows] of outputs.entries()) {
      logits.set(windows.length === 1 ? windows[0] : [0, logMeanExp(windows.map(([z0, z1]) => z1 - z0))], 2 * row);
    }
    return { logits };
  }
  const lines = outputs.map((windows, row) => {
    const ofToken = windows.flatMap((scores) => [...scores]);
    const scored = readLines(allWindows(inputs, row)).map(({ line, tokens }) => ({
      line,
      score: mean(tokens.map((place) => ofToken[place])),
    }));
    logits[2 * row + 1] = logMeanExp(scored.map(({ score }) => score));
    return scored.sort((a, b) => b.score - a.score).flatMap(({ line }) => line || []);
  });
  return { logits, lines };
}

/** [rows][windows]: the two logits of each window, or a score for each of its tokens, from batches of similar length. */
async function windowOutputs(encoder: Encoder, inputs: Inputs, batchTokens: number, onRows?: OnRows) {
  const { segments, ofRow } = distinctSegments(inputs);
  const longestFirst = [...segments.keys()].sort((a, b) => segments[b].ids.length - segments[a].ids.length);
  const tokens = tokensIn(segments);
  const outputs = new Array<Float32Array>(segments.length);
  const pending: { places: number[]; logits: Tensor }[] = [];
  const batches = encoder.passesFor(longestFirst, (place) => [segments[place]], batchTokens);
  let [done, readAt] = [0, performance.now()];
  for (const places of batches) {
    const batch = places.map((place) => segments[place]);
    pending.push({ places, logits: encoder.logits(batch) });
    done += tokensIn(batch);
    if (places !== batches.at(-1) && performance.now() - readAt < READ_EVERY_MS) continue;
    const values = readAll(pending.map(({ logits }) => logits));
    if (!values.every(Number.isFinite)) {
      const advice = encoder.precision === "fp16" ? "try --precision bf16 or fp32" : "its weights have diverged";
      throw new RunError(`The model gave a logit that is not finite: ${advice}.`);
    }
    let at = 0;
    for (const place of pending.splice(0).flatMap(({ places }) => places)) {
      outputs[place] = values.subarray(at, at + (encoder.config.scoresLines ? segments[place].ids.length : 2));
      at += outputs[place].length;
    }
    onRows?.(tokens > 0 ? (ofRow.length * done) / tokens : ofRow.length);
    await yieldToEvents();
    readAt = performance.now();
  }
  return ofRow.map((places) => places.map((place) => outputs[place]));
}
