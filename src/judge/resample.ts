import type { Draws, Outputs } from "../metrics/bootstrap.js";
import { bootstrap } from "../metrics/bootstrap.js";
import { isConstant } from "../metrics/calibration.js";
import { centredOn, percentileInterval, studentTest } from "../metrics/inference.js";
import type { ResampledMetric } from "../metrics/metric-names.js";
import { METRIC_NAMES, RESAMPLED_METRICS } from "../metrics/metric-names.js";
import { holm } from "../metrics/statistics.js";
import type { Estimate, Test } from "../records/estimates.js";
import type { Difference, Figures } from "../records/judgement.js";
import type { Measurement } from "../records/scores.js";
import { recordOf } from "../support/group-by.js";
import type { TestSet } from "./measure.js";
import { measure, metricSpreads } from "./measure.js";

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

export function pairedDraws(a: Sampled, b: Sampled, name: ResampledMetric): Float64Array {
  return a.draws[name].map((draw, resample) => draw - b.draws[name][resample]);
}

/** `a` minus `b` on the same resamples; null where either lacks the metric. */
export function difference({ units }: TestSet, a: Sampled, b: Sampled, name: ResampledMetric): Estimate | null {
  const [first, second] = [a.metrics[name], b.metrics[name]];
  if (first === null || second === null) return null;
  const sides = [a, b].map(({ measurements }) => measurements.map((run) => run.metrics[name] ?? Number.NaN));
  return estimateOf(first - second, pairedDraws(a, b, name), units.ofRarerClass, sides);
}

/** Holm's correction over the tests that there are. */
export function corrected(tests: readonly (Estimate | null)[]): (Test | null)[] {
  const family = tests.filter((test) => test !== null);
  const adjusted = holm(family.map((test) => test.p));
  return tests.map((test) => test && { ...test, adjustedP: adjusted[family.indexOf(test)] });
}

/** 1 or −1 where a test shows a value above or below `mark`, else 0. */
export function directionOf(test: Pick<Difference, "interval" | "adjustedP"> | null, mark = 0): number {
  if (!test || (test.adjustedP ?? 1) >= ALPHA) return 0;
  return Number(test.interval[0] > mark) - Number(test.interval[1] < mark);
}
