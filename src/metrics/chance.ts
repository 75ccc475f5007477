import { logBinomial, normalDeviate, normalTails, studentTails } from "./distributions.js";
import { sum } from "./statistics.js";
import type { Units } from "./units.js";

/**
 * The two-sided p-value of a ROC-AUC, or of the mean over several runs, if the scores have nothing to do with the labels.
 * Flags count as scores, and their ROC-AUC is their balanced accuracy. The null distribution is that of shuffled labels,
 * so it has the variance that a resample of rare flags lacks.
 */
export function chanceP(labels: Uint8Array, units: Units, runs: readonly ArrayLike<number>[]): number {
  const ranked = runs.map(centredRanks);
  const ranks = ranked.reduce((total, run) => total.map((rank, row) => rank + run[row]));
  const share = labels.filter(Boolean).length / labels.length;
  const centred = new Float64Array(labels).map((label) => label - share);
  const byUnit = (term: (row: number) => number) => {
    const sums = new Float64Array(units.count);
    for (let row = 0; row < labels.length; row++) sums[units.ofRow[row]] += term(row);
    return sums;
  };
  // What each unit adds to the vulnerable rows' rank sum.
  const parts = byUnit((row) => centred[row] * ranks[row]);
  if (byUnit((row) => 2 * labels[row] - 1).every((excess) => excess === 0)) return swappedLabelsP(parts);

  const p =
    new Set(ranks).size <= 2 ? fisherP(labels, ranks) : shuffledLabelsP(centred, ranks, sum(ranked.map(widestGap)));
  if (units.count === labels.length || p === 1) return p;
  const { ratio, df } = designEffect(centred, ranks, parts, byUnit);
  return studentTails(normalDeviate(p) / Math.sqrt(ratio), df);
}

/** Twice each row's mid-rank, minus the mean of those. They are whole numbers, so that sums of them compare exactly. */
function centredRanks(scores: ArrayLike<number>): Float64Array {
  const values = new Float64Array(scores);
  const sorted = values.toSorted();
  const rankOf = new Map<number, number>();
  for (let start = 0, end = 0; start < sorted.length; start = end) {
    while (sorted[end] === sorted[start]) end++;
    rankOf.set(sorted[start], start + end - sorted.length);
  }
  return values.map((score) => rankOf.get(score) as number);
}

function widestGap(ranks: Float64Array): number {
  return ranks.toSorted().reduce((widest, rank, i, sorted) => Math.max(widest, rank - (sorted[i - 1] ?? rank)), 0);
}

const powerSum = (values: Float64Array, power: number) => sum(values.map((value) => value ** power));

/** Past this many different totals, the smaller parts that remain are taken together as normal noise. */
const MOST_TOTALS = 2048;

/**
 * For pairs: swapping the labels within a unit changes the sign of its part, and each sign is as likely as the other.
 * For one run's flags on single pairs this is the exact sign test.
 */
function swappedLabelsP(parts: Float64Array): number {
  const observed = Math.abs(sum(parts));
  const sizes = parts.map(Math.abs).filter(Boolean).sort().reverse();
  let [chances, taken] = [new Map([[0, 1]]), 0];
  for (; taken < sizes.length && chances.size < MOST_TOTALS; taken++) {
    const next = new Map<number, number>();
    for (const [total, chance] of chances) {
      for (const moved of [total - sizes[taken], total + sizes[taken]])
        next.set(moved, (next.get(moved) ?? 0) + chance / 2);
    }
    chances = next;
  }
  const noise = Math.sqrt(powerSum(sizes.subarray(taken), 2));
  const reaches = (total: number) => {
    if (noise === 0) return Number(total >= observed);
    const tail = normalTails((observed - total) / noise) / 2;
    return total < observed ? tail : 1 - tail;
  };
  return Math.min(1, 2 * sum([...chances].map(([total, chance]) => chance * reaches(total))));
}

/** Fisher's exact test: the chance of all the tables with these margins that are no likelier than the one observed. */
function fisherP(labels: Uint8Array, ranks: Float64Array): number {
  const [rows, vulnerable] = [labels.length, labels.filter(Boolean).length];
  const flagged = labels.filter((_, row) => ranks[row] > 0);
  const chanceOf = (hits: number) =>
    Math.exp(
      logBinomial(vulnerable, hits) +
        logBinomial(rows - vulnerable, flagged.length - hits) -
        logBinomial(rows, flagged.length),
    );
  const fewest = Math.max(0, flagged.length + vulnerable - rows);
  const chances = Array.from({ length: Math.min(flagged.length, vulnerable) - fewest + 1 }, (_, i) =>
    chanceOf(fewest + i),
  );
  // Equally likely tables can differ in their last digits.
  const observed = chanceOf(flagged.filter(Boolean).length) * (1 + 1e-7);
  return sum(chances.filter((chance) => chance <= observed)) / sum(chances);
}

/**
 * Mann and Whitney's test, with a continuity correction of half the `gap` between ranks. Where most rows tie, the sum of
 * ranks is skewed, so it is taken as a gamma variable with the exact skewness, through Wilson and Hilferty's cube root.
 */
function shuffledLabelsP(labels: Float64Array, ranks: Float64Array, gap: number): number {
  const rows = labels.length;
  const total = sum(labels.map((label, row) => label * ranks[row]));
  if (Math.abs(total) <= gap / 2) return 1;
  const variance = (powerSum(labels, 2) * powerSum(ranks, 2)) / (rows - 1);
  const thirdMoment = (rows * powerSum(labels, 3) * powerSum(ranks, 3)) / ((rows - 1) * (rows - 2));
  const skew = (Math.sign(total) * thirdMoment) / variance ** 1.5;
  const z = (Math.abs(total) - gap / 2) / Math.sqrt(variance);
  return normalTails(
    Math.abs(skew) < 1e-6 ? z : Math.max(0, (6 / skew) * (Math.cbrt(1 + (skew * z) / 2) - 1) + skew / 6),
  );
}

/**
 * The design effect: the null variance of the rank sum with whole units, divided by that with independent rows. It is
 * above 1 where each commit holds one class. It is below 1 where commits mix the classes, but only as far as the units'
 * own `parts` confirm. Analysis of variance splits the ranks' variance into that within units and that between them.
 */
function designEffect(
  labels: Float64Array,
  ranks: Float64Array,
  parts: Float64Array,
  byUnit: (term: (row: number) => number) => Float64Array,
): { ratio: number; df: number } {
  const [sizes, rankSums, labelSums] = [byUnit(() => 1), byUnit((row) => ranks[row]), byUnit((row) => labels[row])];
  const [rows, units] = [labels.length, sizes.length];
  const squaresBetween = sum(rankSums.map((total, unit) => total ** 2 / sizes[unit]));
  const within = (powerSum(ranks, 2) - squaresBetween) / (rows - units);
  const between = (squaresBetween - (units - 1) * within) / (rows - powerSum(sizes, 2) / rows);
  if (!(between > 0)) return { ratio: 1, df: Infinity };
  const ofRows = (powerSum(labels, 2) * powerSum(ranks, 2)) / (rows - 1);
  const ofUnits = within * powerSum(labels, 2) + between * powerSum(labelSums, 2);
  return { ratio: Math.max(ofUnits / ofRows, Math.min(1, powerSum(parts, 2) / ofRows)), df: units - 1 };
}
