import { normalDeviate, normalTails, studentCritical } from "../metrics/distributions.js";
import { type Interval, testOf } from "../metrics/inference.js";
import { sum } from "../metrics/statistics.js";
import { remembered } from "../support/group-by.js";
import { Random } from "../support/random.js";

/** What makes the difference between two detectors uncertain on one test set. */
export interface Noise {
  /** The variance that comes from the sample of rows, and that all runs share. */
  shared: number;
  /** Two variances for each detector whose runs differ: runs err on different rows, and some are truly better. */
  seeded: { ofRows: number; ofSeeds: number }[];
  /** How far one more unit could move the difference down and up. */
  steps: Interval;
  /** How many commits, pairs or rows hold the rarer class. */
  units: number;
}

const DRAWS = 2000;
let normalDraws: Float64Array | undefined;

/** The margin that `compare` would leave for the rows: its own test, on evenly spaced normal draws. */
function rowMargin(variance: number, steps: Interval, units: number): number {
  normalDraws ??= new Random("power").shuffle(
    Float64Array.from({ length: DRAWS }, (_, at) => (-1) ** at * normalDeviate((at + 0.5) / DRAWS)),
  );
  // The margin does not depend on the estimate, which is large only so that a test that can pass does.
  const draws = normalDraws.map((z) => 2 + z * Math.sqrt(variance));
  const test = testOf({ estimate: 2, draws, runNoise: 0, seeds: [], range: [-Infinity, Infinity], steps }, units);
  return 2 - (test?.interval[0] ?? 0);
}

const POINTS = 24;

/** The values that a sample's variance takes, as multiples of the true one, each with its chance. */
function sampleVariances(df: number): { ratio: number; chance: number }[] {
  const [low, high] = [Math.max(0, 1 - 3.5 / Math.sqrt(df)), 1 + 3.5 / Math.sqrt(df)];
  const deviations = Array.from({ length: POINTS }, (_, at) => low + ((at + 0.5) * (high - low)) / POINTS);
  // The density of the chi distribution, up to a factor.
  const densities = deviations.map((s) => Math.exp((df - 1) * Math.log(s) - (df * (s * s - 1)) / 2));
  return deviations.map((s, at) => ({ ratio: s * s, chance: densities[at] / sum(densities) }));
}

const criticals = new Map<number, number>();

/** The square of Student's margin over the seeds, with the degrees of freedom that `compare` gives these variances. */
function squaredSeedMargin(variances: readonly number[], seeds: number): number {
  const total = sum(variances);
  if (total === 0) return 0;
  const df = (seeds - 1) / sum(variances.map((own) => (own / total) ** (seeds === 2 ? 1 : 2)));
  return remembered(criticals, Number(Math.min(df, 1000).toPrecision(2)), studentCritical) ** 2 * total;
}

/** The chance that `compare` calls the better detector better, as a function of its true gain, on a set of so many `units`. */
export function powerOf(noise: Noise, units: number, seeds: number): (gain: number) => number {
  const scale = units / noise.units;
  const shared = noise.shared / scale;
  const ofRows = shared + sum(noise.seeded.map((own) => own.ofRows)) / scale / seeds;
  const byRows = rowMargin(ofRows, [noise.steps[0] / scale, noise.steps[1] / scale], units);
  const ofMeans = noise.seeded.map((own) => (own.ofRows / scale + own.ofSeeds) / seeds);
  // The test sees the seeds' variance only through the few that were run, so its margin is a matter of chance too.
  let cases = [{ variances: [] as number[], chance: 1 }];
  for (const variance of ofMeans) {
    cases = sampleVariances(seeds - 1).flatMap(({ ratio, chance }) =>
      cases.map((known) => ({ variances: [...known.variances, ratio * variance], chance: known.chance * chance })),
    );
  }
  const besideSeeds = ofRows > 0 ? (byRows ** 2 * shared) / ofRows : 0;
  const margins = cases.map(({ variances }) =>
    Math.max(byRows, Math.sqrt(besideSeeds + squaredSeedMargin(variances, seeds))),
  );
  const error = Math.sqrt(shared + sum(ofMeans));
  const normalBelow = (z: number) => (z < 0 ? normalTails(z) / 2 : 1 - normalTails(z) / 2);
  return (gain) => sum(cases.map(({ chance }, at) => chance * normalBelow((gain - margins[at]) / error)));
}
