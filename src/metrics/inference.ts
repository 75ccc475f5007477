import { quantile, standardDeviation, studentCritical, studentTails } from "./statistics.js";

function definedDraws(draws: Float64Array): Float64Array {
  return draws.filter((draw) => !Number.isNaN(draw));
}

/** The 95% percentile interval of the bootstrap draws that are defined. */
export function percentileInterval(draws: Float64Array): [number, number] | null {
  const sorted = definedDraws(draws).sort();
  return sorted.length === 0 ? null : [quantile(sorted, 0.025), quantile(sorted, 0.975)];
}

/**
 * Moves the draws of a ranking metric on pairs so that their mean is the estimate. A pair drawn k times compares its own
 * halves k² times, and where halves score almost alike that bias is as large as the whole spread.
 */
export function centredOn(estimate: number | null, draws: Float64Array): Float64Array {
  const defined = definedDraws(draws);
  if (estimate === null || defined.length === 0) return draws;
  const bias = defined.reduce((sum, draw) => sum + (draw - estimate), 0) / defined.length;
  return draws.map((draw) => Math.min(1, Math.max(0, draw - bias)));
}

/** Welch–Satterthwaite, for a variance that comes from the means of `groups` of runs and otherwise from the units. */
function degreesOfFreedom(variance: number, units: number, groups: readonly (readonly number[])[]): number {
  const parts = groups.map((runs) => ({ variance: standardDeviation(runs) ** 2 / runs.length, df: runs.length - 1 }));
  const ofRuns = parts.reduce((sum, part) => sum + part.variance, 0);
  parts.push({ variance: Math.max(0, variance - ofRuns), df: units - 1 });
  const weight = parts.reduce((sum, part) => sum + part.variance ** 2 / part.df, 0);
  return weight === 0 ? units - 1 : Math.round(Math.max(variance, ofRuns) ** 2 / weight);
}

/**
 * Student's test that `effect` is 0, on its bootstrap standard error: the two-sided p-value and the 95% margin.
 * Counting draws could not resolve the small tails that Holm's correction asks about. A few units that all agree
 * show no spread, so p is never below that of a sign test on them.
 */
export function studentTest(
  effect: number,
  draws: Float64Array,
  units: number,
  groups: readonly (readonly number[])[] = [],
): { p: number; margin: number } {
  if (units < 2) return { p: 1, margin: 0 };
  const standardError = standardDeviation(definedDraws(draws)) * Math.sqrt(units / (units - 1));
  const df = degreesOfFreedom(standardError ** 2, units, groups);
  const p = effect === 0 ? 1 : Math.max(studentTails(effect / standardError, df), 2 ** (1 - units));
  return { p, margin: studentCritical(df) * standardError };
}
