import { Random } from "../support/random.js";
import type { Answers, Truth } from "./answers.js";
import { flagMetrics, ratio } from "./confusion.js";
import { RESAMPLED_METRICS, type ResampledMetric } from "./metric-names.js";
import { type Pair, rankingCredit } from "./pairs.js";
import { areaUnder, averagePrecision, type RocCounts, rocCurve, vdScore } from "./ranking.js";
import { brierSkill } from "./reliability.js";
import type { Units } from "./units.js";

/** Each metric's value in each resample; NaN where it is undefined. */
export type Draws = Record<ResampledMetric, Float64Array>;

/** A function of a resample, which is how often each unit was drawn. No row is ever copied or sorted again. */
type Resampled<T> = (drawn: Int32Array) => T;

/** A sum over rows, kept as the part of each unit that has one. */
export function resampledSum(units: Units, terms: Iterable<readonly [row: number, value: number]>): Resampled<number> {
  const parts = new Float64Array(units.count);
  for (const [row, value] of terms) parts[units.ofRow[row]] += value;
  const holders = Int32Array.from(parts.keys()).filter((unit) => parts[unit] !== 0);
  const values = Float64Array.from(holders, (unit) => parts[unit]);
  return (drawn) => {
    let sum = 0;
    for (let i = 0; i < holders.length; i++) sum += drawn[holders[i]] * values[i];
    return sum;
  };
}

/** For each cut, how many of the first `cut` ranked rows a resample holds. Each call reuses the result's memory. */
function resampledCounts(rankedUnits: Int32Array, cuts: Int32Array): Resampled<Int32Array> {
  const running = new Int32Array(rankedUnits.length + 1);
  const counts = new Int32Array(cuts.length);
  return (drawn) => {
    for (let rank = 0, sum = 0; rank < rankedUnits.length; rank++) {
      sum += drawn[rankedUnits[rank]];
      running[rank + 1] = sum;
    }
    for (let point = 0; point < cuts.length; point++) counts[point] = running[cuts[point]];
    return counts;
  };
}

/** The ROC curve without the points inside its flat stretches, which no metric here needs. */
function resampledCurve(labels: Uint8Array, units: Units, scores: Float64Array): Resampled<RocCounts> {
  const ranked = Int32Array.from(scores.keys()).sort((a, b) => scores[b] - scores[a]);
  const [benign, vulnerable] = [0, 1].map((label) =>
    ranked.filter((row) => labels[row] === label).map((row) => units.ofRow[row]),
  );
  const { tp, fp } = rocCurve(labels, scores);
  const isCorner = (_: number, point: number) => tp[point - 1] !== tp[point + 1];
  const truePositives = resampledCounts(vulnerable, tp.filter(isCorner));
  const falsePositives = resampledCounts(benign, fp.filter(isCorner));
  return (drawn) => ({ tp: truePositives(drawn), fp: falsePositives(drawn) });
}

interface Totals {
  positives: number;
  negatives: number;
  pairs: number;
}

function sumsOver({ labels, pairs }: Truth, units: Units) {
  return {
    rows: (value: (label: number, row: number) => number) =>
      resampledSum(
        units,
        Array.from(labels, (label, row) => [row, value(label, row)] as const),
      ),
    pairs: (value: (pair: Pair) => number) =>
      resampledSum(
        units,
        pairs.map((pair) => [pair.vulnerable, value(pair)] as const),
      ),
  };
}

function resampledMetrics(truth: Truth, units: Units, { flags, scores, probabilities }: Answers, fprBudget: number) {
  const sum = sumsOver(truth, units);
  const truePositives = sum.rows((label, row) => label * flags[row]);
  const falsePositives = sum.rows((label, row) => (1 - label) * flags[row]);
  const squaredError = probabilities && sum.rows((label, row) => (probabilities[row] - label) ** 2);
  const correct = sum.pairs(({ vulnerable, fixed }) => flags[vulnerable] * (1 - flags[fixed]));
  const lead = sum.pairs(({ vulnerable, fixed }) => flags[vulnerable] - flags[fixed]);
  const credit = scores && sum.pairs((pair) => rankingCredit(pair, scores));
  const curveOf = scores && resampledCurve(truth.labels, units, scores);

  return (drawn: Int32Array, { positives, negatives, pairs }: Totals): Record<ResampledMetric, number | null> => {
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
  detectors: readonly (readonly Answers[])[],
  options: { resamples: number; seed: number; fprBudget: number },
): Draws[] {
  const sum = sumsOver(truth, units);
  const [positives, negatives, pairs] = [sum.rows((y) => y), sum.rows((y) => 1 - y), sum.pairs(() => 1)];
  const statistics = {
    detectors: detectors.map((runs) => runs.map((run) => resampledMetrics(truth, units, run, options.fprBudget))),
    names: RESAMPLED_METRICS,
    totalsOf: (drawn: Int32Array) => ({
      positives: positives(drawn),
      negatives: negatives(drawn),
      pairs: pairs(drawn),
    }),
  };
  return bootstrapRuns(units, statistics, options);
}

interface Statistics<Name extends string | number, Shared> {
  /** For each run of each detector, its named values in a resample. */
  detectors: readonly (readonly ((drawn: Int32Array, totals: Shared) => Record<Name, number | null>)[])[];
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
  const drawn = new Int32Array(units.count);
  for (let resample = 0; resample < resamples; resample++) {
    drawUnits(drawn, unitRandom);
    const totals = totalsOf(drawn);
    for (const { runs, random, draws } of prepared) {
      const picks = Math.max(1, runs.length - 1);
      for (let pick = 0; pick < picks; pick++) {
        const values = random.pick(runs)(drawn, totals);
        for (const name of names) draws[name][resample] += (values[name] ?? Number.NaN) / picks;
      }
    }
  }
  return prepared.map(({ draws }) => draws);
}

function drawUnits(drawn: Int32Array, random: Random): void {
  drawn.fill(0);
  for (let draw = 0; draw < drawn.length; draw++) drawn[random.int(drawn.length)]++;
}
