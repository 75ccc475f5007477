import { isConstant } from "../metrics/calibration.js";
import { confusion } from "../metrics/confusion.js";
import type { Uncertain } from "../metrics/inference.js";
import {
  DEFAULT_EFFORT,
  measure,
  type Outputs,
  resampleMetrics,
  type Truth,
  whyUndefined,
} from "../metrics/measure.js";
import { type MetricName, type Metrics, metricNames } from "../metrics/metric-table.js";
import { type PairOutcomes, pairOutcomes, pairRanking, pairsOf } from "../metrics/pairs.js";
import { allowedFalsePositives } from "../metrics/ranking.js";
import { mean, type Spread, spreadOf } from "../metrics/statistics.js";
import { resamplingUnits, type Units } from "../metrics/units.js";
import type { MeanPairs, Measurement } from "../records/figures.js";
import type { SetFacts } from "../records/judgement.js";
import { onlyRows, type ScoredRows } from "../records/scored-rows.js";
import { recordOf } from "../support/group-by.js";

/** Some of a file's labelled rows, ready to judge detectors on. */
export interface TestSet {
  /** Their positions in the file. */
  kept: readonly number[];
  rows: ScoredRows;
  truth: Truth;
  units: Units;
  /** Each row's length in characters. Null for results that came without their code. */
  lengths: readonly number[] | null;
  facts: SetFacts;
}

/** A set can tell little if its rarer class spans fewer commits, pairs or rows than this. */
export const FEW_UNITS = 30;

export function truthOf(
  { label, pair, lineCounts }: Pick<ScoredRows, "label" | "pair" | "lineCounts">,
  { effort, prevalence }: Pick<Truth, "effort" | "prevalence">,
): Truth {
  return { labels: Uint8Array.from(label), pairs: pairsOf(label, pair), lineCounts, effort, prevalence };
}

function shorterRule({ pairs }: Truth, lengths: readonly number[]): SetFacts["shorterIsVulnerable"] {
  if (pairs.length === 0) return null;
  const right = pairs.filter(({ vulnerable, fixed }) => lengths[vulnerable] < lengths[fixed]).length / pairs.length;
  const shortness = lengths.map((length) => -length);
  return { right, pairRanking: pairRanking(pairs, shortness) };
}

export function testSet(
  file: ScoredRows,
  kept: readonly number[],
  options: Pick<SetFacts, "resamples" | "seed" | "fprBudget" | "prevalence" | "groupBy"> & Pick<Truth, "effort">,
): TestSet {
  const { resamples, seed, fprBudget, effort = DEFAULT_EFFORT, prevalence, groupBy } = options;
  const rows = onlyRows(file, kept);
  const [truth, units] = [truthOf(rows, options), resamplingUnits(rows)];
  const lengths = rows.length.some(Boolean) ? rows.length : null;
  const vulnerable = rows.label.filter(Boolean).length;
  const asked = { slices: Object.keys(rows.metadata ?? {}), effort: options.effort !== undefined };
  const facts: SetFacts = {
    rows: kept.length,
    vulnerable,
    pairs: truth.pairs.length,
    unit: units.kind,
    units: units.count,
    resamples,
    seed,
    fprBudget,
    allowedFalsePositives: allowedFalsePositives(kept.length - vulnerable, fprBudget),
    effort,
    ...(prevalence && { prevalence }),
    ...(groupBy && { groupBy }),
    ...((asked.effort || asked.slices.length > 0) && { asked }),
    shorterIsVulnerable: lengths && shorterRule(truth, lengths),
  };
  return { kept, rows, truth, units, lengths, facts };
}

/** A run's outputs for some of its rows. */
export function outputsAt({ flags, scores, probabilities }: Outputs, rows: readonly number[]): Outputs {
  const some = (column: ArrayLike<number>) => {
    const values = new Float64Array(rows.length);
    for (let place = 0; place < rows.length; place++) values[place] = column[rows[place]];
    return values;
  };
  return { flags: some(flags), scores: scores && some(scores), probabilities: probabilities && some(probabilities) };
}

/** Every metric of one run, with the reason for each that is undefined. */
export function measureRun(truth: Truth, outputs: Outputs, fprBudget: number): Measurement {
  const metrics = measure(truth, outputs, fprBudget);
  const lacking = metricNames().filter((name) => metrics[name] === null);
  return {
    metrics,
    undefinedMetrics: recordOf(lacking, (name) => whyUndefined(name, truth, outputs)),
    confusion: confusion(truth.labels, outputs.flags),
    pairs: truth.pairs.length > 0 ? pairOutcomes(truth.pairs, outputs.flags) : null,
  };
}

/** The mean of each count over some runs. */
export function meanCounts<Key extends string>(runs: readonly Record<Key, number>[]): Record<Key, number> {
  return recordOf(Object.keys(runs[0]) as Key[], (key) => mean(runs.map((run) => run[key])));
}

function meanPairs(runs: readonly (PairOutcomes | null)[]): MeanPairs | null {
  const known = runs.filter((run) => run !== null);
  return known.length > 0 ? { ...meanCounts(known), signTestP: known.map((run) => run.signTestP) } : null;
}

export function metricSpreads(runs: readonly Metrics[]): Record<MetricName, Spread> {
  return recordOf(metricNames(), (name) => spreadOf(runs.map((metrics) => metrics[name])));
}

/** Some runs' measurements, and their means. */
export function measureRuns(truth: Truth, runs: readonly Outputs[], fprBudget: number) {
  const measurements = runs.map((run) => measureRun(truth, run, fprBudget));
  const spreads = metricSpreads(measurements.map((run) => run.metrics));
  const [metrics, sd] = (["mean", "sd"] as const).map((part) => recordOf(metricNames(), (name) => spreads[name][part]));
  return { measurements, metrics, sd, pairs: meanPairs(measurements.map((run) => run.pairs)) };
}

/** A detector on one set: one run, or one for each seed. */
export interface Runs<Run = Outputs> {
  name: string;
  runs: readonly Run[];
  /** Whether it only answers yes or no, so that its flags are all there is to judge. */
  isYesNo: boolean;
}

/** What each of a detector's runs is judged by: its scores, or for yes-or-no answers its flags. */
export function answersOf({ runs, isYesNo }: Runs): Outputs["flags"][] {
  return runs.map(({ flags, scores }) => (isYesNo ? flags : (scores ?? flags)));
}

/** Whether no run tells one row from another. */
export function hasCollapsed(detector: Runs): boolean {
  return answersOf(detector).every(isConstant);
}

export interface Sampled extends Runs {
  resampled: Partial<Record<MetricName, Uncertain>>;
}

/** Takes the detectors' outputs for the set's rows, and resamples them together. */
export function sampleAll(
  set: Omit<TestSet, "rows" | "lengths">,
  detectors: readonly Runs[],
  names?: MetricName[],
): Sampled[] {
  const runs = detectors.map((detector) => detector.runs.map((run) => outputsAt(run, set.kept)));
  return resampleMetrics(set.truth, set.units, runs, set.facts, names).map((resampled, place) => ({
    ...detectors[place],
    runs: runs[place],
    resampled,
  }));
}
