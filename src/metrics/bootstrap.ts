import { Random } from "../support/random.js";
import { brierSkill } from "./calibration.js";
import { flagMetrics, ratio } from "./confusion.js";
import { RESAMPLED_METRICS, type ResampledMetric } from "./metric-names.js";
import { type Pair, rankingCredit } from "./pairs.js";
import { areaUnder, averagePrecision, type RocCounts, rocCurve, vdScore } from "./ranking.js";
import type { Units } from "./units.js";

/** What is true of a set's rows. */
export interface Truth {
  labels: Uint8Array;
  pairs: readonly Pair[];
}

/** What one run of a detector says of each row, once it has a threshold. Hard labels have flags alone. */
export interface Outputs {
  flags: Uint8Array;
  /** What ranks the rows: the logit margin where there is one, since probabilities saturate. */
  scores: Float64Array | null;
  probabilities: Float64Array | null;
}

/** Each metric's value in each resample; NaN where it is undefined. */
export type Draws = Record<ResampledMetric, Float64Array>;

/**
 * A function of a resample, which is how often each unit was drawn. No row is ever copied or sorted again.
 * A byte holds the count, whose chance of passing 255 is below 1/255!, and keeps the whole in the fastest cache.
 */
type Resampled<T> = (drawn: Uint8Array) => T;

function weightedSum(drawn: Uint8Array, holders: Int32Array, values: Float64Array): number {
  let sum = 0;
  if (holders.length === drawn.length) for (let i = 0; i < values.length; i++) sum += drawn[i] * values[i];
  else for (let i = 0; i < values.length; i++) sum += drawn[holders[i]] * values[i];
  return sum;
}

/** A sum over rows, kept as the part of each unit that has one. */
export function resampledSum(
  units: Units,
  rows: ArrayLike<number>,
  term: (index: number) => number,
): Resampled<number> {
  const parts = new Float64Array(units.count);
  for (let i = 0; i < rows.length; i++) parts[units.ofRow[rows[i]]] += term(i);
  const holders = new Int32Array(units.count).map((_, unit) => unit).filter((unit) => parts[unit] !== 0);
  const values = parts.filter((part) => part !== 0);
  return (drawn) => weightedSum(drawn, holders, values);
}

/** For each of the rising `cuts`, how many of the first `cut` ranked rows a resample holds. */
function countUpTo(drawn: Uint8Array, rankedUnits: Int32Array, cuts: Int32Array, counts: Int32Array): Int32Array {
  for (let point = 0, rank = 0, sum = 0; point < cuts.length; point++) {
    for (const cut = cuts[point]; rank < cut; rank++) sum = (sum + drawn[rankedUnits[rank]]) | 0;
    counts[point] = sum;
  }
  return counts;
}

/** The ROC curve without the points inside its flat stretches, which no metric here needs. */
function resampledCurve(labels: Uint8Array, units: Units, scores: Float64Array): Resampled<RocCounts> {
  const ranked = Int32Array.from(scores.keys()).sort((a, b) => scores[b] - scores[a]);
  const [benign, vulnerable] = [0, 1].map((label) =>
    ranked.filter((row) => labels[row] === label).map((row) => units.ofRow[row]),
  );
  const { tp, fp } = rocCurve(labels, scores);
  const isCorner = (_: number, point: number) => tp[point - 1] !== tp[point + 1];
  const [tpCuts, fpCuts] = [tp, fp].map((counts) => counts.filter(isCorner));
  // Each call reuses these.
  const [tpDrawn, fpDrawn] = [tpCuts.slice(), fpCuts.slice()];
  return (drawn) => ({
    tp: countUpTo(drawn, vulnerable, tpCuts, tpDrawn),
    fp: countUpTo(drawn, benign, fpCuts, fpDrawn),
  });
}

interface Totals {
  positives: number;
  negatives: number;
  pairs: number;
}

function sumsOver({ labels, pairs }: Truth, units: Units) {
  const [rows, halves] = [[...labels.keys()], pairs.map((pair) => pair.vulnerable)];
  return {
    rows: (value: (label: number, row: number) => number) =>
      resampledSum(units, rows, (row) => value(labels[row], row)),
    pairs: (value: (pair: Pair) => number) => resampledSum(units, halves, (index) => value(pairs[index])),
  };
}

function resampledMetrics(truth: Truth, units: Units, { flags, scores, probabilities }: Outputs, fprBudget: number) {
  const sum = sumsOver(truth, units);
  const truePositives = sum.rows((label, row) => label * flags[row]);
  const falsePositives = sum.rows((label, row) => (1 - label) * flags[row]);
  const squaredError = probabilities && sum.rows((label, row) => (probabilities[row] - label) ** 2);
  const correct = sum.pairs(({ vulnerable, fixed }) => flags[vulnerable] * (1 - flags[fixed]));
  const lead = sum.pairs(({ vulnerable, fixed }) => flags[vulnerable] - flags[fixed]);
  const credit = scores && sum.pairs((pair) => rankingCredit(pair, scores));
  const curveOf = scores && resampledCurve(truth.labels, units, scores);

  return (drawn: Uint8Array, { positives, negatives, pairs }: Totals): Record<ResampledMetric, number | null> => {
    const tp = truePositives(drawn);
    const fp = falsePositives(drawn);
    const rows = positives + negatives;
    const curve = curveOf?.(drawn) ?? null;
    const brier = squaredError && squaredError(drawn) / rows;
    return Object.assign(flagMetrics({ tp, fp, fn: positives - tp, tn: negatives - fp }), {
      rocAuc: curve && areaUnder(curve),
      averagePrecision: curve && averagePrecision(curve),
      brier,
      brierSkill: brier === null ? null : brierSkill(brier, positives / rows),
      vdScore: curve && vdScore(curve, fprBudget),
      pairCorrect: ratio(correct(drawn), pairs),
      pairCorrectMinusReversed: ratio(lead(drawn), pairs),
      pairRanking: credit && ratio(credit(drawn), pairs),
    });
  };
}

/** The metrics of each detector, from `bootstrapRuns`. */
export function bootstrap(
  truth: Truth,
  units: Units,
  detectors: readonly (readonly Outputs[])[],
  options: { resamples: number; seed: number; fprBudget: number },
): Draws[] {
  const sum = sumsOver(truth, units);
  const [positives, negatives, pairs] = [sum.rows((y) => y), sum.rows((y) => 1 - y), sum.pairs(() => 1)];
  const statistics = {
    detectors: detectors.map((runs) => runs.map((run) => resampledMetrics(truth, units, run, options.fprBudget))),
    names: RESAMPLED_METRICS,
    totalsOf: (drawn: Uint8Array) => ({
      positives: positives(drawn),
      negatives: negatives(drawn),
      pairs: pairs(drawn),
    }),
  };
  return bootstrapRuns(units, statistics, options);
}

interface Statistics<Name extends string | number, Shared> {
  /** For each run of each detector, its named values in a resample. */
  detectors: readonly (readonly ((drawn: Uint8Array, totals: Shared) => Record<Name, number | null>)[])[];
  names: readonly Name[];
  /** What all runs share in a resample. */
  totalsOf: Resampled<Shared>;
}

/**
 * Resamples the units, the same way for every detector, so that differences between their draws are paired.
 * A detector's draw is the mean over k − 1 of its k runs, drawn anew: drawing k would shrink their variance.
 */
export function bootstrapRuns<Name extends string | number, Shared>(
  units: Units,
  { detectors, names, totalsOf }: Statistics<Name, Shared>,
  { resamples, seed }: { resamples: number; seed: number },
): Record<Name, Float64Array>[] {
  const prepared = detectors.map((runs, index) => ({
    runs,
    random: new Random("bootstrap-runs", seed, index),
    draws: Object.fromEntries(names.map((name) => [name, new Float64Array(resamples)])) as Record<Name, Float64Array>,
  }));
  const unitRandom = new Random("bootstrap", seed);
  const drawn = new Uint8Array(units.count);
  for (let resample = 0; resample < resamples; resample++) {
    drawUnits(drawn, unitRandom);
    const totals = totalsOf(drawn);
    for (const { runs, random, draws } of prepared) {
      const picks = Math.max(1, runs.length - 1);
      const known: Record<Name, number | null>[] = [];
      for (let pick = 0; pick < picks; pick++) {
        const run = random.int(runs.length);
        known[run] ??= runs[run](drawn, totals);
        const values = known[run];
        for (const name of names) draws[name][resample] += (values[name] ?? Number.NaN) / picks;
      }
    }
  }
  return prepared.map(({ draws }) => draws);
}

function drawUnits(drawn: Uint8Array, random: Random): void {
  drawn.fill(0);
  for (let draw = 0; draw < drawn.length; draw++) drawn[random.int(drawn.length)]++;
}
