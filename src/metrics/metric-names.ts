export const METRIC_NAMES = [
  "accuracy",
  "balancedAccuracy",
  "precision",
  "recall",
  "falsePositiveRate",
  "f1",
  "mcc",
  "rocAuc",
  "averagePrecision",
  "brier",
  "brierSkill",
  "ece",
  "eceTopLabel",
  "vdScore",
  "vdScoreOfficial",
  "pairCorrect",
  "pairCorrectMinusReversed",
  "pairRanking",
] as const;
export type MetricName = (typeof METRIC_NAMES)[number];

/** The most by which two values of a metric can differ. */
export function spanOf(name: MetricName): number {
  if (name === "brierSkill") return Infinity;
  return name === "mcc" || name === "pairCorrectMinusReversed" ? 2 : 1;
}

/** ECE's bootstrap is biased, and repeated rows change the points of the official VD-S. */
const WITHOUT_INTERVAL = ["ece", "eceTopLabel", "vdScoreOfficial"] as const;
export type ResampledMetric = Exclude<MetricName, (typeof WITHOUT_INTERVAL)[number]>;

export const RESAMPLED_METRICS = METRIC_NAMES.filter(
  (name): name is ResampledMetric => !WITHOUT_INTERVAL.some((other) => other === name),
);
