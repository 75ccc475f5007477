export function mean(values: readonly number[] | Float64Array): number {
  let sum = 0;
  for (const value of values) sum += value;
  return sum / values.length;
}

/** The sample standard deviation. */
export function standardDeviation(values: readonly number[] | Float64Array): number {
  if (values.every((value) => value === values[0])) return 0;
  const centre = mean(values);
  let sum = 0;
  for (const value of values) sum += (value - centre) ** 2;
  return Math.sqrt(sum / (values.length - 1));
}

/** The mean is null when any value is, and the standard deviation also for a single value. */
export interface Spread {
  mean: number | null;
  sd: number | null;
}

export function spreadOf(values: readonly (number | null)[]): Spread {
  const known = values.filter((value) => value !== null);
  if (known.length === 0 || known.length < values.length) return { mean: null, sd: null };
  return { mean: mean(known), sd: known.length > 1 ? standardDeviation(known) : null };
}

/** The quantile of ascending values, interpolated linearly. */
export function quantile(sorted: ArrayLike<number>, share: number): number {
  const place = share * (sorted.length - 1);
  const below = Math.floor(place);
  return sorted[below] + (place - below) * (sorted[Math.ceil(place)] - sorted[below]);
}

/** P(|T| ≥ |t|) for Student's t with whole degrees of freedom, by its finite series in θ = atan(|t| / √df). */
export function studentTails(t: number, df: number): number {
  const theta = Math.atan(Math.abs(t) / Math.sqrt(df));
  const odd = df % 2;
  const cosSquared = Math.cos(theta) ** 2;
  let term = odd ? Math.cos(theta) : 1;
  let series = 0;
  let power = odd;
  const addTerm = () => {
    series += term;
    term *= (cosSquared * (power + 1)) / (power + 2);
    power += 2;
  };
  while (power <= df - 2) addTerm();
  const inside = odd ? (2 / Math.PI) * (theta + Math.sin(theta) * series) : Math.sin(theta) * series;
  if (!(1 - inside < 1e-9)) return 1 - inside;
  // The subtraction has lost its digits. The whole series gives 1, so the tails are the rest of it.
  series = 0;
  while (series + term > series) addTerm();
  return (odd ? 2 / Math.PI : 1) * Math.sin(theta) * series;
}

/** The t within which 95% of Student's distribution lies. */
export function studentCritical(df: number): number {
  let [low, high] = [1.9, 13];
  while (high - low > 1e-9) {
    const middle = (low + high) / 2;
    if (studentTails(middle, df) > 0.05) low = middle;
    else high = middle;
  }
  return high;
}

/** Holm's step-down adjustment, in the order given. */
export function holm(pValues: readonly number[]): number[] {
  const adjusted = [...pValues];
  let highest = 0;
  for (const [rank, index] of [...pValues.keys()].sort((a, b) => pValues[a] - pValues[b]).entries()) {
    highest = Math.max(highest, Math.min(1, (pValues.length - rank) * pValues[index]));
    adjusted[index] = highest;
  }
  return adjusted;
}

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
