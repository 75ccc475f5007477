import type { LabelledRow } from "../../data/row.js";
import { groupBy } from "../../support/group-by.js";
import { countOf } from "../distribution.js";

/**
 * The standard error of ROC-AUC under chance. For unpaired rows its square is at most (n + 1) / (12 n₀ n₁).
 * For k pairs, chance swaps labels within a pair, which gives √(Σ d²) / 2k², where d is the gap between its two ranks.
 */
export function chanceError(rows: readonly Pick<LabelledRow, "label" | "pair">[], scores: readonly number[]): number {
  const vulnerable = countOf(rows, ({ label }) => label === 1);
  if (rows.some(({ pair }) => pair === null)) {
    return Math.sqrt((rows.length + 1) / (12 * vulnerable * (rows.length - vulnerable)));
  }
  const rankOf = midranks(scores);
  let squares = 0;
  for (const [first, second] of groupBy([...rows.keys()], (index) => rows[index].pair).values()) {
    squares += (rankOf(scores[first]) - rankOf(scores[second])) ** 2;
  }
  return Math.sqrt(squares) / (2 * vulnerable ** 2);
}

function midranks(scores: readonly number[]): (score: number) => number {
  const sorted = Float64Array.from(scores).sort();
  const last = new Map(Array.from(sorted, (score, rank) => [score, rank]));
  const first = new Map(Array.from(sorted, (score, rank) => [score, rank] as const).reverse());
  return (score) => ((first.get(score) ?? 0) + (last.get(score) ?? 0)) / 2;
}
