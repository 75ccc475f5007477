import { quantile } from "../metrics/statistics.js";
import type { Histogram } from "../records/audit.js";

/** The quartiles and histogram of one or more values, none of them below `edges[0]`. */
export function distribution(values: ArrayLike<number>, edges: number[]) {
  const sorted = Float64Array.from(values).sort();
  const histogram: Histogram = { edges, counts: edges.slice(1).map(() => 0) };
  let bin = 0;
  for (const value of sorted) {
    while (bin < edges.length - 2 && value >= edges[bin + 1]) bin++;
    histogram.counts[bin]++;
  }
  return { q1: quantile(sorted, 0.25), median: quantile(sorted, 0.5), q3: quantile(sorted, 0.75), histogram };
}

/** 0, 1, 2, 4 … 2 ^ `power`. */
export function doublingEdges(power: number): number[] {
  return [0, ...Array.from({ length: power + 1 }, (_, i) => 2 ** i)];
}

export function countOf<T>(items: Iterable<T>, holds: (item: T) => boolean): number {
  let count = 0;
  for (const item of items) if (holds(item)) count++;
  return count;
}

export function tally(rows: readonly { label: number }[]): { rows: number; vulnerable: number } {
  return { rows: rows.length, vulnerable: countOf(rows, ({ label }) => label === 1) };
}

/** The earliest and the latest of some dates, in milliseconds. Null if there are none. */
export function timeSpan(dates: readonly string[]): { first: number; last: number } | null {
  const times = Float64Array.from(dates.map(Date.parse).filter(Number.isFinite)).sort();
  return times.length > 0 ? { first: times[0], last: times[times.length - 1] } : null;
}

/** The earliest and the latest of some dates, in ISO 8601. */
export function dateRange(dates: readonly string[]): { first: string; last: string } | null {
  const span = timeSpan(dates);
  return span && { first: new Date(span.first).toISOString(), last: new Date(span.last).toISOString() };
}
