import type { Segment } from "../model/packed-batch.js";
import { groupBy } from "../support/group-by.js";
import * as ops from "../torch/ops.js";
import type { Tensor } from "../torch/tensor.js";
import type { Upload } from "../torch/upload.js";

/** A function in the loss. It can be called once the step's upload, which holds its constants, has been sent. */
export type OnDevice = (x: Tensor) => Tensor;

/**
 * The log of the mean odds. Like a maximum, it is dominated by one high margin. Unlike a maximum, it gives every margin
 * a gradient, does not grow with their number, and a sample estimates its odds without bias.
 */
export function logMeanExp(margins: readonly number[]): number {
  const top = margins.reduce((a, b) => Math.max(a, b));
  const odds = margins.reduce((total, value) => total + Math.exp(value - top), 0);
  return top + Math.log(odds / margins.length);
}

/** [n] → [groups]: the log of the sum or the mean of exp(x) over each group of places. No group may be empty. */
export function poolOdds(groups: readonly number[][], how: "sum" | "mean", upload: Upload): OnDevice {
  const most = groups.reduce((size, { length }) => Math.max(size, length), 0);
  const placeOfSlot = new Int32Array(groups.length * most);
  const logWeights = new Float32Array(placeOfSlot.length).fill(Number.NEGATIVE_INFINITY);
  for (const [index, places] of groups.entries()) {
    placeOfSlot.set(places, index * most);
    logWeights.fill(how === "sum" ? 0 : -Math.log(places.length), index * most, index * most + places.length);
  }
  const [toSlots, shifts] = [upload.add(placeOfSlot), upload.add(logWeights)];
  return (x) => ops.logSumExp(ops.reshape(ops.add(ops.takeRows(x, toSlots()), shifts()), [groups.length, most]));
}

/** [n] → [n, 2]: the logits (0, margin). */
export function asLogits(margins: Tensor): Tensor {
  return ops.transpose(ops.stack([ops.zerosLike(margins), margins]), 0, 1);
}

/** The index that each item of each list has once the lists are concatenated. */
export function placesOf(lists: readonly ArrayLike<unknown>[]): number[][] {
  let next = 0;
  return lists.map(({ length }) => Array.from({ length }, () => next++));
}

/** One line as a model read it. Its score is the mean of its tokens' scores. */
export interface ReadLine {
  /** Counted from 1. If no code was read, all the tokens form a line 0, so that the row still has a score. */
  line: number;
  /** Indices into the tokens of the row's windows. A token that is in two windows counts twice. */
  tokens: number[];
}

/** The lines that a row's windows hold, in rising order. `start` is the index of the first window's first token. */
export function readLines(windows: readonly Segment[], start = 0): ReadLine[] {
  const lineOf = windows.flatMap(({ ids, lines }) => Array.from(ids, (_, at) => lines?.[at] ?? 0));
  const places = lineOf.map((_, at) => start + at);
  const byLine = groupBy(places, (place) => lineOf[place - start]);
  if (byLine.size > 1) byLine.delete(0);
  return Array.from(byLine, ([line, tokens]) => ({ line, tokens }));
}

/** [tokens, 1] → [lines]. */
export function poolTokens(lines: readonly ReadLine[], upload: Upload): OnDevice {
  const places = upload.add(Int32Array.from(lines.flatMap(({ tokens }) => tokens)));
  const starts = upload.add(Int32Array.from(placesOf(lines.map(({ tokens }) => tokens)), ([first]) => first));
  return (scores) => ops.reshape(ops.meanOfRows(scores, places(), starts()), [-1]);
}
