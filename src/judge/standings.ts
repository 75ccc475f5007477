import type { Outputs } from "../metrics/bootstrap.js";
import { bestAmongScores, flagsAt } from "../metrics/confusion.js";
import { RESAMPLED_METRICS } from "../metrics/metric-names.js";
import { rocAuc } from "../metrics/ranking.js";
import { holm, spreadOf } from "../metrics/statistics.js";
import type { Difference, Figures, Verdict } from "../records/judgement.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { onlyRows } from "../records/scored-rows.js";
import { groupBy, recordOf } from "../support/group-by.js";
import type { PairJudge } from "./beyond-length.js";
import { judgeBeyondLength } from "./beyond-length.js";
import type { Runs, Sampled, TestSet } from "./measure.js";
import { difference, isHard, meanCounts, meanPairs, operatingPoint, resampleAll, testSet } from "./measure.js";
import type { JudgeOptions, TunedRun } from "./tune.js";
import { outputsAt } from "./tune.js";
import type { Rivals } from "./verdict.js";
import { calibrationWarning, verdictMetric, verdicts, warningsOf } from "./verdict.js";

type Tuned = Runs<TunedRun>;

export interface Field {
  detectors: readonly Tuned[];
  baselines: readonly Tuned[];
  /** The share of vulnerable rows in validation, which one of the constant answers gives every row. */
  prevalence: number;
  /** The pairs of detectors to give differences for, by their places. */
  contrasts: readonly (readonly number[])[];
}

/** How a field did on some of the rows. `results` has the detectors, the baselines, then any constant answers. */
export interface Standings {
  set: TestSet;
  results: { sampled: Sampled; figures: Figures; verdict: Verdict }[];
  differences(): Difference[];
}

/** The metrics that no threshold affects. */
const THRESHOLD_FREE = /^(rocAuc|averagePrecision|brier|vdScore|pairRanking)/;

const SOURCE_WORDS = {
  option: "--threshold",
  validation: "one tuned on validation",
  file: "the detector's own",
  default: "0.5",
};

export const CONSTANT_NAMES = ["flag-everything", "prevalence"];

const flagsOnly = (flags: Uint8Array): Outputs => ({ flags, scores: null, probabilities: null });

function constantAnswers(rows: number, prevalence: number): Runs[] {
  const probabilities = new Float64Array(rows).fill(prevalence);
  return [
    { name: CONSTANT_NAMES[0], runs: [flagsOnly(new Uint8Array(rows).fill(1))] },
    { name: CONSTANT_NAMES[1], runs: [{ flags: flagsAt(probabilities, 0.5), scores: probabilities, probabilities }] },
  ];
}

/**
 * A ranking as a rival in one metric, with its merit on the rows that tune it. Against hard labels it flags at its best
 * balanced accuracy there: its flags at τ* aim at another metric, and would be too easy to beat.
 */
function rivalOf(
  name: string,
  scores: Float64Array,
  tuneOn: NonNullable<TunedRun["valid"]>,
  metric: Verdict["metric"],
) {
  if (metric === "rocAuc") {
    const merit = rocAuc(tuneOn.labels, tuneOn.scores) ?? 0;
    return { name, merit, runs: [{ flags: flagsAt(scores, 0), scores, probabilities: null }] };
  }
  const { threshold, value } = bestAmongScores(tuneOn.labels, tuneOn.scores, "balancedAccuracy");
  return { name, merit: value, runs: [flagsOnly(flagsAt(scores, threshold))] };
}

/** The baseline that is best on validation, and length in the direction that is better on the judged rows themselves. */
function chooseRivals({ truth, lengths }: TestSet, kept: readonly number[], field: Field, metric: Verdict["metric"]) {
  const best = (rivals: ReturnType<typeof rivalOf>[]) => rivals.sort((a, b) => b.merit - a.merit).at(0);
  const baselines = field.baselines.flatMap(({ name, runs: [run] }) => {
    const { scores } = outputsAt(run, kept);
    return scores && run.valid ? [rivalOf(name, scores, run.valid, metric)] : [];
  });
  const directions = Object.entries({ longer: 1, shorter: -1 }).map(([name, sign]) => {
    const scores = Float64Array.from(lengths ?? [], (length) => sign * length);
    return lengths && rivalOf(name, scores, { labels: [...truth.labels], scores }, metric);
  });
  const baseline = best(baselines);
  return baseline ? [baseline, best(directions.filter((rival) => rival !== null))].filter((rival) => !!rival) : [];
}

/** Why two detectors' flags cannot be tested against each other, if they cannot. */
function unlikeThresholds(a: Tuned, b: Tuned): string | null {
  const sources = new Set([...a.runs, ...b.runs].map(({ tuning }) => SOURCE_WORDS[tuning.thresholdSource]));
  if (sources.size === 1) return null;
  return `their thresholds come from different sources (${[...sources].join(" against ")}), which alone can make a difference`;
}

/** Holm's correction runs over the deciding differences of all contrasts, and apart over those of each other metric. */
function differencesOf(
  set: TestSet,
  field: Field,
  sampled: readonly Sampled[],
  onPairs: PairJudge | null,
): Difference[] {
  const all = field.contrasts.flatMap(([first, second]) => {
    const [a, b] = [sampled[first], sampled[second]];
    const deciding = verdictMetric(a, b);
    const unlike = unlikeThresholds(field.detectors[first], field.detectors[second]);
    return [...new Set([deciding, ...RESAMPLED_METRICS])].flatMap((metric): Difference[] => {
      const lead = difference(set, a, b, metric);
      if (!lead) return [];
      const decides = metric === deciding;
      const reason = decides || THRESHOLD_FREE.test(metric) ? null : unlike;
      const beyondLength = decides && !isHard(a) && !isHard(b) ? (onPairs?.difference(a, b) ?? null) : null;
      const p = reason ? null : lead.p;
      return [{ a: a.name, b: b.name, metric, decides, ...lead, p, adjustedP: null, reason, beyondLength }];
    });
  });
  const tested = all.filter(({ p }) => p !== null);
  for (const family of groupBy(tested, ({ decides, metric }) => decides || metric).values()) {
    for (const [index, adjustedP] of holm(family.map(({ p }) => p ?? 1)).entries()) family[index].adjustedP = adjustedP;
  }
  return all;
}

/** The rates of some runs at the threshold that meets the budget on validation: their mean, and their spread. */
export function atValidationBudget({ truth }: TestSet, kept: readonly number[], runs: readonly TunedRun[]) {
  const points = runs.flatMap(({ budgetFlags: flags }) =>
    flags
      ? operatingPoint(
          truth.labels,
          kept.map((row) => flags[row]),
        )
      : [],
  );
  const [means, sd] = (["mean", "sd"] as const).map((part) =>
    recordOf(["missRate", "falsePositiveRate"], (rate) => spreadOf(points.map((point) => point[rate]))[part]),
  );
  return points.length > 0 ? { ...means, ...(points.length > 1 && { sd }) } : null;
}

/** Every figure and verdict of a field on the `kept` rows, all from the same resamples. */
export function standingsOn(rows: ScoredRows, kept: readonly number[], field: Field, options: JudgeOptions): Standings {
  const set = testSet(onlyRows(rows, kept), options);
  const tuned = [...field.detectors, ...field.baselines];
  const entrants = tuned.map(({ name, runs }) => ({ name, runs: runs.map((run) => outputsAt(run, kept)) }));
  const metrics = [...new Set(entrants.slice(0, field.detectors.length).map((entrant) => verdictMetric(entrant)))];
  const toBeat = metrics.map((metric) => chooseRivals(set, kept, field, metric));
  const sampled = resampleAll(set, [...entrants, ...constantAnswers(kept.length, field.prevalence), ...toBeat.flat()]);

  const take = (count: number) => sampled.splice(0, count);
  const [detectors, fitted, constants] = [field.detectors.length, field.baselines.length, 2].map(take);
  const rivals: Rivals = {};
  for (const [index, metric] of metrics.entries()) {
    const [baseline, length = null] = take(toBeat[index].length);
    if (baseline) rivals[metric] = { baseline, length };
  }
  const baselines = fitted.length > 0 || detectors.length === 0 ? [...fitted, ...constants] : [];
  const judged = [...verdicts(set, detectors, rivals), ...verdicts(set, baselines)];
  const onPairs = judgeBeyondLength(set, detectors, baselines);

  const results = [...detectors, ...baselines].map((own, index) => {
    const { metrics, sd, intervals, measurements } = own;
    const leads = (index < detectors.length ? fitted : []).map((to) => [to.name, difference(set, own, to, "rocAuc")]);
    const figures: Figures = {
      rows: kept.length,
      metrics,
      sd,
      intervals,
      undefinedMetrics: Object.assign({}, ...measurements.map((run) => run.undefinedMetrics)),
      confusion: meanCounts(measurements.map((run) => run.confusion)),
      pairs: meanPairs(measurements.map((run) => run.pairs)),
      beyondLength: onPairs?.of(own) ?? null,
      atValidationBudget: atValidationBudget(set, kept, tuned[index]?.runs ?? []),
      overBaselines: Object.fromEntries(leads.filter(([, lead]) => lead)),
      warnings: [
        ...(judged[index].chance ? warningsOf(own, constants[0]) : []),
        ...new Set(tuned[index]?.runs.flatMap(calibrationWarning)),
      ],
    };
    return { sampled: own, figures, verdict: judged[index] };
  });
  return { set, results, differences: () => differencesOf(set, field, detectors, onPairs) };
}
