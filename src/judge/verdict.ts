import { isConstant } from "../metrics/calibration.js";
import { rocAuc } from "../metrics/ranking.js";
import { percentileInterval, studentTest } from "../metrics/statistics.js";
import type { Judgement, Verdict } from "../records/judgement.js";
import { VERDICT_LABELS } from "../records/judgement.js";
import type { Estimate, Test } from "../records/scores.js";
import { sentences } from "../support/text.js";
import type { Runs, Sampled, TestSet } from "./measure.js";
import { ALPHA, corrected, difference, directionOf, isCollapsed, isHard, pairedDraws } from "./measure.js";
import type { TunedRun } from "./tune.js";

const METRIC_WORDS = { rocAuc: "ROC-AUC", balancedAccuracy: "balanced accuracy" } as const;

/** What a detector must beat, by the metric that it is judged on. */
export type Rivals = Partial<Record<Verdict["metric"], { baseline: Sampled; length: Sampled | null }>>;

type Evidence = Pick<Verdict, "metric" | "chance" | "baseline" | "length">;

export function verdictMetric(...detectors: Runs[]): Verdict["metric"] {
  return detectors.some(isHard) ? "balancedAccuracy" : "rocAuc";
}

export function withInterval({ estimate, interval: [low, high] }: Omit<Estimate, "p">): string {
  return `${estimate.toFixed(3)} (95% interval ${low.toFixed(3)} to ${high.toFixed(3)})`;
}

function againstChance({ units }: TestSet, detector: Sampled): Estimate | null {
  const metric = verdictMetric(detector);
  const [estimate, interval] = [detector.metrics[metric], detector.intervals[metric]];
  if (estimate === null || !interval) return null;
  const { p } = studentTest(estimate - 0.5, detector.draws[metric], units.ofRarerClass);
  // On pairs, balanced accuracy is 0.5 + (correct − reversed) / (2 · pairs), for which the sign test is exact.
  const isExact = isHard(detector) && detector.runs.length === 1;
  return { estimate, interval, p: Math.max(p, isExact ? (detector.measurements[0].pairs?.signTestP ?? 0) : 0) };
}

/** Why a test fails to show a value above `floor`, or null when it shows one. */
function shortfall(test: Test, floor: number): string | null {
  const { interval, p, adjustedP } = test;
  if (directionOf(test, floor) > 0) return null;
  if (interval[1] < floor && adjustedP < ALPHA) return `which lies below ${floor}`;
  if (interval[0] <= floor && interval[1] >= floor) return `which reaches down to ${floor}`;
  return `which is too little evidence: p = ${adjustedP.toPrecision(2)}${adjustedP > p ? " after Holm's correction" : ""}`;
}

function decide(detector: Sampled, { metric, chance, baseline, length }: Evidence): [Verdict["level"], string] {
  const words = METRIC_WORDS[metric];
  const outputs = isHard(detector) ? "answer" : "score";
  if (detector.runs.every(isCollapsed)) return ["collapsed", `Every row gets the same ${outputs}.`];
  if (!chance) return ["undetermined", "The rows all have one label, so there are no classes to tell apart."];
  const figure = `Its ${words} is ${withInterval(chance)}`;
  if (directionOf(chance, 0.5) < 0) {
    const cause = `Its ${outputs}s run against the labels: they may be those of "benign", or follow what marks benign rows, such as a fix's length.`;
    return ["inverted", `${figure}, clearly below 0.5. ${cause}`];
  }
  const nearChance = shortfall(chance, 0.5);
  if (nearChance) {
    const bySigns = chance.interval[0] > 0.5 && chance.p === detector.measurements[0].pairs?.signTestP;
    const excluded = `The data rule out a ${words} above ${chance.interval[1].toFixed(3)}.`;
    return ["chance", `${figure}, ${nearChance}${bySigns ? ", by the sign test" : ""}. ${excluded}`];
  }
  if (!baseline) return ["better-than-chance", `${figure}, above 0.5.`];
  const lead = `${figure}, above chance. Its difference from "${baseline.name}", the best baseline on validation, is ${withInterval(baseline)}`;
  const nearBaseline = shortfall(baseline, 0);
  if (nearBaseline) return ["not-better-than-baseline", `${lead}, ${nearBaseline}.`];
  const nearLength = length && shortfall(length, 0);
  if (!length || !nearLength) return ["better-than-baselines", `${lead}, above 0.`];
  const rule = `But it is no better than the rule "${length.vulnerable} means vulnerable"`;
  return ["not-better-than-baseline", `${lead}. ${rule}: that difference is ${withInterval(length)}, ${nearLength}.`];
}

/** The verdict of each detector of one table. A collapsed one is not tested, so it costs the others no power. */
export function verdicts(set: TestSet, detectors: readonly Sampled[], rivals: Rivals = {}): Verdict[] {
  const tested = detectors.map((detector) => (detector.runs.every(isCollapsed) ? null : detector));
  const chances = corrected(tested.map((detector) => detector && againstChance(set, detector)));
  const [overBaseline, overLength] = (["baseline", "length"] as const).map((which) =>
    corrected(
      tested.map((detector) => {
        const rival = detector && rivals[verdictMetric(detector)]?.[which];
        return rival ? difference(set, detector, rival, verdictMetric(detector)) : null;
      }),
    ),
  );
  return detectors.map((detector, index) => {
    const metric = verdictMetric(detector);
    const [rival, lead, lengthLead] = [rivals[metric], overBaseline[index], overLength[index]];
    const evidence: Evidence = {
      metric,
      chance: chances[index],
      baseline: lead && rival ? { name: rival.baseline.name, ...lead } : null,
      length: lengthLead && { vulnerable: rival?.length?.name === "longer" ? "longer" : "shorter", ...lengthLead },
    };
    const [level, reason] = decide(detector, evidence);
    return { level, label: VERDICT_LABELS[level], reason, ...evidence };
  });
}

/** What else a reader must know of a detector's figures. `everything` flags every row. */
export function warningsOf(detector: Sampled, everything: Sampled): string[] {
  const { runs } = detector;
  const inRuns = (count: number) => (runs.length > 1 ? ` in ${count} of ${runs.length} runs` : "");
  const collapsed = runs.filter(isCollapsed).length;
  const degenerate = runs.filter((run) => !isCollapsed(run) && isConstant(run.flags)).length;
  const f1Lead = percentileInterval(pairedDraws(detector, everything, "f1"));
  return sentences([
    collapsed > 0 && `Every row gets the same score${inRuns(collapsed)}.`,
    degenerate > 0 && `The threshold is degenerate${inRuns(degenerate)}: scores vary, but every row gets one flag.`,
    f1Lead !== null &&
      f1Lead[0] <= 0 &&
      `F1 is no better than that of flagging everything, ${everything.metrics.f1?.toFixed(3)}.`,
  ]);
}

/** Says so when a calibration ended on a bound. */
export function calibrationWarning({ tuning: { calibration }, valid }: TunedRun): string[] {
  if (!calibration?.atBound || !valid) return [];
  const { method, temperature } = calibration;
  const follows = (rocAuc(valid.labels, valid.scores) ?? 0) > 0.6;
  const tooFlat = follows ? "are all too high or too low, which Platt scaling mends" : "do not follow the labels";
  const cause = temperature === 0.01 ? "barely vary, or separate the classes" : tooFlat;
  const what =
    method === "platt" ? "Platt scaling ended on its bound" : `The temperature ended on its bound, ${temperature}`;
  return [`${what}: the validation scores ${cause}.`];
}

/** Which of the first two detectors is better. `better` is null when the data cannot tell them apart. */
export function whichIsBetter({ data, detectors: [a, b], differences }: Judgement) {
  const lead = differences.find(({ decides }) => decides);
  const metric = [a, b].some(({ verdict }) => verdict.metric !== "rocAuc") ? "balancedAccuracy" : "rocAuc";
  const outcome = (better: "a" | "b" | null, label: string, reason: string) => ({ better, label, reason, metric });
  if (!lead) return outcome(null, "No verdict", a.verdict.reason);
  const opening = data.copies ? "On the test rows that training has not seen, the" : "The";
  const figure = `${opening} ${METRIC_WORDS[metric]} of ${a.name} minus that of ${b.name} is ${withInterval(lead)}`;
  if (directionOf(lead) > 0) return outcome("a", `${a.name} is better than ${b.name}`, `${figure}, above 0.`);
  if (directionOf(lead) < 0) return outcome("b", `${b.name} is better than ${a.name}`, `${figure}, below 0.`);
  const includesZero = lead.interval[0] <= 0 && lead.interval[1] >= 0;
  const cause = includesZero ? "includes 0" : `is too little evidence: p = ${lead.p?.toPrecision(2)}`;
  return outcome(null, "Not distinguishable", `${figure}, which ${cause}.`);
}
