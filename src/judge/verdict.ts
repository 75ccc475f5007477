import { isConstant } from "../metrics/calibration.js";
import { rocAuc } from "../metrics/ranking.js";
import { percentileInterval, studentTest } from "../metrics/statistics.js";
import type { Judgement, Result, Verdict } from "../records/judgement.js";
import { VERDICT_LABELS } from "../records/judgement.js";
import type { Estimate, Test } from "../records/scores.js";
import { sentences } from "../support/text.js";
import type { Runs, Sampled, TestSet } from "./measure.js";
import { corrected, difference, directionOf, isCloseCall, isCollapsed, isHard, pairedDraws } from "./measure.js";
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

/** For an interval that leaves out `floor`, where the test shows nothing or only just does. */
function doubt(test: Test, floor: number): string {
  const { interval, p, adjustedP } = test;
  if (interval[0] <= floor && interval[1] >= floor) return "";
  const evidence = `p = ${adjustedP.toPrecision(2)}${adjustedP > p ? " after Holm's correction" : ""}`;
  if (directionOf(test, floor) === 0) return `, but that is too little evidence: ${evidence}`;
  return isCloseCall(test) ? `, which is a close call: ${evidence}` : "";
}

/** The words for a lead that is not shown to be above 0. */
function notBetter(lead: number): string {
  return lead > 0 ? "not clearly better" : "no better";
}

/** Such as `no better than the tokens baseline: the difference is …`. */
function standing(test: Test, rival: string): string {
  return `${["worse", notBetter(test.estimate), "better"][directionOf(test) + 1]} than ${rival}: the difference is ${withInterval(test)}${doubt(test, 0)}`;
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
  if (directionOf(chance, 0.5) === 0) {
    const bySigns = chance.interval[0] > 0.5 && chance.p === detector.measurements[0].pairs?.signTestP;
    const most = chance.interval[1].toFixed(3);
    const bound =
      most === "1.000" ? "The rows are too few to tell more." : `The data rule out a ${words} above ${most}.`;
    return [
      "chance",
      `${figure}, where guessing gives 0.5${doubt(chance, 0.5)}${bySigns ? ", by the sign test" : ""}. ${bound}`,
    ];
  }
  if (!baseline) return ["better-than-chance", `${figure}, where guessing gives 0.5${doubt(chance, 0.5)}.`];
  const lead = `${figure}${doubt(chance, 0.5)}. It is ${standing(baseline, `the ${baseline.name} baseline`)}.`;
  if (directionOf(baseline) <= 0) return ["not-better-than-baseline", lead];
  if (!length) return ["better-than-baselines", lead];
  const rule = `the rule "${length.vulnerable} means vulnerable"`;
  if (directionOf(length) > 0)
    return ["better-than-baselines", isCloseCall(length) ? `${lead} It is ${standing(length, rule)}.` : lead];
  return ["not-better-than-baseline", `${lead} But it is ${standing(length, rule)}.`];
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
  const [own, ofEverything] = [detector, everything].map(({ metrics }) => metrics.f1 ?? 0);
  return sentences([
    collapsed > 0 && `Every row gets the same score${inRuns(collapsed)}.`,
    degenerate > 0 && `The threshold flags every row or none${inRuns(degenerate)}, though the scores vary.`,
    f1Lead !== null &&
      f1Lead[0] <= 0 &&
      `F1 is ${notBetter(own - ofEverything)} than that of flagging everything, ${ofEverything.toFixed(3)}.`,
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
    method === "platt" ? "Platt scaling ended on its bound" : `the temperature ended on its bound, ${temperature}`;
  return [`The probabilities are doubtful, since ${what}: the validation scores ${cause}.`];
}

/** Which of the first two detectors is better. `better` is null when the data cannot tell them apart. */
export function whichIsBetter({ data, detectors: [a, b], differences }: Judgement) {
  const lead = differences.find(({ decides }) => decides);
  const metric = [a, b].some(({ verdict }) => verdict.metric !== "rocAuc") ? "balancedAccuracy" : "rocAuc";
  const outcome = (better: "a" | "b" | null, label: string, reason: string) => ({ better, label, reason, metric });
  if (!lead) return outcome(null, "No verdict", a.verdict.reason);
  const opening = data.copies ? "On the test rows that training has not seen, the" : "The";
  const [low, high] = lead.interval;
  const minus = (first: Result, second: Result, by: Omit<Estimate, "p">) =>
    `${opening} ${METRIC_WORDS[metric]} of ${first.name} minus that of ${second.name} is ${withInterval(by)}`;
  const figure = minus(a, b, lead);
  const reversed = minus(b, a, { estimate: -lead.estimate, interval: [-high, -low] });
  const close = isCloseCall(lead) ? `, with p = ${lead.adjustedP?.toPrecision(2)}` : "";
  if (directionOf(lead) > 0) return outcome("a", `${a.name} is better than ${b.name}`, `${figure}${close}.`);
  if (directionOf(lead) < 0) return outcome("b", `${b.name} is better than ${a.name}`, `${reversed}${close}.`);
  const includesZero = low <= 0 && high >= 0;
  const cause = includesZero
    ? "so either could be ahead"
    : `but that is too little evidence: p = ${lead.p?.toPrecision(2)}`;
  return outcome(null, "Not distinguishable", `${figure}, ${cause}.`);
}
