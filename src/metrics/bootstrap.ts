import { Random } from "../support/random.js";
import { eachOnce, RESAMPLES_PER_WORD, type Resample, type Resampled } from "./resample.js";
import { mean, standardDeviation } from "./statistics.js";
import type { Units } from "./units.js";

export interface Resampling {
  resamples: number;
  seed: number;
}

/** What the resamples show of one figure of one detector. An undefined value is NaN. */
export interface Bootstrapped {
  /** Its value in each run, on the rows as they are. */
  runs: number[];
  /** The mean over the runs, in each resample. */
  draws: Float64Array;
  /**
   * The part of the draws' variance that comes from runs erring on different rows. The spread of `runs` includes it
   * too, so it must not be counted twice.
   */
  runNoise: number;
}

/** One run's figures in a resample, given the `totals` that all runs share in it. */
export type Statistics<Totals> = (drawn: Resample, totals: Totals) => (number | null)[];

/**
 * Bootstraps each figure of each detector, given as a list of runs. The resamples depend only on the units and the
 * seed, so the draws of any two figures are paired.
 */
export function bootstrap<Totals>(
  units: Units,
  detectors: readonly (readonly Statistics<Totals>[])[],
  totalsOf: Resampled<Totals>,
  { resamples, seed }: Resampling,
): Bootstrapped[][] {
  const asGiven = eachOnce(units.count);
  const onRows = detectors.map((runs) => runs.map((run) => run(asGiven, totalsOf(asGiven))));
  const draws = onRows.map((runs) => runs.map((figures) => figures.map(() => new Float64Array(resamples))));
  const [runs, drawsOfRuns] = [detectors.flat(), draws.flat()]; // [runs], [runs][figures][resamples]
  const random = new Random("bootstrap", seed);
  for (let first = 0; first < resamples && runs.length > 0; first += RESAMPLES_PER_WORD) {
    const words = new Int32Array(units.count);
    const drawn = Array.from({ length: Math.min(RESAMPLES_PER_WORD, resamples - first) }, (_, byte) => {
      for (let draw = 0; draw < words.length; draw++) words[random.int(words.length)] += 1 << (8 * byte);
      return { words, byte };
    });
    const totals = drawn.map(totalsOf);
    for (let run = 0; run < runs.length; run++) {
      for (let byte = 0; byte < drawn.length; byte++) {
        const values = runs[run](drawn[byte], totals[byte]);
        for (let i = 0; i < values.length; i++) drawsOfRuns[run][i][first + byte] = values[i] ?? Number.NaN;
      }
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
  return draws.includes(Number.NaN) ? draws.filter((draw) => !Number.isNaN(draw)) : draws;
}

/** Averages the runs' draws. If k runs share a variance s and each adds e, one run has s + e and their mean s + e/k. */
function overRuns(runs: readonly Float64Array[]): Omit<Bootstrapped, "runs"> {
  if (runs.length === 1) return { draws: runs[0], runNoise: 0 };
  const draws = runs[0].map((_, resample) => mean(runs.map((run) => run[resample])));
  const variance = (values: Float64Array) => standardDeviation(definedDraws(values)) ** 2;
  return { draws, runNoise: Math.max(0, mean(runs.map(variance)) - variance(draws)) / (runs.length - 1) };
}
