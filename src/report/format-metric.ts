import type { Basis, Interval } from "../records/judgement.js";
import type { Calibration, MetricName } from "../records/scores.js";
import type { Spread } from "../records/summary.js";

export const METRIC_LABELS: Record<MetricName, string> = {
  accuracy: "accuracy",
  balancedAccuracy: "balanced accuracy",
  precision: "precision",
  recall: "recall",
  falsePositiveRate: "false-positive rate",
  f1: "F1",
  mcc: "MCC",
  rocAuc: "ROC-AUC",
  averagePrecision: "average precision",
  brier: "Brier",
  brierSkill: "Brier skill",
  ece: "ECE",
  eceTopLabel: "ECE, top label",
  vdScore: "VD-S",
  vdScoreOfficial: "VD-S, official",
  pairCorrect: "pairs correct",
  pairCorrectMinusReversed: "pairs correct − reversed",
  pairRanking: "pair ranking",
};

/** A dash stands for an undefined value. */
export function formatMetric(value: number | null | undefined, digits = 3): string {
  return value === null || value === undefined ? "–" : value.toFixed(digits).replace(/^-(?=[0.]+$)/, "");
}

export function formatSpread({ mean, sd }: Spread): string {
  return sd === null ? formatMetric(mean) : `${formatMetric(mean)} ± ${formatMetric(sd)}`;
}

export function formatInterval(interval: Interval | null | undefined): string {
  return interval ? `${formatMetric(interval[0])} to ${formatMetric(interval[1])}` : "–";
}

/** A value, with its interval where it has one. */
export interface Estimated {
  estimate: number;
  interval?: Interval;
}

export function formatEstimate(value: Estimated | null): string {
  return `${formatMetric(value?.estimate)}${value?.interval ? ` (${formatInterval(value.interval)})` : ""}`;
}

export function formatP(p: number): string {
  return p < 0.001 ? "<0.001" : p.toFixed(3);
}

export function formatShare(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

/** Such as `1,204 rows` or `1 row`. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Such as `a, b and c`, without repeats. */
export function listOf(items: readonly string[], type: "conjunction" | "disjunction" = "conjunction"): string {
  return new Intl.ListFormat("en-GB", { type }).format(new Set(items));
}

export function formatCalibration({ method, temperature, bias }: Calibration): string {
  const scale = `temperature ${formatMetric(temperature)}`;
  return method === "platt" ? `Platt scaling (${scale}, bias ${formatMetric(bias)})` : scale;
}

export function describeRows({ rows, vulnerable, pairs }: Basis): string {
  const paired = pairs > 0 ? `, ${counted(pairs, "pair")}` : "";
  return `${counted(rows, "row")}, ${vulnerable.toLocaleString("en")} vulnerable${paired}`;
}

export function describeResampling({ resamples, units, unit }: Basis): string {
  return `95% intervals from ${counted(resamples, "resample")} of ${counted(units, unit)}`;
}

export function describeBudget({ fprBudget, allowedFalsePositives: allowed }: Basis): string {
  const caution = allowed < 10 ? ": too few to tell detectors apart" : "";
  const rate = Number((100 * fprBudget).toPrecision(6));
  return `VD-S allows a false-positive rate of ${rate}%, here ${counted(allowed, "false positive")}${caution}.`;
}

export function describeShorterRule({ right, pairRanking }: NonNullable<Basis["shorterIsVulnerable"]>): string {
  const ranking = `pair ranking ${formatMetric(pairRanking)}`;
  return `The rule "the shorter one is vulnerable" gets ${formatShare(right)} of the pairs right (${ranking}).`;
}
