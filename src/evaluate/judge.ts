import { isConstant } from "../metrics/calibration.js";
import { percentileInterval } from "../metrics/inference.js";
import type { Judgement } from "../records/judgement.js";
import type { Calibration } from "../records/scores.js";
import type { TestSet } from "./basis.js";
import {
  type Assessed,
  assess,
  type Contender,
  flagEverything,
  isCollapsed,
  isHard,
  pairedDraws,
} from "./contender.js";
import { METRIC_WORDS, verdictMetric, verdicts } from "./verdict.js";

export type Judged = Assessed & Judgement;

interface Field {
  detectors: readonly Contender[];
  /** A table of their own, judged against chance. */
  baselines: readonly Contender[];
  /** The baseline that the detectors must beat. */
  rival: Contender | null;
}

/** Gives each detector and baseline its intervals, verdict and warnings on one set. */
export function judge(set: TestSet, field: Field): { detectors: Judged[]; baselines: Judged[] } {
  const everything = flagEverything(set.basis.rows);
  const all = [...new Set([...field.detectors, ...field.baselines, everything, field.rival])].filter(
    (row) => row !== null,
  );
  const assessed = assess(set, all);
  const of = (contender: Contender) => assessed[all.indexOf(contender)];
  const table = (rows: Assessed[], rival: Assessed | null): Judged[] =>
    verdicts(set, rows, rival).map((verdict, index) => ({
      ...rows[index],
      verdict,
      warnings: verdict.chance ? warningsOf(rows[index], of(everything)) : [],
    }));
  return {
    detectors: table(field.detectors.map(of), field.rival && of(field.rival)),
    baselines: table(field.baselines.map(of), null),
  };
}

function inRuns(count: number, { runs }: Contender): string {
  return runs.length > 1 ? ` in ${count} of ${runs.length} runs` : "";
}

function warningsOf(row: Assessed, everything: Assessed): string[] {
  const warnings: string[] = [];
  const metric = verdictMetric(row);
  if ((row.intervals[metric]?.[1] ?? 1) < 0.5) {
    const what = isHard(row) ? "answers" : "scores";
    warnings.push(`The ${what} look inverted: ${METRIC_WORDS[metric]} is clearly below 0.5.`);
  }
  const collapsed = row.runs.filter(isCollapsed).length;
  if (collapsed > 0) warnings.push(`Every row gets the same score${inRuns(collapsed, row)}.`);
  const degenerate = row.runs.filter((run) => !isCollapsed(run) && isConstant(run.flags)).length;
  if (degenerate > 0) {
    warnings.push(`The threshold is degenerate${inRuns(degenerate, row)}: scores vary, but every row gets one flag.`);
  }
  if ((percentileInterval(pairedDraws(row, everything, "f1"))?.[0] ?? 1) <= 0) {
    warnings.push(`F1 is no better than that of flagging everything, ${everything.metrics.f1?.toFixed(3)}.`);
  }
  return warnings;
}

/** Says so when a calibration ended on a bound. */
export function calibrationWarnings(calibrations: readonly (Calibration | null)[]): string[] {
  const warnings = calibrations.flatMap((calibration) => {
    if (!calibration?.atBound) return [];
    const cause = calibration.temperature < 1 ? "barely vary, or separate the classes" : "do not follow the labels";
    return [`The temperature ended on its bound, ${calibration.temperature}: the validation scores ${cause}.`];
  });
  return [...new Set(warnings)];
}
