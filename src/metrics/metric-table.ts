import { ece, eceTopLabel } from "./calibration.js";
import { balancedAccuracy, type Confusion, f1, mcc, ratio } from "./confusion.js";
import type { Interval } from "./inference.js";
import { type Pair, rankingCredit } from "./pairs.js";
import { areaUnder, averagePrecision, type RocCounts, vdScore, vdScoreOfficial } from "./ranking.js";
import type { Resample } from "./resample.js";

/** The rows as they are, or a resample of them. */
export interface Sample {
  /** How often each commit, pair or row is in it. */
  drawn: Resample;
  counts: Confusion;
  curve: RocCounts;
  pairs: number;
}

type OfSample = (sample: Sample) => number | null;

/** One run on one set, as a formula sees it. It has all that the metric `needs`. */
export interface MeasuredRun {
  labels: Uint8Array;
  flags: ArrayLike<number>;
  scores: Float64Array;
  probabilities: Float64Array;
  fprBudget: number;
  lineCounts: readonly number[];
  prevalence: number;
  /** The recall at effort when the rows are read in the order of this ranking, highest first. */
  recallAtEffort(ranking: ArrayLike<number>): OfSample;
  meanOverRows(term: (row: number) => number): OfSample;
  meanOverPairs(term: (pair: Pair) => number): OfSample;
}

export interface Metric {
  label: string;
  /** The values that are possible. */
  range: Interval;
  lowerIsBetter?: true;
  /** What it needs besides labels and flags. One that needs scores or line counts does not depend on a threshold. */
  needs?: ("pairs" | "scores" | "probabilities" | "lineCounts" | "prevalence")[];
  /**
   * Called once for each run. The function that it returns is called for each resample, and gives null if undefined.
   */
  formula(run: MeasuredRun): OfSample;
  /** Why the metric can be null, if the reason is not a missing class. */
  undefinedSince?: string;
  /** Set for a metric that gets no interval, such as one that resampling would distort. */
  hasNoInterval?: true;
  /** It compares every vulnerable row with every benign one, and so each pair's halves with each other. */
  comparesRows?: true;
  /** Its value for yes-or-no answers that know nothing. */
  atChance?: number;
  /** The summary tables that show it. The tables of all metrics, of differences and of runs always do. */
  columnIn?: ("results" | "slices")[];
}

const SHARE: Interval = [0, 1];
const SIGNED: Interval = [-1, 1];

const ofCounts = (formula: (counts: Confusion) => number | null) => () => (sample: Sample) => formula(sample.counts);

const ofCurve =
  (formula: (curve: RocCounts, fprBudget: number) => number | null) => (run: MeasuredRun) => (sample: Sample) =>
    formula(sample.curve, run.fprBudget);

const briers = new WeakMap<MeasuredRun, OfSample>();

/** The mean of (p − y)². Two metrics need it, and share one pass over each resample. */
function brier(run: MeasuredRun): OfSample {
  const formula = briers.get(run) ?? run.meanOverRows((row) => (run.probabilities[row] - run.labels[row]) ** 2);
  briers.set(run, formula);
  return formula;
}

/** 1 − Brier / (the Brier of always answering the prevalence). */
function brierSkill(run: MeasuredRun): OfSample {
  const brierOf = brier(run);
  return (sample) => {
    const { tp, fp, fn, tn } = sample.counts;
    const prevalence = (tp + fn) / (tp + fp + fn + tn);
    const share = ratio(brierOf(sample) ?? 0, prevalence * (1 - prevalence));
    return share === null ? null : 1 - share;
  };
}

/** recall·π / (recall·π + FPR·(1 − π)), where a share π of the rows is vulnerable. */
function precisionAt(prevalence: number, { tp, fp, fn, tn }: Confusion): number | null {
  const [hits, alarms] = [tp * (fp + tn) * prevalence, fp * (tp + fn) * (1 - prevalence)];
  return ratio(hits, hits + alarms);
}

/** The share of the pairs whose halves have these flags. */
function wrongPairs(label: string, ofVulnerable: number, ofFix: number): Metric {
  const formula = ({ flags, meanOverPairs }: MeasuredRun) =>
    meanOverPairs(({ vulnerable, fixed }) => Number(flags[vulnerable] === ofVulnerable && flags[fixed] === ofFix));
  return { label, range: SHARE, lowerIsBetter: true, needs: ["pairs"], formula, hasNoInterval: true };
}

const TABLE = {
  accuracy: {
    label: "accuracy",
    range: SHARE,
    formula: ofCounts(({ tp, fp, fn, tn }) => ratio(tp + tn, tp + fp + fn + tn)),
  },
  balancedAccuracy: { label: "balanced accuracy", range: SHARE, formula: ofCounts(balancedAccuracy), atChance: 0.5 },
  precision: {
    label: "precision",
    range: SHARE,
    formula: ofCounts(({ tp, fp }) => ratio(tp, tp + fp)),
    undefinedSince: "no row is flagged",
  },
  recall: {
    label: "recall",
    range: SHARE,
    formula: ofCounts(({ tp, fn }) => ratio(tp, tp + fn)),
    columnIn: ["slices"],
  },
  falsePositiveRate: {
    label: "false-positive rate",
    range: SHARE,
    lowerIsBetter: true,
    formula: ofCounts(({ fp, tn }) => ratio(fp, fp + tn)),
    columnIn: ["slices"],
  },
  f1: { label: "F1", range: SHARE, formula: ofCounts(f1) },
  mcc: { label: "MCC", range: SIGNED, formula: ofCounts(mcc), atChance: 0, columnIn: ["slices"] },
  rocAuc: {
    label: "ROC-AUC",
    range: SHARE,
    needs: ["scores"],
    formula: ofCurve(areaUnder),
    comparesRows: true,
    atChance: 0.5,
    columnIn: ["slices"],
  },
  averagePrecision: {
    label: "average precision",
    range: SHARE,
    needs: ["scores"],
    formula: ofCurve(averagePrecision),
    comparesRows: true,
  },
  brier: {
    label: "Brier",
    range: SHARE,
    lowerIsBetter: true,
    needs: ["scores", "probabilities"],
    formula: brier,
    columnIn: ["results"],
  },
  brierSkill: { label: "Brier skill", range: [-Infinity, 1], needs: ["scores", "probabilities"], formula: brierSkill },
  // Resampling biases both ECEs upwards.
  ece: {
    label: "ECE",
    range: SHARE,
    lowerIsBetter: true,
    needs: ["scores", "probabilities"],
    formula: (run) => () => ece(run.labels, run.probabilities),
    hasNoInterval: true,
    columnIn: ["results"],
  },
  eceTopLabel: {
    label: "ECE, top label",
    range: SHARE,
    lowerIsBetter: true,
    needs: ["scores", "probabilities"],
    formula: (run) => () => eceTopLabel(run.labels, run.probabilities),
    hasNoInterval: true,
  },
  vdScore: {
    label: "VD-S",
    range: SHARE,
    lowerIsBetter: true,
    needs: ["scores"],
    formula: ofCurve(vdScore),
    columnIn: ["results"],
  },
  // A resample's repeated rows change which points of the curve this one keeps, so it has no interval.
  vdScoreOfficial: {
    label: "VD-S, official",
    range: SHARE,
    lowerIsBetter: true,
    needs: ["scores"],
    formula: ofCurve(vdScoreOfficial),
    hasNoInterval: true,
  },
  recallAtEffort: {
    label: "recall at effort",
    range: SHARE,
    needs: ["lineCounts"],
    formula: ({ recallAtEffort, scores, flags }) => recallAtEffort(scores ?? flags),
  },
  recallAtEffortPerLine: {
    label: "recall at effort, per line",
    range: SHARE,
    needs: ["lineCounts", "scores", "probabilities"],
    formula: ({ recallAtEffort, probabilities, lineCounts }) =>
      recallAtEffort(probabilities.map((probability, row) => probability / Math.max(1, lineCounts[row]))),
  },
  precisionAtPrevalence: {
    label: "precision at prevalence",
    range: SHARE,
    needs: ["prevalence"],
    formula: (run) => (sample) => precisionAt(run.prevalence, sample.counts),
    undefinedSince: "no row is flagged, or the rows all have one label",
  },
  pairCorrect: {
    label: "pairs correct",
    range: SHARE,
    needs: ["pairs"],
    formula: ({ flags, meanOverPairs }) =>
      meanOverPairs(({ vulnerable, fixed }) => flags[vulnerable] * (1 - flags[fixed])),
  },
  pairBothVulnerable: wrongPairs("P-V", 1, 1),
  pairBothBenign: wrongPairs("P-B", 0, 0),
  pairReversed: wrongPairs("P-R", 0, 1),
  pairCorrectMinusReversed: {
    label: "pairs correct − reversed",
    range: SIGNED,
    needs: ["pairs"],
    formula: ({ flags, meanOverPairs }) => meanOverPairs(({ vulnerable, fixed }) => flags[vulnerable] - flags[fixed]),
    atChance: 0,
  },
  pairRanking: {
    label: "pair ranking",
    range: SHARE,
    needs: ["pairs", "scores"],
    formula: ({ scores, meanOverPairs }) => meanOverPairs((pair) => rankingCredit(pair, scores)),
    atChance: 0.5,
  },
} satisfies Record<string, Metric>;

export type MetricName = keyof typeof TABLE;

/** Every metric, by its name in JSON. Intervals, differences, slices and the columns of tables follow from a row here. */
export const METRICS: Record<MetricName, Metric> = TABLE;

/** Null where a metric is undefined. */
export type Metrics = Record<MetricName, number | null>;

export function metricNames(holds: (metric: Metric) => unknown = () => true): MetricName[] {
  return (Object.keys(METRICS) as MetricName[]).filter((name) => holds(METRICS[name]));
}
