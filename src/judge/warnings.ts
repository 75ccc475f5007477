import { isConstant } from "../metrics/calibration.js";
import { METRICS, type Metrics } from "../metrics/metric-table.js";
import { rocAuc } from "../metrics/ranking.js";
import type { SetFacts } from "../records/judgement.js";
import type { Gap, Shift, Slice, Slices } from "../records/slices.js";
import { beatsChance, type Verdict } from "../records/verdict.js";
import { counted, listOf, sentences } from "../support/text.js";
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

/** Warns if a detector beats chance, but a reviewer would find as much by reading in a random order. */
export function effortWarning({ effort }: SetFacts, metrics: Metrics, verdict: Verdict): string[] {
  const { recallAtEffort: found, recallAtEffortPerLine: perLine } = metrics;
  if (found === null || found > effort || !beatsChance(verdict)) return [];
  const percent = (share: number) => `${Number((100 * share).toFixed(1))}%`;
  const remedy =
    perLine !== null && perLine > effort ? ` Ranking by probability per line finds ${percent(perLine)}.` : "";
  return [
    `Its ranking saves no effort: reading ${percent(effort)} of the lines in its order finds ${percent(found)} of the ` +
      `vulnerable functions, and a random order finds ${percent(effort)}.${remedy}`,
  ];
}

const SLICES_NAMED = 3;

/** Names the parts of a set on which a detector does worse, even allowing for how many were tested. */
export function worseSlices({ withinLength: _, ...byColumn }: Slices, shifts: readonly Shift[]): string[] {
  const fall = ({ metric, others, estimate }: Gap) =>
    `${METRICS[metric].label} ${(others + estimate).toFixed(3)} against ${others.toFixed(3)}`;
  const ofShifts = shifts.flatMap(({ after, change, datedByCve }) =>
    change?.isWorse ? `${after?.name}${datedByCve ? ", going by the years of CVEs" : ""} (${fall(change)})` : [],
  );
  const ofColumns = Object.entries<Slice[]>(byColumn).flatMap(([column, slices]) =>
    slices.flatMap(({ name, gap }) =>
      gap?.isWorse ? `${column === "cwe" ? "" : `${column} `}${name} (${fall(gap)})` : [],
    ),
  );
  const more = ofColumns.length - SLICES_NAMED;
  const named = sentences([...ofShifts, ...ofColumns.slice(0, SLICES_NAMED), more > 0 && counted(more, "more slice")]);
  return named.length > 0 ? [`It does worse on ${listOf(named)}, after correction for the number of slices.`] : [];
}

/** Warns if the fit of a calibration ended on a bound. */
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
