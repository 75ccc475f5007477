import type { Remarks } from "../data/predictions/remarks.js";
import type { Truth } from "../metrics/bootstrap.js";
import { TOP_COUNTS } from "../metrics/lines.js";
import type { WrongPair } from "../records/judgement.js";
import type { TunedRun } from "./tune.js";

const SHOWN = 5;

/**
 * The pairs among the `kept` rows whose fix most outscores the vulnerable half, worst first, or under hard labels the
 * first reversed ones. A pair with an unanswered half has no scores to show.
 */
export function wrongPairsOf(
  { pairs }: Truth,
  kept: readonly number[],
  run: TunedRun,
  { lines, responses }: Remarks,
): WrongPair[] {
  const values = run.probabilities ?? run.scores ?? run.flags;
  const unanswered = new Set(run.unanswered);
  const gapOf = ({ vulnerable, fixed }: Truth["pairs"][number]) => values[fixed] - values[vulnerable];
  return pairs
    .map(({ vulnerable, fixed }) => ({ vulnerable: kept[vulnerable], fixed: kept[fixed] }))
    .filter((pair) => gapOf(pair) > 0 && !unanswered.has(pair.vulnerable) && !unanswered.has(pair.fixed))
    .sort((a, b) => gapOf(b) - gapOf(a))
    .slice(0, SHOWN)
    .map(({ vulnerable, fixed }) => ({
      vulnerable,
      fixed,
      scores: run.scores && { vulnerable: values[vulnerable], fixed: values[fixed] },
      ...(lines && { named: [...new Set(lines[vulnerable])].slice(0, TOP_COUNTS.top5) }),
      ...(responses && { responses: { vulnerable: responses[vulnerable], fixed: responses[fixed] } }),
    }));
}
