import { recordOf } from "../support/group-by.js";
import { type Bootstrapped, bootstrap, definedDraws, type Resampling } from "./bootstrap.js";
import { recallAtEffort, resampledEffort } from "./effort.js";
import { type Uncertain, uncertain, uncertainMean } from "./inference.js";
import { METRICS, type MeasuredRun, type MetricName, type Metrics, metricNames, type Sample } from "./metric-table.js";
import type { Pair } from "./pairs.js";
import { type RocCounts, rocCurve } from "./ranking.js";
import { eachOnce, type Resample, type Resampled, resampledCounts, resampledSum, rowNumbers } from "./resample.js";
import { mean } from "./statistics.js";
import type { Units } from "./units.js";

/** What is true of a set's rows. */
export interface Truth {
  labels: Uint8Array;
  pairs: readonly Pair[];
  /** Each row's non-blank lines, and the share of them all that a reviewer reads. */
  lineCounts?: readonly number[];
  effort?: number;
  /** The share of vulnerable rows that the user expects in practice. */
  prevalence?: number;
}

export const DEFAULT_EFFORT = 0.2;

/** What one run of a detector says of each row, once it has a threshold. Hard labels have flags alone. */
export interface Outputs {
  /** 1 or 0, or a fraction where tied rows share a flag. */
  flags: Uint8Array | Float64Array;
  /** What ranks the rows: the logit margin where there is one, since probabilities saturate. */
  scores: Float64Array | null;
  probabilities: Float64Array | null;
}

const LACKS = {
  pairs: "the rows are not paired",
  scores: "hard labels have no scores to rank or calibrate",
  probabilities: "the scores are not probabilities",
  lineCounts: "the rows have no line counts",
  prevalence: "no --prevalence is given",
};

function unmetNeed(name: MetricName, { pairs, lineCounts, prevalence }: Truth, { scores, probabilities }: Outputs) {
  const has = { pairs: pairs.length > 0, lineCounts, prevalence, scores, probabilities };
  return METRICS[name].needs?.find((need) => !has[need]);
}

/** Why a metric is null for a run. */
export function whyUndefined(name: MetricName, truth: Truth, outputs: Outputs): string {
  const need = unmetNeed(name, truth, outputs);
  if (need) return LACKS[need];
  return METRICS[name].undefinedSince ?? (truth.labels.includes(1) ? "no row is benign" : "no row is vulnerable");
}

/** The ROC curve without the points inside its flat stretches, which no metric with an interval needs. */
function resampledCurve(labels: Uint8Array, units: Units, scores: Float64Array): Resampled<RocCounts> {
  const ranked = rowNumbers(scores.length).sort((a, b) => scores[b] - scores[a]);
  const [benign, vulnerable] = [0, 1].map((label) =>
    ranked.filter((row) => labels[row] === label).map((row) => units.ofRow[row]),
  );
  const { tp, fp } = rocCurve(labels, scores);
  const isCorner = (_: number, point: number) => tp[point - 1] !== tp[point + 1];
  const [tpCuts, fpCuts] = [tp, fp].map((counts) => counts.filter(isCorner));
  const [tpIn, fpIn] = [resampledCounts(vulnerable, tpCuts), resampledCounts(benign, fpCuts)];
  return (drawn) => ({ tp: tpIn(drawn), fp: fpIn(drawn) });
}

/** The formulas of some metrics, on the resamples of one set. */
function formulasOn(
  truth: Truth,
  units: Pick<Units, "count" | "ofRow">,
  names: readonly MetricName[],
  fprBudget: number,
) {
  const { labels, pairs, lineCounts = [], effort = DEFAULT_EFFORT } = truth;
  const [rows, halves] = [rowNumbers(labels.length), pairs.map((pair) => pair.vulnerable)];
  const overRows = (term: (row: number) => number) => resampledSum(units, rows, term);
  const overPairs = (term: (pair: Pair) => number) => resampledSum(units, halves, (index) => term(pairs[index]));
  const sizes = [overRows((row) => labels[row]), overRows((row) => 1 - labels[row]), overPairs(() => 1)];
  let allLines: Resampled<number> | undefined;
  const means: Pick<MeasuredRun, "meanOverRows" | "meanOverPairs" | "recallAtEffort"> = {
    recallAtEffort(ranking) {
      allLines ??= overRows((row) => lineCounts[row]);
      const linesIn = allLines;
      const limitOf = (drawn: Resample) => effort * linesIn(drawn);
      const curveOf = resampledEffort(labels, units, lineCounts, new Float64Array(ranking), limitOf);
      return ({ drawn }) => recallAtEffort(curveOf(drawn), limitOf(drawn));
    },
    meanOverRows(term) {
      const sum = overRows(term);
      return ({ drawn, counts: { tp, fp, fn, tn } }) => sum(drawn) / (tp + fp + fn + tn);
    },
    meanOverPairs(term) {
      const sum = overPairs(term);
      return (sample) => sum(sample.drawn) / sample.pairs;
    },
  };
  const ofRun = (outputs: Outputs, curveOf: Resampled<RocCounts> | null) => {
    const { flags } = outputs;
    const [hits, alarms] = [1, 0].map((label) => overRows((row) => (labels[row] === label ? flags[row] : 0)));
    const run = { ...truth, ...outputs, ...means, fprBudget } as MeasuredRun;
    const formulas = names.map((name) => (unmetNeed(name, truth, outputs) ? null : METRICS[name].formula(run)));
    return (drawn: Resample, [positives, negatives, pairs]: number[]) => {
      const [tp, fp] = [hits(drawn), alarms(drawn)];
      const counts = { tp, fp, fn: positives - tp, tn: negatives - fp };
      const sample = { drawn, counts, curve: curveOf?.(drawn), pairs } as Sample;
      return formulas.map((formula) => formula?.(sample) ?? null);
    };
  };
  return { ofRun, totalsOf: (drawn: Resample) => sizes.map((size) => size(drawn)) };
}

/** Some metrics of one run, by default all. */
export function measure(truth: Truth, outputs: Outputs, fprBudget: number, names = metricNames()): Metrics {
  const { labels } = truth;
  const { scores } = outputs;
  const [asOneUnit, once] = [{ count: 1, ofRow: new Int32Array(labels.length) }, eachOnce(1)];
  const { ofRun, totalsOf } = formulasOn(truth, asOneUnit, names, fprBudget);
  const values = ofRun(outputs, scores && (() => rocCurve(labels, scores)))(once, totalsOf(once));
  return recordOf(names, (name) => values[names.indexOf(name)]);
}

/** The set with one more row of this `label`, to which the run gives `answer` with full confidence. */
function withOneMoreRow(
  { labels, pairs, prevalence }: Truth,
  outputs: Outputs,
  label: number,
  answer: number,
): [Truth, Outputs] {
  const extended = (column: ArrayLike<number>, value: number) => {
    const longer = new Float64Array(column.length + 1).fill(value);
    longer.set(column);
    return longer;
  };
  const { flags, scores, probabilities } = outputs;
  return [
    { labels: new Uint8Array(extended(labels, label)), pairs, prevalence },
    {
      flags: extended(flags, answer),
      scores: scores && extended(scores, answer ? Infinity : -Infinity),
      probabilities: probabilities && extended(probabilities, answer),
    },
  ];
}

/**
 * Moves the draws so that their mean is the estimate. A pair drawn k times compares its own halves k² times, and where
 * halves score almost alike that bias is as large as the whole spread.
 */
function centred(figure: Bootstrapped): Bootstrapped {
  const bias = mean(definedDraws(figure.draws)) - mean(figure.runs);
  return { ...figure, draws: figure.draws.map((draw) => draw - bias) };
}

/** Bootstraps metrics for each detector, given as a list of runs. By default, all the metrics that have intervals. */
export function resampleMetrics(
  truth: Truth,
  units: Units,
  detectors: readonly (readonly Outputs[])[],
  options: Resampling & { fprBudget: number },
  names = metricNames((metric) => !metric.hasNoInterval),
): Partial<Record<MetricName, Uncertain>>[] {
  if (options.resamples === 0) return detectors.map(() => ({}));
  const { ofRun, totalsOf } = formulasOn(truth, units, names, options.fprBudget);
  const statistics = detectors.map((runs) =>
    runs.map((run) => ofRun(run, run.scores && resampledCurve(truth.labels, units, run.scores))),
  );
  const vulnerable = truth.labels.filter(Boolean).length;
  return bootstrap(units, statistics, totalsOf, options).map((figures, detector) => {
    const measureWith = (label: number, answer: number) =>
      detectors[detector].map((run) => measure(...withOneMoreRow(truth, run, label, answer), options.fprBudget, names));
    const extremes = [0, 1].flatMap((label) =>
      [0, 1].map((answer) => ({ weight: units.weightInRows[label], runs: measureWith(label, answer) })),
    );
    return recordOf(names, (name) => {
      const [figure, { range, needs, comparesRows }] = [figures[names.indexOf(name)], METRICS[name]];
      if (needs?.includes("pairs")) return uncertainMean(figure, range, 1 / (units.count + 1));
      if (needs?.includes("lineCounts")) return uncertainMean(figure, range, units.weightInRows[1] / (vulnerable + 1));
      const steps = extremes.map(
        ({ weight, runs }) => weight * (mean(runs.map((metrics) => metrics[name] ?? Number.NaN)) - mean(figure.runs)),
      );
      const isBiased = comparesRows && truth.pairs.length > 0;
      return uncertain(isBiased ? centred(figure) : figure, range, [Math.min(0, ...steps), Math.max(0, ...steps)]);
    });
  });
}
