import { excerptChanges } from "../audit/pair-excerpt.js";
import { TOP_COUNTS } from "../metrics/lines.js";
import type { Pair } from "../metrics/pairs.js";
import type { DifferingPair, Judgement, WrongPair } from "../records/judgement.js";
import type { TestSet } from "./test-set.js";
import type { TunedRun } from "./tune.js";

/** How many pairs to list. Hard labels cannot be ranked, so more are shown. `differing` counts for each kind. */
const SHOWN = { scored: 5, hard: 100, differing: 30 };

/** The pairs that all the runs answered, by their rows' positions in the whole set. */
function answeredPairs({ truth, kept }: TestSet, runs: readonly TunedRun[]): Pair[] {
  const unanswered = new Set(runs.flatMap((run) => run.unanswered));
  return truth.pairs
    .map(({ vulnerable, fixed }) => ({ vulnerable: kept[vulnerable], fixed: kept[fixed] }))
    .filter(({ vulnerable, fixed }) => !unanswered.has(vulnerable) && !unanswered.has(fixed));
}

/**
 * The pairs whose fix outscores the vulnerable half by most, worst first. For hard labels, the first reversed pairs.
 * Pairs with an unanswered half are left out.
 */
export function wrongPairsOf(set: TestSet, run: TunedRun, isYesNo: boolean): WrongPair[] {
  const { lines, responses } = run.given.test;
  const values = isYesNo ? run.flags : (run.probabilities ?? run.scores ?? run.flags);
  const gapOf = ({ vulnerable, fixed }: Pair) => values[fixed] - values[vulnerable];
  return answeredPairs(set, [run])
    .filter((pair) => gapOf(pair) > 0)
    .sort((a, b) => gapOf(b) - gapOf(a))
    .slice(0, isYesNo ? SHOWN.hard : SHOWN.scored)
    .map(({ vulnerable, fixed }) => ({
      vulnerable,
      fixed,
      scores: isYesNo ? null : { vulnerable: values[vulnerable], fixed: values[fixed] },
      ...(lines && { named: [...new Set(lines[vulnerable])].slice(0, TOP_COUNTS.top5) }),
      ...(responses && { responses: { vulnerable: responses[vulnerable], fixed: responses[fixed] } }),
    }));
}

/** The pairs of a set that two runs both answered and flag differently. */
export function differingPairsOf(set: TestSet, runs: readonly TunedRun[]): Judgement["differingPairs"] {
  const differing = answeredPairs(set, runs).flatMap((pair): DifferingPair[] => {
    const flagged: DifferingPair["flagged"] = runs.map(({ flags }) => [
      flags[pair.vulnerable] === 1,
      flags[pair.fixed] === 1,
    ]);
    if (flagged[0].join() === flagged[1].join()) return [];
    const place = flagged.findIndex(([vulnerable, fixed]) => vulnerable && !fixed);
    return [{ ...pair, correct: (["a", "b"] as const)[place] ?? "neither", flagged }];
  });
  const [a, b, neither] = ["a", "b", "neither"].map((who) => differing.filter(({ correct }) => correct === who));
  return {
    counts: { a: a.length, b: b.length, neither: neither.length },
    pairs: [a, b, neither].flatMap((pairs) => pairs.slice(0, SHOWN.differing)),
  };
}

/** Adds the code of each pair that a judgement lists. */
export function withExcerpts(judged: Judgement, rows: readonly { func: string }[]): Judgement {
  const withCode = <Listed extends Pair>(pair: Listed) => ({
    ...pair,
    excerpt: { ...excerptChanges(rows[pair.vulnerable].func, rows[pair.fixed].func), stops: [] },
  });
  const { detectors, differingPairs } = judged;
  return {
    ...judged,
    detectors: detectors.map((result) => ({ ...result, wrongPairs: result.wrongPairs.map(withCode) })),
    ...(differingPairs && { differingPairs: { ...differingPairs, pairs: differingPairs.pairs.map(withCode) } }),
  };
}
