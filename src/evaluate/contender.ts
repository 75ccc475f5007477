import type { Answers } from "../metrics/answers.js";
import { bootstrap, type Draws } from "../metrics/bootstrap.js";
import { isConstant } from "../metrics/calibration.js";
import { centredOn, percentileInterval, studentTest } from "../metrics/inference.js";
import { RESAMPLED_METRICS } from "../metrics/metric-names.js";
import { spreadOf } from "../metrics/statistics.js";
import type { Interval, Judgement } from "../records/judgement.js";
import { METRIC_NAMES, type Measurement, type MetricName, type Metrics } from "../records/scores.js";
import type { TestSet } from "./basis.js";
import { measure } from "./measure.js";

/** A detector on one set: one run, or one for each seed. */
export interface Contender {
  name: string;
  runs: readonly Answers[];
}

export interface Assessed extends Contender {
  measurements: Measurement[];
  /** The means over its runs. */
  metrics: Metrics;
  draws: Draws;
  intervals: Judgement["intervals"];
}

export function byMetric<T>(value: (name: MetricName) => T): Record<MetricName, T> {
  return Object.fromEntries(METRIC_NAMES.map((name) => [name, value(name)])) as Record<MetricName, T>;
}

/** Measures the contenders, and resamples them together. */
export function assess({ truth, units, basis }: TestSet, contenders: readonly Contender[]): Assessed[] {
  const runs = contenders.map((contender) => contender.runs);
  return bootstrap(truth, units, runs, basis).map((draws, index) => {
    const measurements = runs[index].map((answers) => measure(truth, answers, basis.fprBudget));
    const metrics = byMetric((name) => spreadOf(measurements.map((run) => run.metrics[name])).mean);
    if (basis.pairs > 0) {
      for (const name of ["rocAuc", "averagePrecision"] as const) draws[name] = centredOn(metrics[name], draws[name]);
    }
    const intervals: Judgement["intervals"] = {};
    for (const name of RESAMPLED_METRICS) {
      const interval = metrics[name] === null ? null : percentileInterval(draws[name]);
      if (interval) intervals[name] = interval;
    }
    return { ...contenders[index], measurements, metrics, draws, intervals };
  });
}

export function pairedDraws(a: Assessed, b: Assessed, name: keyof Draws): Float64Array {
  return a.draws[name].map((draw, resample) => draw - b.draws[name][resample]);
}

export interface Difference {
  estimate: number;
  interval: Interval;
  /** Two-sided. */
  p: number;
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
): Difference | null {
  const interval = percentileInterval(draws);
  if (!interval) return null;
  const groups = sides.filter((runs) => runs.length > 1);
  const { p, margin } = studentTest(estimate, draws, units, groups);
  const reach = groups.length > 0 ? margin : 0;
  return { estimate, interval: [Math.min(interval[0], estimate - reach), Math.max(interval[1], estimate + reach)], p };
}

/** `a` minus `b` on the same resamples; null where either lacks the metric. */
export function difference({ units }: TestSet, a: Assessed, b: Assessed, name: keyof Draws): Difference | null {
  const [first, second] = [a.metrics[name], b.metrics[name]];
  if (first === null || second === null) return null;
  const sides = [a, b].map(({ measurements }) => measurements.map((run) => run.metrics[name] ?? Number.NaN));
  return estimateOf(first - second, pairedDraws(a, b, name), units.ofRarerClass, sides);
}

export function isHard({ runs }: Contender): boolean {
  return runs.some((run) => run.scores === null);
}

export function isCollapsed({ scores, flags }: Answers): boolean {
  return isConstant(scores ?? flags);
}

export const CONSTANT_ANSWERS = ["flag-everything", "prevalence"] as const;

export function flagEverything(rows: number): Contender {
  return {
    name: CONSTANT_ANSWERS[0],
    runs: [{ flags: new Uint8Array(rows).fill(1), scores: null, probabilities: null }],
  };
}

/** Gives every row the probability `prevalence`, and so the flag of the larger class. */
export function answerPrevalence(rows: number, prevalence: number): Contender {
  const probabilities = new Float64Array(rows).fill(prevalence);
  const flags = new Uint8Array(rows).fill(prevalence >= 0.5 ? 1 : 0);
  return { name: CONSTANT_ANSWERS[1], runs: [{ flags, scores: probabilities, probabilities }] };
}
