import type { Draws, Outputs, Truth } from "../metrics/bootstrap.js";
import { bootstrap } from "../metrics/bootstrap.js";
import { brier, brierSkill, ece, eceTopLabel, isConstant } from "../metrics/calibration.js";
import type { Confusion } from "../metrics/confusion.js";
import { confusion, flagMetrics, ratio } from "../metrics/confusion.js";
import type { MetricName, ResampledMetric } from "../metrics/metric-names.js";
import { METRIC_NAMES, RESAMPLED_METRICS, spanOf } from "../metrics/metric-names.js";
import { pairOutcomes, pairRanking, pairsOf } from "../metrics/pairs.js";
import {
  allowedFalsePositives,
  areaUnder,
  averagePrecision,
  rocCurve,
  vdScore,
  vdScoreOfficial,
} from "../metrics/ranking.js";
import { centredOn, holm, mean, percentileInterval, spreadOf, studentTest } from "../metrics/statistics.js";
import type { Units } from "../metrics/units.js";
import { resamplingUnits } from "../metrics/units.js";
import type { Difference, Figures, MeanPairs, SetFacts } from "../records/judgement.js";
import type { ScoredRows } from "../records/scored-rows.js";
import type { Estimate, Measurement, Metrics, OperatingPoint, PairOutcomes, Test } from "../records/scores.js";
import type { MetricSpreads } from "../records/summary.js";
import { recordOf } from "../support/group-by.js";

/** Labelled rows, ready to judge detectors on. */
export interface TestSet {
  truth: Truth;
  units: Units;
  /** Of each row, in characters. Null for results that came without their code. */
  lengths: readonly number[] | null;
  facts: SetFacts;
}

/** With the rarer class in fewer commits, pairs or rows, a bootstrap understates the spread. */
export const FEW_UNITS = 30;

export function truthOf(rows: ScoredRows): Truth {
  return { labels: Uint8Array.from(rows.label), pairs: pairsOf(rows.label, rows.pair) };
}

function shorterRule({ pairs }: Truth, lengths: readonly number[]): SetFacts["shorterIsVulnerable"] {
  if (pairs.length === 0) return null;
  const right = pairs.filter(({ vulnerable, fixed }) => lengths[vulnerable] < lengths[fixed]).length / pairs.length;
  const shortness = lengths.map((length) => -length);
  return { right, pairRanking: pairRanking(pairs, shortness) };
}

export function testSet(rows: ScoredRows, options: Pick<SetFacts, "resamples" | "seed" | "fprBudget">): TestSet {
  const { resamples, seed, fprBudget } = options;
  const truth = truthOf(rows);
  const units = resamplingUnits(rows);
  const lengths = rows.length.some(Boolean) ? rows.length : null;
  const vulnerable = truth.labels.reduce((sum, label) => sum + label, 0);
  const few = units.ofRarerClass > 0 && units.ofRarerClass < FEW_UNITS;
  const facts: SetFacts = {
    rows: truth.labels.length,
    vulnerable,
    pairs: truth.pairs.length,
    unit: units.kind,
    units: units.count,
    resamples,
    seed,
    fprBudget,
    allowedFalsePositives: allowedFalsePositives(truth.labels.length - vulnerable, fprBudget),
    shorterIsVulnerable: lengths && shorterRule(truth, lengths),
    warnings: few
      ? [`Only ${units.ofRarerClass} of the ${units.kind}s hold the rarer class, so the intervals are too narrow.`]
      : [],
  };
  return { truth, units, lengths, facts };
}

/** Every metric of one run on one set, with the reason for each that is undefined. */
export function measure(truth: Truth, outputs: Outputs, fprBudget: number): Measurement {
  const { labels } = truth;
  const { flags, scores, probabilities } = outputs;
  const counts = confusion(labels, flags);
  const curve = scores && rocCurve(labels, scores);
  const squaredError = probabilities && brier(labels, probabilities);
  const pairs = truth.pairs.length > 0 ? pairOutcomes(truth.pairs, flags) : null;
  const metrics: Metrics = {
    ...flagMetrics(counts),
    rocAuc: curve && areaUnder(curve),
    averagePrecision: curve && averagePrecision(curve),
    brier: squaredError,
    brierSkill: squaredError === null ? null : brierSkill(squaredError, (counts.tp + counts.fn) / labels.length),
    ece: probabilities && ece(labels, probabilities),
    eceTopLabel: probabilities && eceTopLabel(labels, probabilities),
    vdScore: curve && vdScore(curve, fprBudget),
    vdScoreOfficial: curve && vdScoreOfficial(curve, fprBudget),
    pairCorrect: pairs && pairs.correct / pairs.count,
    pairCorrectMinusReversed: pairs && pairs.correctMinusReversed / pairs.count,
    pairRanking: pairs && scores && pairRanking(truth.pairs, scores),
  };
  const reasons = METRIC_NAMES.filter((name) => metrics[name] === null).map((name) => [
    name,
    whyUndefined(name, counts, pairs !== null, outputs),
  ]);
  return { metrics, undefinedMetrics: Object.fromEntries(reasons), confusion: counts, pairs };
}

function whyUndefined(name: MetricName, counts: Confusion, hasPairs: boolean, outputs: Outputs): string {
  if (name.startsWith("pair") && !hasPairs) return "the rows are not paired";
  if (name === "precision") return "no row is flagged";
  if (!outputs.scores && !(name in flagMetrics(counts))) return "hard labels have no scores to rank or calibrate";
  if (!outputs.probabilities && /^(brier|ece)/.test(name)) return "the scores are not probabilities";
  return counts.tp + counts.fn === 0 ? "no row is vulnerable" : "no row is benign";
}

export function operatingPoint(labels: ArrayLike<number>, flags: ArrayLike<number>): OperatingPoint {
  const { tp, fp, fn, tn } = confusion(labels, flags);
  return { missRate: ratio(fn, tp + fn), falsePositiveRate: ratio(fp, fp + tn) };
}

/** The mean of each count over some runs. */
export function meanCounts<Key extends string>(runs: readonly Record<Key, number>[]): Record<Key, number> {
  return recordOf(Object.keys(runs[0]) as Key[], (key) => mean(runs.map((run) => run[key])));
}

export function meanPairs(runs: readonly (PairOutcomes | null)[]): MeanPairs | null {
  const known = runs.filter((run) => run !== null);
  return known.length > 0 ? { ...meanCounts(known), signTestP: known.map((run) => run.signTestP) } : null;
}

export function metricSpreads(runs: readonly Metrics[]): MetricSpreads {
  return recordOf(METRIC_NAMES, (name) => spreadOf(runs.map((metrics) => metrics[name])));
}

export const ALPHA = 0.05;

/** A detector on one set: one run, or one for each seed. */
export interface Runs<Run = Outputs> {
  name: string;
  runs: readonly Run[];
}

export interface Sampled extends Runs, Pick<Figures, "metrics" | "sd" | "intervals"> {
  measurements: Measurement[];
  draws: Draws;
}

export function isHard({ runs }: Runs): boolean {
  return runs.some((run) => run.scores === null);
}

export function isCollapsed({ scores, flags }: Outputs): boolean {
  return isConstant(scores ?? flags);
}

/** Measures the detectors, and resamples them together. */
export function resampleAll({ truth, units, facts }: TestSet, detectors: readonly Runs[]): Sampled[] {
  const runs = detectors.map((detector) => detector.runs);
  return bootstrap(truth, units, runs, facts).map((draws, index) => {
    const measurements = runs[index].map((outputs) => measure(truth, outputs, facts.fprBudget));
    const spreads = metricSpreads(measurements.map((run) => run.metrics));
    const [metrics, sd] = (["mean", "sd"] as const).map((part) =>
      recordOf(METRIC_NAMES, (name) => spreads[name][part]),
    );
    if (facts.pairs > 0) {
      for (const name of ["rocAuc", "averagePrecision"] as const) draws[name] = centredOn(metrics[name], draws[name]);
    }
    const intervals: Figures["intervals"] = {};
    for (const name of RESAMPLED_METRICS) {
      const interval = metrics[name] === null ? null : percentileInterval(draws[name]);
      if (interval) intervals[name] = interval;
    }
    return { ...detectors[index], measurements, metrics, sd, draws, intervals };
  });
}

/**
 * An estimate with the interval of its draws, and its test against 0. `sides` holds the value of each run of the one or
 * two detectors behind it. A few seeds cannot show how far seeds spread, so with several runs the interval is widened
 * to Student's.
 */
export function estimateOf(
  estimate: number,
  draws: Float64Array,
  units: number,
  sides: readonly (readonly number[])[],
): Estimate | null {
  const interval = percentileInterval(draws);
  if (!interval) return null;
  const groups = sides.filter((runs) => runs.length > 1);
  const { p, margin } = studentTest(estimate, draws, units, groups);
  const reach = groups.length > 0 ? margin : 0;
  return { estimate, interval: [Math.min(interval[0], estimate - reach), Math.max(interval[1], estimate + reach)], p };
}

/** Student's margin knows no bounds, so an interval is cut to the values that are possible. */
export function clipped(estimate: Estimate, least: number, most: number): Estimate {
  const [low, high] = estimate.interval;
  return { ...estimate, interval: [Math.max(least, low), Math.min(most, high)] };
}

export function pairedDraws(a: Sampled, b: Sampled, name: ResampledMetric): Float64Array {
  return a.draws[name].map((draw, resample) => draw - b.draws[name][resample]);
}

/** `a` minus `b` on the same resamples; null where either lacks the metric. */
export function difference({ units }: TestSet, a: Sampled, b: Sampled, name: ResampledMetric): Estimate | null {
  const [first, second] = [a.metrics[name], b.metrics[name]];
  if (first === null || second === null) return null;
  const sides = [a, b].map(({ measurements }) => measurements.map((run) => run.metrics[name] ?? Number.NaN));
  const lead = estimateOf(first - second, pairedDraws(a, b, name), units.ofRarerClass, sides);
  return lead && clipped(lead, -spanOf(name), spanOf(name));
}

/** Holm's correction over the tests that there are. */
export function corrected(tests: readonly (Estimate | null)[]): (Test | null)[] {
  const family = tests.filter((test) => test !== null);
  const adjusted = holm(family.map((test) => test.p));
  return tests.map((test) => test && { ...test, adjustedP: adjusted[family.indexOf(test)] });
}

/** Whether a test passed so narrowly that other resamples, or a few other rows, could fail it. */
export function isCloseCall(test: Pick<Difference, "adjustedP"> | null): boolean {
  const p = test?.adjustedP ?? 1;
  return p < ALPHA && p > ALPHA / 2;
}

/** 1 or −1 where a test shows a value above or below `mark`, else 0. */
export function directionOf(test: Pick<Difference, "interval" | "adjustedP"> | null, mark = 0): number {
  if (!test || (test.adjustedP ?? 1) >= ALPHA) return 0;
  return Number(test.interval[0] > mark) - Number(test.interval[1] < mark);
}
