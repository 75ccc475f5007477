import { studentTest } from "../metrics/inference.js";
import { holm } from "../metrics/statistics.js";
import { type Interval, type Test, VERDICT_LABELS, type Verdict } from "../records/judgement.js";
import type { TestSet } from "./basis.js";
import { type Assessed, type Difference, difference, isCollapsed, isHard } from "./contender.js";

export const ALPHA = 0.05;

export const METRIC_WORDS = { rocAuc: "ROC-AUC", balancedAccuracy: "balanced accuracy" } as const;

export function verdictMetric(...contenders: Assessed[]): Verdict["metric"] {
  return contenders.some(isHard) ? "balancedAccuracy" : "rocAuc";
}

export function withInterval({ estimate, interval: [low, high] }: { estimate: number; interval: Interval }): string {
  return `${estimate.toFixed(3)} (95% interval ${low.toFixed(3)} to ${high.toFixed(3)})`;
}

function againstChance({ units }: TestSet, row: Assessed): Difference | null {
  const metric = verdictMetric(row);
  const [estimate, interval] = [row.metrics[metric], row.intervals[metric]];
  if (estimate === null || !interval) return null;
  const { p } = studentTest(estimate - 0.5, row.draws[metric], units.ofRarerClass);
  // On pairs, balanced accuracy is 0.5 + (correct − reversed) / (2 · pairs), for which the sign test is exact.
  const exactP = isHard(row) && row.runs.length === 1 ? (row.measurements[0].pairs?.signTestP ?? 0) : 0;
  return { estimate, interval, p: Math.max(p, exactP) };
}

/** Holm's correction over the tests that there are. */
export function corrected(tests: readonly (Difference | null)[]): (Test | null)[] {
  const family = tests.filter((test) => test !== null);
  const adjusted = holm(family.map((test) => test.p));
  return tests.map((test) => test && { ...test, adjustedP: adjusted[family.indexOf(test)] });
}

/** 1 or −1 where a test shows a value above or below 0, else 0. */
export function directionOf(test: Test | null): number {
  if (!test || test.adjustedP >= ALPHA) return 0;
  return Number(test.interval[0] > 0) - Number(test.interval[1] < 0);
}

/** Why a test fails to show a value above `floor`, or null when it shows one. */
function shortfall({ interval: [low, high], p, adjustedP }: Test, floor: number): string | null {
  if (high < floor) return `which lies below ${floor}`;
  if (low <= floor) return `which reaches down to ${floor}`;
  if (adjustedP < ALPHA) return null;
  const correction = adjustedP > p ? " after Holm's correction" : "";
  return `which is too little evidence: p = ${adjustedP.toPrecision(2)}${correction}`;
}

function decide(row: Assessed, { metric, chance, baseline }: Evidence): [Verdict["level"], string] {
  const words = METRIC_WORDS[metric];
  if (row.runs.every(isCollapsed)) return ["collapsed", `Every row gets the same ${isHard(row) ? "answer" : "score"}.`];
  if (!chance) return ["undetermined", "The rows all have one label, so there are no classes to tell apart."];
  const figure = `Its ${words} is ${withInterval(chance)}`;
  const nearChance = shortfall(chance, 0.5);
  if (nearChance) {
    const test =
      chance.interval[0] > 0.5 && chance.p === row.measurements[0].pairs?.signTestP ? ", by the sign test" : "";
    return [
      "chance",
      `${figure}, ${nearChance}${test}. The data rule out a ${words} above ${chance.interval[1].toFixed(3)}.`,
    ];
  }
  if (!baseline) return ["better-than-chance", `${figure}, above 0.5.`];
  const lead = `Its difference from "${baseline.name}", the best baseline on validation, is ${withInterval(baseline)}`;
  const nearBaseline = shortfall(baseline, 0);
  return nearBaseline
    ? ["not-better-than-baseline", `${figure}, above chance. ${lead}, ${nearBaseline}.`]
    : ["better-than-baselines", `${figure}, above chance. ${lead}, above 0.`];
}

type Evidence = Pick<Verdict, "metric" | "chance" | "baseline">;

/** The verdict of each row of one table. A collapsed row is not tested, so it costs the others no power. */
export function verdicts(set: TestSet, rows: readonly Assessed[], rival: Assessed | null): Verdict[] {
  const tested = rows.map((row) => (row.runs.every(isCollapsed) ? null : row));
  const chances = corrected(tested.map((row) => row && againstChance(set, row)));
  const leads = corrected(tested.map((row) => row && rival && difference(set, row, rival, verdictMetric(row))));
  return rows.map((row, index) => {
    const lead = leads[index];
    const evidence = {
      metric: verdictMetric(row),
      chance: chances[index],
      baseline: lead && rival && { name: rival.name, ...lead },
    };
    const [level, reason] = decide(row, evidence);
    return { level, label: VERDICT_LABELS[level], reason, ...evidence };
  });
}
