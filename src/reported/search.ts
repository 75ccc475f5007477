import type { Confusion } from "../metrics/confusion.js";
import type { Interval } from "../metrics/inference.js";
import type { Fit, SetSize } from "../records/reported.js";
import { FIGURES, type OfCounts } from "../records/reported-figures.js";
import { mapValues } from "../support/group-by.js";

/** A formula of the confusion matrix, and the interval that it must lie in. It must be monotone in `tp` and in `fp`. */
export interface Constraint {
  formula: OfCounts;
  within: Interval;
}

/** The matrices whose two counts lie in these ranges. */
type Box = Record<"tp" | "fp", Interval>;

const matrix = ({ rows, vulnerable }: SetSize, tp: number, fp: number): Confusion => ({
  tp,
  fp,
  fn: vulnerable - tp,
  tn: rows - vulnerable - fp,
});

/** A monotone value has its extremes at the corners of a box. */
function rangeIn({ tp, fp }: Box, size: SetSize, formula: OfCounts): Interval {
  const [a, b] = [formula(matrix(size, tp[0], fp[0])), formula(matrix(size, tp[0], fp[1]))];
  const [c, d] = [formula(matrix(size, tp[1], fp[0])), formula(matrix(size, tp[1], fp[1]))];
  return [Math.min(a, b, c, d), Math.max(a, b, c, d)];
}

function halves(box: Box): Box[] {
  const side = box.tp[1] - box.tp[0] > box.fp[1] - box.fp[0] ? "tp" : "fp";
  const [low, high] = box[side];
  const middle = Math.floor((low + high) / 2);
  return [
    { ...box, [side]: [middle + 1, high] },
    { ...box, [side]: [low, middle] },
  ];
}

/** All the matrices that fit, as boxes. A box is halved until all of it fits or none, so only the edges cost time. */
function* fittingBoxes(size: SetSize, constraints: readonly Constraint[]): Generator<Box> {
  const boxes: Box[] = [{ tp: [0, size.vulnerable], fp: [0, size.rows - size.vulnerable] }];
  for (let box = boxes.pop(); box; box = boxes.pop()) {
    let [mayFit, allFit] = [true, true];
    for (const { formula, within } of constraints) {
      const [low, high] = rangeIn(box, size, formula);
      mayFit = high >= within[0] && low <= within[1];
      allFit &&= low >= within[0] && high <= within[1];
      if (!mayFit) break;
    }
    if (allFit) yield box;
    else if (mayFit) boxes.push(...halves(box));
  }
}

export function anyFits(size: SetSize, constraints: readonly Constraint[]): boolean {
  return !fittingBoxes(size, constraints).next().done;
}

const RANGED = Object.entries({
  ...mapValues({ tp: "tp", fp: "fp", fn: "fn", tn: "tn" } as const, (cell) => (counts: Confusion) => counts[cell]),
  mcc: FIGURES.mcc.formula as OfCounts,
  balancedAccuracy: FIGURES.balancedAccuracy.formula as OfCounts,
});

/** Counts the matrices that fit, and lists up to `limit` of them. */
export function fitOf(size: SetSize, constraints: readonly Constraint[], limit: number): Fit {
  const confusions: Confusion[] = [];
  const ranges = RANGED.map((): Interval => [Infinity, -Infinity]);
  let count = 0;
  for (const box of fittingBoxes(size, constraints)) {
    const { tp, fp } = box;
    const width = fp[1] - fp[0] + 1;
    const area = width * (tp[1] - tp[0] + 1);
    count += area;
    for (let at = 0; at < area && confusions.length < limit; at++)
      confusions.push(matrix(size, tp[0] + Math.floor(at / width), fp[0] + (at % width)));
    for (const [place, [, formula]] of RANGED.entries()) {
      const [low, high] = rangeIn(box, size, formula);
      ranges[place] = [Math.min(ranges[place][0], low), Math.max(ranges[place][1], high)];
    }
  }
  confusions.sort((a, b) => a.tp - b.tp || a.fp - b.fp);
  const named = Object.fromEntries(RANGED.map(([name], place) => [name, ranges[place]]));
  return { count, confusions, ranges: count > 0 ? (named as Fit["ranges"]) : null };
}
