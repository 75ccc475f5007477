import type { ScoredRows } from "../records/scored-rows.js";
import type { Periods, Shift } from "../records/slices.js";
import { compareOn, type Entrants } from "./comparisons.js";
import { sidesOf } from "./parts.js";
import type { TestSet } from "./test-set.js";
import type { JudgeOptions } from "./tune.js";

/** Judges each entrant on the rows before `cutoff` and on those after it. Empty if no row has a date. */
export function judgePeriods(
  test: ScoredRows,
  { rows, kept }: TestSet,
  entrants: Entrants,
  judged: readonly { generalisation: Shift[] }[],
  options: JudgeOptions,
): Periods[] {
  const { cutoff, seed } = options;
  const dated = cutoff && sidesOf(rows, cutoff).find(({ by }) => by === "date");
  if (!dated) return [];
  const results = dated.parts.map(({ members }, side) => {
    const own = members.map((row) => kept[row]);
    return own.length > 0 ? compareOn(test, own, entrants, { ...options, seed: seed + side }).results : [];
  });
  const shifts = judged.flatMap(({ generalisation }) => generalisation.filter(({ by }) => by === "date"));
  return shifts.map(({ metric, change, leftOut, ...shift }, place) => {
    const [before, after] = [shift.before, shift.after].map((slice, side) => {
      if (!slice) return null;
      const { verdict, figures } = results[side][place];
      return { ...slice, intervals: figures.intervals, verdict };
    });
    return { cutoff, metric, before, after, change, undated: leftOut };
  });
}
