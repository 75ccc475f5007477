import { isConstant } from "../metrics/calibration.js";
import { rocAuc } from "../metrics/ranking.js";
import { sentences } from "../support/text.js";
import { difference } from "./differences.js";
import { answersOf, hasCollapsed, type Sampled, type TestSet } from "./test-set.js";
import type { TunedRun } from "./tune.js";
import { notBetter } from "./verdict.js";

/** What a reader must know of a detector's flags. `everything` flags every row. */
export function flagWarnings(set: TestSet, detector: Sampled, everything: Sampled): string[] {
  const { runs, resampled } = detector;
  if (hasCollapsed(detector) || isConstant(set.truth.labels)) return [];
  const inRuns = (count: number) => (runs.length > 1 ? ` in ${count} of ${runs.length} runs` : "");
  const collapsed = answersOf(detector).filter(isConstant).length;
  const degenerate = runs.filter((run) => isConstant(run.flags)).length - collapsed;
  const gain = difference(set, resampled.f1, everything.resampled.f1);
  return sentences([
    collapsed > 0 && `Every row gets the same score${inRuns(collapsed)}.`,
    degenerate > 0 && `The threshold flags every row or none${inRuns(degenerate)}, though the scores vary.`,
    gain &&
      gain.interval[0] <= 0 &&
      `F1 is ${notBetter(gain.estimate)} than that of flagging everything, ${everything.resampled.f1?.estimate.toFixed(3)}.`,
  ]);
}

/** Says so when a calibration ended on a bound. */
export function calibrationWarning({ tuning: { calibration }, valid }: TunedRun): string[] {
  if (!calibration?.atBound || !valid) return [];
  const { method, temperature } = calibration;
  const follows = (rocAuc(valid.labels, valid.scores) ?? 0) > 0.6;
  const tooFlat = follows ? "are all too high or too low, which Platt scaling corrects" : "do not follow the labels";
  const cause = temperature === 0.01 ? "barely vary, or separate the classes" : tooFlat;
  const what =
    method === "platt" ? "Platt scaling ended on its bound" : `the temperature ended on its bound, ${temperature}`;
  return [`The probabilities are doubtful, since ${what}: the validation scores ${cause}.`];
}
