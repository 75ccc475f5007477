import type { Remarks, ToolFinding } from "../data/predictions/remarks.js";
import { ratio } from "../metrics/confusion.js";
import type { Truth } from "../metrics/measure.js";
import { pairOutcomes } from "../metrics/pairs.js";
import { sum } from "../metrics/statistics.js";
import type { OwnFlags, RuleFigures, RulesResult } from "../records/judgement.js";
import { untuned } from "../records/tuning.js";
import { measureRuns, outputsAt, type TestSet } from "./test-set.js";
import type { TunedRun } from "./tune.js";

/** `counts` has the number of findings in each row. */
function figuresOf({ labels, pairs }: Truth, counts: readonly number[]): RuleFigures {
  const flagged = labels.filter((_, row) => counts[row] > 0);
  const vulnerable = flagged.filter(Boolean).length;
  return {
    findings: sum(counts),
    flagged: flagged.length,
    vulnerable,
    precision: ratio(vulnerable, flagged.length),
    beforeFix: sum(pairs.map((pair) => counts[pair.vulnerable])),
    afterFix: sum(pairs.map((pair) => Math.min(counts[pair.vulnerable], counts[pair.fixed]))),
    pairs: pairs.length > 0 ? pairOutcomes(pairs, counts.map(Math.sign)) : null,
  };
}

/** What each of an analyser's rules finds in a set. Undefined for any other detector. */
export function judgeRules({ truth, kept }: TestSet, { findings, unparsed }: Remarks): RulesResult | undefined {
  if (!findings) return undefined;
  const figuresFor = (holds: (finding: ToolFinding) => boolean) => {
    const counts = kept.map((row) => findings[row].filter(holds).length);
    return figuresOf(truth, counts);
  };
  const names = [...new Set(kept.flatMap((row) => findings[row].map(({ rule }) => rule)))].sort();
  const byRule = names
    .map((rule) => ({ rule, ...figuresFor((finding) => finding.rule === rule) }))
    .sort((a, b) => b.flagged - a.flagged);
  const afterFix = sum(byRule.map((figures) => figures.afterFix));
  return { all: { ...figuresFor(() => true), afterFix }, byRule, unparsed: kept.filter((row) => unparsed?.[row]) };
}

/** The metrics of an LLM's or an analyser's own flags, before tuning. Undefined if no threshold was tuned. */
export function judgeOwnFlags({ truth, kept, facts }: TestSet, runs: readonly TunedRun[]): OwnFlags | undefined {
  const hasOwnFlags = runs.every(({ given: { test } }) => test.flags && (test.responses ?? test.findings));
  if (!hasOwnFlags || runs.every(({ tuning }) => tuning.thresholdSource === "file")) return undefined;
  const outputs = runs.map(({ under, given }) => outputsAt(under(untuned(given.test)), kept));
  const { metrics, pairs } = measureRuns(truth, outputs, facts.fprBudget);
  return { metrics, pairs };
}
