import { ratio } from "./confusion.js";
import { type Resampled, resampledCounts, resampledTotals, rowNumbers } from "./resample.js";
import type { Units } from "./units.js";

/** The lines read and the vulnerable rows found, from reading nothing to reading all. Straight lines join the points. */
export interface EffortCurve {
  read: Float64Array;
  found: Int32Array;
}

/** A score's step among descending `marks`: 2k + 1 if it equals the k-th, and 2k if it lies just above that one. */
function stepOf(marks: Float64Array, score: number): number {
  let low = 0;
  for (let high = marks.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (marks[middle] === score) return 2 * middle + 1;
    if (marks[middle] > score) low = middle + 1;
    else high = middle;
  }
  return 2 * low;
}

/** A counting sort of rows by their `steps`. `starts` says how many rows lie before each step. */
function inSteps(rows: Int32Array, steps: Int32Array, count: number) {
  const starts = new Int32Array(count + 1);
  for (let i = 0; i < rows.length; i++) starts[steps[rows[i]] + 1]++;
  for (let step = 0; step < count; step++) starts[step + 1] += starts[step];
  const [next, ranked] = [starts.slice(), rows.slice()];
  for (let i = 0; i < rows.length; i++) ranked[next[steps[rows[i]]]++] = rows[i];
  return { ranked, starts };
}

/**
 * The curve of a reviewer who reads the highest scores first. It bends only at vulnerable rows, so only their scores
 * are sorted. To save time, `read` is valid only up to the first point beyond the resample's limit.
 */
export function resampledEffort(
  labels: Uint8Array,
  { ofRow }: Pick<Units, "ofRow">,
  lineCounts: ArrayLike<number>,
  scores: Float64Array,
  limitOf: Resampled<number> = () => Infinity,
): Resampled<EffortCurve> {
  const rows = rowNumbers(labels.length);
  const vulnerable = rows.filter((row) => labels[row]);
  const marks = new Float64Array(new Set(Array.from(vulnerable, (row) => scores[row]))).sort().reverse();
  const steps = rows.map((row) => stepOf(marks, scores[row]));
  const [all, hits] = [rows, vulnerable].map((some) => inSteps(some, steps, 2 * marks.length + 1));
  const [allUnits, hitUnits] = [all, hits].map(({ ranked }) => ranked.map((row) => ofRow[row]));
  const read = resampledTotals(
    allUnits,
    all.ranked.map((row) => lineCounts[row]),
    all.starts,
    limitOf,
  );
  const found = resampledCounts(hitUnits, hits.starts);
  return (drawn) => ({ read: read(drawn), found: found(drawn) });
}

/**
 * The share of the vulnerable rows that are found within a `limit` of lines. A row, or a tie of rows, that lies across
 * the limit counts by the part of it that is read. So scores that all tie find exactly the limit's share of the lines.
 */
export function recallAtEffort({ read, found }: EffortCurve, limit: number): number | null {
  const last = read.length - 1;
  let point = 0;
  while (point < last && read[point + 1] <= limit) point++;
  const part = point < last ? (limit - read[point]) / (read[point + 1] - read[point]) : 0;
  return ratio(found[point] + part * (found[Math.min(point + 1, last)] - found[point]), found[last]);
}
