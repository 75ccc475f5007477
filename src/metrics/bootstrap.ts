import { Random } from "../support/random.js";
import { mean, standardDeviation } from "./statistics.js";
import type { Units } from "./units.js";

export interface Resampling {
  resamples: number;
  seed: number;
}

/**
 * A function of a resample, which is how often each unit was drawn. No row is ever copied or sorted again.
 * A byte holds the count, whose chance of passing 255 is below 1/255!, and keeps the whole in the fastest cache.
 */
export type Resampled<T> = (drawn: Uint8Array) => T;

function weightedSum(drawn: Uint8Array, holders: Int32Array, values: Float64Array): number {
  let sum = 0;
  if (holders.length === drawn.length) for (let i = 0; i < values.length; i++) sum += drawn[i] * values[i];
  else for (let i = 0; i < values.length; i++) sum += drawn[holders[i]] * values[i];
  return sum;
}

/** A sum over rows, kept as the part of each unit that has one. */
export function resampledSum(
  units: Pick<Units, "count" | "ofRow">,
  rows: ArrayLike<number>,
  term: (index: number) => number,
): Resampled<number> {
  const parts = new Float64Array(units.count);
  for (let i = 0; i < rows.length; i++) parts[units.ofRow[rows[i]]] += term(i);
  const holders = new Int32Array(units.count).map((_, unit) => unit).filter((unit) => parts[unit] !== 0);
  const values = parts.filter((part) => part !== 0);
  return (drawn) => weightedSum(drawn, holders, values);
}

/** What the resamples show of one figure of one detector. An undefined value is NaN. */
export interface Bootstrapped {
  /** Its value in each run, on the rows as they are. */
  runs: number[];
  /** The mean over the runs, in each resample. */
  draws: Float64Array;
  /** The part of the draws' variance that comes from runs erring on different rows. The spread of `runs` holds it too. */
  runNoise: number;
}

/** One run's figures in a resample, given the `totals` that all runs share in it. */
export type Statistics<Totals> = (drawn: Uint8Array, totals: Totals) => (number | null)[];

/**
 * Each figure of each detector, which is a list of runs. The resamples follow from the units and the seed alone, so the
 * differences between any two figures' draws are paired.
 */
export function bootstrap<Totals>(
  units: Units,
  detectors: readonly (readonly Statistics<Totals>[])[],
  totalsOf: Resampled<Totals>,
  { resamples, seed }: Resampling,
): Bootstrapped[][] {
  const drawn = new Uint8Array(units.count).fill(1);
  const onRows = detectors.map((runs) => runs.map((run) => run(drawn, totalsOf(drawn))));
  const draws = onRows.map((runs) => runs.map((figures) => figures.map(() => new Float64Array(resamples))));
  const [runs, drawsOfRuns] = [detectors.flat(), draws.flat()]; // [runs], [runs][figures][resamples]
  const random = new Random("bootstrap", seed);
  for (let resample = 0; resample < resamples && runs.length > 0; resample++) {
    drawn.fill(0);
    for (let draw = 0; draw < drawn.length; draw++) drawn[random.int(drawn.length)]++;
    const totals = totalsOf(drawn);
    for (let run = 0; run < runs.length; run++) {
      const values = runs[run](drawn, totals);
      for (let i = 0; i < values.length; i++) drawsOfRuns[run][i][resample] = values[i] ?? Number.NaN;
    }
  }
  return onRows.map((own, detector) =>
    own[0].map((_, figure) => ({
      runs: own.map((values) => values[figure] ?? Number.NaN),
      ...overRuns(draws[detector].map((run) => run[figure])),
    })),
  );
}

export function definedDraws(draws: Float64Array): Float64Array {
  return draws.filter((draw) => !Number.isNaN(draw));
}

/** With a variance s that k runs share and e of each one's own, one run has s + e and their mean s + e/k. */
function overRuns(runs: readonly Float64Array[]): Omit<Bootstrapped, "runs"> {
  if (runs.length === 1) return { draws: runs[0], runNoise: 0 };
  const draws = runs[0].map((_, resample) => mean(runs.map((run) => run[resample])));
  const variance = (values: Float64Array) => standardDeviation(definedDraws(values)) ** 2;
  return { draws, runNoise: Math.max(0, mean(runs.map(variance)) - variance(draws)) / (runs.length - 1) };
}
