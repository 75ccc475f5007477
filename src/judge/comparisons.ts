import { confusion, flagsAt, ratio } from "../metrics/confusion.js";
import { inAgreement, intervalOf } from "../metrics/inference.js";
import { METRICS, metricNames } from "../metrics/metric-table.js";
import { pointWithin, rocAuc, rocCurve } from "../metrics/ranking.js";
import { spreadOf } from "../metrics/statistics.js";
import type { Figures, Measurement, OperatingPoint } from "../records/figures.js";
import type { Difference } from "../records/judgement.js";
import { rowsWithout, type ScoredRows } from "../records/scored-rows.js";
import type { Verdict } from "../records/verdict.js";
import { recordOf } from "../support/group-by.js";
import { judgeBeyondLength } from "./beyond-length.js";
import { difference, differencesOf, type UnreadBounds } from "./differences.js";
import { simpleRivals, verdictMetric } from "./rivals.js";
import type { Runs, Sampled, TestSet } from "./test-set.js";
import { meanCounts, measureRuns, outputsAt, sampleAll, testSet } from "./test-set.js";
import { type JudgeOptions, type TunedRun, withStandIns } from "./tune.js";
import { type Evidence, evidenceOn, unlessTheRuleDecides, verdicts } from "./verdict.js";
import { calibrationWarning, effortWarning, flagWarnings } from "./warnings.js";

export interface Entrants {
  detectors: readonly Runs<TunedRun>[];
  baselines: readonly Runs<TunedRun>[];
  /** The share of vulnerable rows in validation. The `prevalence` baseline gives every row this probability. */
  prevalence: number;
  /** The pairs of detectors to compare, by their indexes. */
  contrasts: readonly (readonly number[])[];
}

/** How the entrants did on some of the rows. `results` has the detectors, the baselines, then any constant answers. */
export interface Comparisons {
  set: TestSet;
  results: { sampled: Sampled; measurements: Measurement[]; figures: Figures; verdict: Verdict }[];
  differences(): Difference[];
}

const hasUnread = ({ runs }: Runs<TunedRun>) => runs.some(({ unread }) => unread.length > 0);

export const CONSTANT_NAMES = ["flag-everything", "prevalence"];

function constantAnswers(rows: number, prevalence: number): Runs[] {
  const probabilities = new Float64Array(rows).fill(prevalence);
  const everything = { flags: new Uint8Array(rows).fill(1), scores: null, probabilities: null };
  const alwaysPrevalence = { flags: flagsAt(probabilities, 0.5), scores: probabilities, probabilities };
  return [everything, alwaysPrevalence].map((run, i) => ({
    name: CONSTANT_NAMES[i],
    runs: [run],
    isYesNo: !run.scores,
  }));
}

/** A run's rates at the lowest threshold that keeps validation within the false-positive budget. */
export function atValidationBudget(
  { truth, kept, facts }: Pick<TestSet, "truth" | "kept" | "facts">,
  { valid, scores }: TunedRun,
): OperatingPoint | null {
  if (!valid || !scores) return null;
  const curve = rocCurve(valid.labels, valid.scores);
  const own = kept.map((row) => scores[row]);
  const { tp, fp, fn, tn } = confusion(
    truth.labels,
    flagsAt(own, curve.thresholds[pointWithin(curve, facts.fprBudget)]),
  );
  return { missRate: ratio(fn, tp + fn), falsePositiveRate: ratio(fp, fp + tn) };
}

function meanAtValidationBudget(set: TestSet, runs: readonly TunedRun[]): Figures["atValidationBudget"] {
  const points = runs.flatMap((run) => atValidationBudget(set, run) ?? []);
  const [means, sd] = (["mean", "sd"] as const).map((part) =>
    recordOf(["missRate", "falsePositiveRate"], (rate) => spreadOf(points.map((point) => point[rate]))[part]),
  );
  return points.length > 0 ? { ...means, ...(points.length > 1 && { sd }) } : null;
}

/** The baseline with the highest validation ROC-AUC. */
function bestBaseline({ baselines }: Entrants) {
  const rated = baselines.flatMap(({ name, runs: [{ scores, valid }] }) =>
    scores ? { name, scores, merit: (valid && rocAuc(valid.labels, valid.scores)) ?? 0 } : [],
  );
  return rated.sort((a, b) => b.merit - a.merit).at(0);
}

function unreadBounds(
  file: ScoredRows,
  rows: readonly number[],
  { detectors }: Entrants,
  options: JudgeOptions,
): UnreadBounds | null {
  if (!detectors.some(hasUnread)) return null;
  const set = testSet(file, rows, options);
  // Counting a row as wrong against the flipped label counts it as right.
  const [right, wrong] = [file.label.map((label) => 1 - label), file.label].map((labels) => {
    const counted = detectors.map(({ runs, ...rest }) => ({
      ...rest,
      runs: runs.map((run) => withStandIns(run, run.unread, labels, "wrong")),
    }));
    return sampleAll(set, counted, ["rocAuc", "balancedAccuracy"]);
  });
  return { set, right, wrong };
}

/** The detectors' verdicts. A detector with unanswered rows is also judged without them, to see whether they decide. */
function detectorVerdicts(
  file: ScoredRows,
  set: TestSet,
  entrants: Entrants,
  sampled: readonly Sampled[],
  bounds: UnreadBounds | null,
): Verdict[] {
  const baseline = bestBaseline(entrants);
  const rivals = baseline && simpleRivals(set, baseline);
  const evidence = sampled.map((detector) => evidenceOn(set, detector, rivals));
  const answeredRows = entrants.detectors.map(({ runs }) => {
    const answered = new Set(
      rowsWithout(
        file,
        runs.flatMap((run) => run.unanswered),
      ),
    );
    return set.kept.filter((row) => answered.has(row));
  });
  const onAnswered = entrants.detectors.map((detector, place): Evidence => {
    if (answeredRows[place].length === set.kept.length) return evidence[place];
    const own = testSet(file, answeredRows[place], set.facts);
    const [alone] = sampleAll(own, [detector], [verdictMetric(detector)]);
    return evidenceOn(own, alone, baseline && simpleRivals(own, baseline));
  });
  const withoutRule = verdicts(onAnswered);
  const atBounds =
    bounds &&
    [bounds.right, bounds.wrong].map((table) =>
      verdicts(
        table.map((detector) => evidenceOn(bounds.set, detector, baseline && simpleRivals(bounds.set, baseline))),
      ),
    );
  return verdicts(evidence).map((verdict, place) => {
    const ifRead = atBounds && hasUnread(entrants.detectors[place]) ? atBounds.map((table) => table[place]) : [];
    const answered = onAnswered[place] === evidence[place] ? verdict : withoutRule[place];
    return unlessTheRuleDecides(verdict, answered, answeredRows[place].length, ifRead);
  });
}

/** Each metric's interval. Where a metric has the same null as the test against chance, the two are made to agree. */
function intervalsOf({ resampled, isYesNo }: Sampled, { metric, chance }: Verdict): Figures["intervals"] {
  const intervals: Figures["intervals"] = {};
  for (const name of metricNames()) {
    const [figure, { atChance }] = [resampled[name], METRICS[name]];
    const interval = figure && intervalOf(figure);
    if (!interval) continue;
    const isTested = chance && atChance !== undefined && (isYesNo || name === metric);
    intervals[name] = isTested ? inAgreement({ ...figure, interval }, chance.adjustedP, atChance).interval : interval;
  }
  return intervals;
}

/**
 * Every figure and verdict of the entrants on the `kept` rows, all from the same resamples. `readable` is `kept` plus
 * the rows with unread answers that `--invalid omit` left out.
 */
export function compareOn(
  file: ScoredRows,
  kept: readonly number[],
  entrants: Entrants,
  options: JudgeOptions,
  readable = kept,
): Comparisons {
  const set = testSet(file, kept, options);
  const bounds = unreadBounds(file, readable, entrants, options);
  const tuned = [...entrants.detectors, ...entrants.baselines];
  const showsBaselines = entrants.baselines.length > 0 || entrants.detectors.length === 0;
  // Flagging everything is always measured, since a warning compares F1 with it.
  const constant = constantAnswers(file.label.length, entrants.prevalence).slice(0, showsBaselines ? 2 : 1);
  const sampled = sampleAll(set, [...tuned, ...constant]);
  const [detectors, fitted, constants] = [entrants.detectors.length, entrants.baselines.length, 2].map((count) =>
    sampled.splice(0, count),
  );
  const baselines = showsBaselines ? [...fitted, ...constants] : [];
  const judged = [
    ...detectorVerdicts(file, set, entrants, detectors, bounds),
    ...verdicts(baselines.map((baseline) => evidenceOn(set, baseline))),
  ];
  const onPairs = judgeBeyondLength(set, detectors, baselines);

  const results = [...detectors, ...baselines].map((own, place) => {
    const runs = tuned[place]?.runs ?? [];
    const { measurements, ...means } = measureRuns(set.truth, own.runs, options.fprBudget);
    const atFull = runs.flatMap(({ under, given }) =>
      given.fullTuning ? outputsAt(under(given.fullTuning), kept) : [],
    );
    const overBaselines = (place < detectors.length ? fitted : []).map(({ name, resampled }) => [
      name,
      difference(set, own.resampled.rocAuc, resampled.rocAuc),
    ]);
    const figures: Figures = {
      rows: kept.length,
      ...means,
      intervals: intervalsOf(own, judged[place]),
      undefinedMetrics: Object.assign({}, ...measurements.map((run) => run.undefinedMetrics)),
      confusion: meanCounts(measurements.map((run) => run.confusion)),
      ...(atFull.length > 0 && { pairsAtFullThreshold: measureRuns(set.truth, atFull, options.fprBudget).pairs }),
      beyondLength: onPairs?.of(own) ?? null,
      atValidationBudget: meanAtValidationBudget(set, runs),
      overBaselines: Object.fromEntries(overBaselines.filter(([, test]) => test)),
      warnings: [
        ...flagWarnings(set, own, constants[0]),
        ...effortWarning(set.facts, means.metrics, judged[place]),
        ...new Set(runs.flatMap(calibrationWarning)),
      ],
    };
    return { sampled: own, measurements, figures, verdict: judged[place] };
  });
  const contrasted = detectors.map((own, place) => ({ tuned: tuned[place], sampled: own, verdict: judged[place] }));
  return { set, results, differences: () => differencesOf(set, contrasted, entrants.contrasts, onPairs, bounds) };
}
