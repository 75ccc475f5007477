import type { Answers, Truth } from "../metrics/answers.js";
import { type Confusion, confusion, flagMetrics, flagsAt, ratio } from "../metrics/confusion.js";
import { pairOutcomes, pairRanking, pairsOf } from "../metrics/pairs.js";
import { areaUnder, averagePrecision, pointWithin, rocCurve, vdScore, vdScoreOfficial } from "../metrics/ranking.js";
import { brier, brierSkill, ece, eceTopLabel } from "../metrics/reliability.js";
import type { ScoredRows } from "../records/scored-rows.js";
import {
  METRIC_NAMES,
  type Measurement,
  type MetricName,
  type Metrics,
  type OperatingPoint,
} from "../records/scores.js";

export function truthOf(rows: ScoredRows): Truth {
  return { labels: Uint8Array.from(rows.label), pairs: pairsOf(rows.label, rows.pair) };
}

/** Every metric of one run on one set, with the reason for each that is undefined. */
export function measure(truth: Truth, { flags, scores, probabilities }: Answers, fprBudget: number): Measurement {
  const { labels } = truth;
  const counts = confusion(labels, flags);
  const curve = scores && rocCurve(labels, scores);
  const squaredError = probabilities && brier(labels, probabilities);
  const pairs = truth.pairs.length > 0 ? pairOutcomes(truth.pairs, flags) : null;
  const metrics: Metrics = {
    ...flagMetrics(counts),
    rocAuc: curve && areaUnder(curve),
    averagePrecision: curve && averagePrecision(curve),
    brier: squaredError,
    brierSkill: squaredError === null ? null : brierSkill(squaredError, (counts.tp + counts.fn) / labels.length),
    ece: probabilities && ece(labels, probabilities),
    eceTopLabel: probabilities && eceTopLabel(labels, probabilities),
    vdScore: curve && vdScore(curve, fprBudget),
    vdScoreOfficial: curve && vdScoreOfficial(curve, fprBudget),
    pairCorrect: pairs && pairs.correct / pairs.count,
    pairCorrectMinusReversed: pairs && pairs.correctMinusReversed / pairs.count,
    pairRanking: pairs && scores && pairRanking(truth.pairs, scores),
  };
  const reasons = METRIC_NAMES.filter((name) => metrics[name] === null).map((name) => [
    name,
    whyUndefined(name, counts, pairs !== null, scores !== null),
  ]);
  return { metrics, undefinedMetrics: Object.fromEntries(reasons), confusion: counts, pairs };
}

function whyUndefined(name: MetricName, counts: Confusion, hasPairs: boolean, hasScores: boolean): string {
  if (name.startsWith("pair") && !hasPairs) return "the rows are not paired";
  if (name === "precision") return "no row is flagged";
  if (!hasScores && !(name in flagMetrics(counts))) return "hard labels have no scores to rank or calibrate";
  return counts.tp + counts.fn === 0 ? "no row is vulnerable" : "no row is benign";
}

interface RankedRows {
  labels: ArrayLike<number>;
  scores: Float64Array;
}

/** The rates on `test` at the lowest threshold that keeps `valid` within the false-positive budget. */
export function atValidationBudget(valid: RankedRows, test: RankedRows, fprBudget: number): OperatingPoint {
  const curve = rocCurve(valid.labels, valid.scores);
  const threshold = curve.thresholds[pointWithin(curve, fprBudget)];
  const { tp, fp, fn, tn } = confusion(test.labels, flagsAt(test.scores, threshold));
  return { missRate: ratio(fn, tp + fn), falsePositiveRate: ratio(fp, fp + tn) };
}
