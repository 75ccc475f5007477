import type { Confusion } from "../metrics/confusion.js";
import type { Estimate, Interval } from "../metrics/inference.js";
import type { MetricName, Metrics } from "../metrics/metric-table.js";
import type { PairOutcomes } from "../metrics/pairs.js";
import type { Spread } from "../metrics/statistics.js";
import type { BeyondLength } from "./scores.js";

/** One run's figures on some rows. The pair metrics are shares of the pairs. */
export interface Measurement {
  metrics: Metrics;
  /** Why each null metric is undefined. */
  undefinedMetrics: Partial<Record<MetricName, string>>;
  confusion: Confusion;
  pairs: PairOutcomes | null;
}

/** The rates at the threshold that meets the false-positive budget on validation. */
export type OperatingPoint = Record<"missRate" | "falsePositiveRate", number | null>;

/** Counts of pairs, as means over runs, and each run's sign test. */
export type MeanPairs = Omit<PairOutcomes, "signTestP"> & { signTestP: number[] };

/** A detector's figures on some rows, as means over its runs. */
export interface Figures extends Omit<Measurement, "pairs"> {
  rows: number;
  /** The sample standard deviation of each metric over the runs. */
  sd: Metrics;
  /** A metric that is undefined, ECE and the official VD-S have none. */
  intervals: Partial<Record<MetricName, Interval>>;
  /** These two are null without pairs. */
  pairs: MeanPairs | null;
  beyondLength: BeyondLength | null;
  /** With the full validation set's calibration and threshold, where the set's own come from paired validation. */
  pairsAtFullThreshold?: MeanPairs | null;
  atValidationBudget: (OperatingPoint & { sd?: OperatingPoint }) | null;
  warnings: string[];
  /** Its ROC-AUC minus that of each baseline, by its name. */
  overBaselines: Record<string, Estimate>;
}

export function spreadIn({ metrics, sd }: Figures, name: MetricName): Spread {
  return { mean: metrics[name], sd: sd[name] };
}
