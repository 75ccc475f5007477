import { groupBy } from "../support/group-by.js";
import { standardDeviation } from "./statistics.js";

/** The positions of a vulnerable function and its fix. */
export interface Pair {
  vulnerable: number;
  fixed: number;
}

/** The pairs that have one half of each label. */
export function pairsOf(labels: ArrayLike<number>, pairIds: readonly (number | null)[]): Pair[] {
  const firstHalves = new Map<number, number>();
  const pairs: Pair[] = [];
  pairIds.forEach((id, row) => {
    if (id === null) return;
    const first = firstHalves.get(id);
    if (first === undefined) firstHalves.set(id, row);
    else if (labels[first] > labels[row]) pairs.push({ vulnerable: first, fixed: row });
    else if (labels[first] < labels[row]) pairs.push({ vulnerable: row, fixed: first });
  });
  return pairs;
}

/** The exact two-sided p-value of `wins` against `losses` under a fair coin. */
export function signTest(wins: number, losses: number): number {
  const trials = wins + losses;
  let logTerm = -trials * Math.LN2;
  let tail = 0;
  for (let k = 0; k <= Math.min(wins, losses); k++) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((trials - k) / (k + 1));
  }
  return Math.min(1, 2 * tail);
}

export interface PairOutcomes {
  count: number;
  correct: number;
  bothVulnerable: number;
  bothBenign: number;
  reversed: number;
  correctMinusReversed: number;
  /** Exact and two-sided, of correct against reversed. */
  signTestP: number;
}

export function pairOutcomes(pairs: readonly Pair[], flags: ArrayLike<number>): PairOutcomes {
  const counts = [0, 0, 0, 0];
  for (const { vulnerable, fixed } of pairs) counts[2 * flags[vulnerable] + flags[fixed]]++;
  const [bothBenign, reversed, correct, bothVulnerable] = counts;
  return {
    count: pairs.length,
    correct,
    bothVulnerable,
    bothBenign,
    reversed,
    correctMinusReversed: correct - reversed,
    signTestP: signTest(correct, reversed),
  };
}

/** 1 when the vulnerable half scores higher, ½ for a tie, else 0. */
export function rankingCredit({ vulnerable, fixed }: Pair, scores: ArrayLike<number>): number {
  return scores[vulnerable] === scores[fixed] ? 0.5 : Number(scores[vulnerable] > scores[fixed]);
}

export function pairRanking(pairs: readonly Pair[], scores: ArrayLike<number>): number {
  return pairs.reduce((sum, pair) => sum + rankingCredit(pair, scores), 0) / pairs.length;
}

/** Pairs by which half is longer. A pair whose halves are equally long is in neither stratum. */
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
 * Groups pairs into cells by their length and by the size of their change, each to a power of two, and splits each cell
 * into the two strata. Whole strata cannot be compared: longer fixes are also larger changes, which length orders more
 * surely. A cell that lacks one stratum is left out.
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
 * Cochran, Mantel and Haenszel's standard error of the balanced lead, under the null that the detector knows only
 * length. It is a floor for the bootstrap's, which sees no spread if the few shorter fixes all have a lead of 0 by
 * luck.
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
