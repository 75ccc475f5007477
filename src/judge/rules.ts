import type { Remarks, ToolFinding } from "../data/predictions/remarks.js";
import type { Truth } from "../metrics/bootstrap.js";
import { ratio } from "../metrics/confusion.js";
import { pairOutcomes } from "../metrics/pairs.js";
import type { RuleFigures, RulesResult } from "../records/judgement.js";

/** `counts` has the number of findings in each row. */
function figuresOf({ labels, pairs }: Truth, counts: readonly number[]): RuleFigures {
  const flagged = labels.filter((_, row) => counts[row] > 0);
  const vulnerable = flagged.filter(Boolean).length;
  const sumOverPairs = (term: (pair: Truth["pairs"][number]) => number) =>
    pairs.reduce((sum, pair) => sum + term(pair), 0);
  return {
    findings: counts.reduce((sum, count) => sum + count, 0),
    flagged: flagged.length,
    vulnerable,
    precision: ratio(vulnerable, flagged.length),
    beforeFix: sumOverPairs((pair) => counts[pair.vulnerable]),
    afterFix: sumOverPairs((pair) => Math.min(counts[pair.vulnerable], counts[pair.fixed])),
    pairs: pairs.length > 0 ? pairOutcomes(pairs, counts.map(Math.sign)) : null,
  };
}

/** What each of an analyser's rules finds in the `kept` rows, of which `truth` is. Undefined for any other detector. */
export function judgeRules(
  truth: Truth,
  kept: readonly number[],
  { findings, unparsed }: Remarks,
): RulesResult | undefined {
  if (!findings) return undefined;
  const countsOf = (holds: (finding: ToolFinding) => boolean) => kept.map((row) => findings[row].filter(holds).length);
  const names = [...new Set(kept.flatMap((row) => findings[row].map(({ rule }) => rule)))].sort();
  const byRule = names
    .map((rule) => ({
      rule,
      ...figuresOf(
        truth,
        countsOf((finding) => finding.rule === rule),
      ),
    }))
    .sort((a, b) => b.flagged - a.flagged);
  const afterFix = byRule.reduce((sum, figures) => sum + figures.afterFix, 0);
  return {
    all: {
      ...figuresOf(
        truth,
        countsOf(() => true),
      ),
      afterFix,
    },
    byRule,
    unparsed: kept.filter((row) => unparsed?.[row]),
  };
}
