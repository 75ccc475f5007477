import type { Units } from "./units.js";

/**
 * One resample, as the number of times that each unit was drawn, so that no row is ever copied or sorted again. Four
 * resamples share `words`. Each uses one byte of a unit's word, so that one pass over the rows serves all four. A count
 * overflows past 127, and the chance of that is below 1/127!.
 */
export interface Resample {
  words: Int32Array;
  byte: number;
}

export type Resampled<T> = (drawn: Resample) => T;

export const RESAMPLES_PER_WORD = 4;
const HIGH_BITS = 0x80808080 | 0;

export function rowNumbers(count: number): Int32Array {
  const rows = new Int32Array(count);
  for (let row = 0; row < count; row++) rows[row] = row;
  return rows;
}

/** The resample that holds each unit once, which is the data itself. */
export function eachOnce(units: number): Resample {
  return { words: new Int32Array(units).fill(1), byte: 0 };
}

/** Works out the results of four resamples when the first of them is asked for. */
function fourAtOnce<T>(resultsOf: (words: Int32Array) => T[]): Resampled<T> {
  let known: { words: Int32Array; results: T[] } | undefined;
  return ({ words, byte }) => {
    if (known?.words !== words) known = { words, results: resultsOf(words) };
    return known.results[byte];
  };
}

function weightedSums(words: Int32Array, holders: Int32Array, values: Float64Array): number[] {
  let [a, b, c, d] = [0, 0, 0, 0];
  for (let i = 0; i < values.length; i++) {
    const word = words[holders[i]];
    a += (word & 255) * values[i];
    b += ((word >> 8) & 255) * values[i];
    c += ((word >> 16) & 255) * values[i];
    d += (word >>> 24) * values[i];
  }
  return [a, b, c, d];
}

/** The sum of `term` over `rows`, in any resample. It is added up by unit once, and units that add 0 are skipped. */
export function resampledSum(
  units: Pick<Units, "count" | "ofRow">,
  rows: ArrayLike<number>,
  term: (index: number) => number,
): Resampled<number> {
  const parts = new Float64Array(units.count);
  for (let i = 0; i < rows.length; i++) parts[units.ofRow[rows[i]]] += term(i);
  const held: number[] = [];
  for (let unit = 0; unit < parts.length; unit++) if (parts[unit] !== 0) held.push(unit);
  const [holders, values] = [new Int32Array(held), new Float64Array(held.map((unit) => parts[unit]))];
  return fourAtOnce((words) => weightedSums(words, holders, values));
}

function countUpTo(words: Int32Array, rankedUnits: Int32Array, cuts: Int32Array, counts: Int32Array[]): Int32Array[] {
  const [first, second, third, fourth] = counts;
  for (let point = 0, rank = 0, a = 0, b = 0, c = 0, d = 0; point < cuts.length; ) {
    const cut = cuts[point];
    // Whole words are added up, until a byte might overflow.
    let word = 0;
    while (rank < cut && (word & HIGH_BITS) === 0) word = (word + words[rankedUnits[rank++]]) | 0;
    first[point] = a += word & 255;
    second[point] = b += (word >> 8) & 255;
    third[point] = c += (word >> 16) & 255;
    fourth[point] = d += word >>> 24;
    if (rank === cut) point++;
  }
  return counts;
}

/** For each of the rising `cuts`, how many of the first `cut` ranked rows a resample holds. Its arrays are reused. */
export function resampledCounts(rankedUnits: Int32Array, cuts: Int32Array): Resampled<Int32Array> {
  const counts = Array.from({ length: RESAMPLES_PER_WORD }, () => new Int32Array(cuts.length));
  return fourAtOnce((words) => countUpTo(words, rankedUnits, cuts, counts));
}

/**
 * Like `resampledCounts`, but it adds up the ranked rows' `values`. To save time it stops at the first cut where the
 * total is beyond the resample's limit, and later entries are stale.
 */
export function resampledTotals(
  holders: Int32Array,
  values: Int32Array,
  cuts: Int32Array,
  limitOf: Resampled<number>,
): Resampled<Float64Array> {
  const totals = Array.from({ length: RESAMPLES_PER_WORD }, () => new Float64Array(cuts.length));
  const [first, second, third, fourth] = totals;
  return fourAtOnce((words) => {
    const limit = Math.max(...totals.map((_, byte) => limitOf({ words, byte })));
    for (let point = 0, rank = 0, a = 0, b = 0, c = 0, d = 0; point < cuts.length; point++) {
      for (const cut = cuts[point]; rank < cut; rank++) {
        const word = words[holders[rank]];
        a += (word & 255) * values[rank];
        b += ((word >> 8) & 255) * values[rank];
        c += ((word >> 16) & 255) * values[rank];
        d += (word >>> 24) * values[rank];
      }
      first[point] = a;
      second[point] = b;
      third[point] = c;
      fourth[point] = d;
      if (Math.min(a, b, c, d) > limit) break;
    }
    return totals;
  });
}
