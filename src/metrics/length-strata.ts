import { groupBy } from "../support/group-by.js";
import type { Pair } from "./pairs.js";
import { standardDeviation } from "./statistics.js";

/** A pair whose halves are equally long is in neither. */
export interface LengthStrata {
  fixLonger: Pair[];
  fixShorter: Pair[];
}

export type WeightedPair = Pair & { weight: number };

export function lengthStrata(pairs: readonly Pair[], lengths: readonly number[]): LengthStrata {
  return {
    fixLonger: pairs.filter(({ vulnerable, fixed }) => lengths[fixed] > lengths[vulnerable]),
    fixShorter: pairs.filter(({ vulnerable, fixed }) => lengths[fixed] < lengths[vulnerable]),
  };
}

/**
 * The strata in cells of pairs that are alike, to a power of two, in their length and in the size of their change.
 * Longer fixes are also larger changes, and length orders those more surely, so whole strata cannot be compared.
 * A cell that lacks one stratum is left out.
 */
export function matchedCells(pairs: readonly Pair[], lengths: readonly number[]): LengthStrata[] {
  const octave = (size: number) => Math.floor(Math.log2(size));
  const cells = groupBy(pairs, ({ vulnerable, fixed }) => {
    const [a, b] = [lengths[vulnerable], lengths[fixed]];
    return `${octave(a + b)} ${octave(Math.abs(a - b))}`;
  });
  return [...cells.values()]
    .map((cell) => lengthStrata(cell, lengths))
    .filter(({ fixLonger, fixShorter }) => fixLonger.length > 0 && fixShorter.length > 0);
}

/** a·b / (a + b) for strata of a and b pairs: Mantel and Haenszel's weight. */
function weightOf({ fixLonger, fixShorter }: LengthStrata): number {
  return (fixLonger.length * fixShorter.length) / (fixLonger.length + fixShorter.length);
}

/** Each stratum's pairs, weighted so that a cell counts the same in both. */
export function balancedStrata(cells: readonly LengthStrata[]): WeightedPair[][] {
  return (["fixLonger", "fixShorter"] as const).map((stratum) =>
    cells.flatMap((cell) => cell[stratum].map((pair) => ({ ...pair, weight: weightOf(cell) / cell[stratum].length }))),
  );
}

/**
 * The standard error of the mean lead of the balanced strata for a detector that knows only length, to which the
 * strata of a cell are interchangeable: Cochran, Mantel and Haenszel's. The few shorter fixes may all have a lead of
 * 0 by luck, and a bootstrap then sees no spread in them.
 */
export function lengthOnlyError(cells: readonly LengthStrata[], lead: (pair: Pair) => number): number {
  let [variance, weight] = [0, 0];
  for (const cell of cells) {
    const leadsOfShorterHalf = [...cell.fixLonger.map(lead), ...cell.fixShorter.map((pair) => -lead(pair))];
    variance += weightOf(cell) * standardDeviation(leadsOfShorterHalf) ** 2;
    weight += weightOf(cell);
  }
  return Math.sqrt(variance) / (2 * weight);
}
