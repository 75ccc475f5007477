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

export function pairOutcomes(pairs: readonly Pair[], flags: ArrayLike<number>) {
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
