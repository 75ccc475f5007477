import type { Estimate } from "../metrics/inference.js";
import type { Metrics } from "../metrics/metric-table.js";
import type { Figures, MeanPairs } from "./figures.js";
import type { Verdict } from "./verdict.js";

/** Some of the rows, with a detector's metrics there as means over its runs. */
export interface Slice {
  name: string;
  rows: number;
  vulnerable: number;
  metrics: Metrics;
  /** Of ROC-AUC and the metrics of flags. */
  intervals: Figures["intervals"];
  pairs: MeanPairs | null;
  /** Where this slice and another of its column are large enough to test. */
  gap?: Gap;
}

/** A figure on some rows minus that on `others`. Its interval and `p` are not corrected for the number of slices. */
export interface Gap extends Estimate {
  metric: Verdict["metric"] | "recall";
  others: number;
  /** That it falls by more than length explains, after Holm's correction. It is 1 if that is not clear even before. Null if untested. */
  pWorse: number | null;
  isWorse: boolean;
}

/** A detector on the rows that are like its training data, `before`, and on the new ones. A side without rows is null. */
export interface Shift {
  by: "project" | "cwe" | "date";
  /** By date: the last year, month or day of the earlier side, and how many rows have only their CVE's year. */
  border?: string;
  datedByCve?: number;
  /** The last date of the training data, where it has dates. */
  endOfTraining?: string;
  metric: Gap["metric"];
  before: Slice | null;
  after: Slice | null;
  change: Gap | null;
  /** How many rows are on neither side. */
  leftOut: number;
}

/**
 * By `cwe`, `project` and any other column, on the rows that the verdict rests on. Those with the most vulnerable rows
 * come first. A row with several CWEs is in each, and one with none in "no CWE".
 */
export type Slices = Record<string, Slice[]> & {
  /** Up to five bands of about equal size, from the shortest, with what length alone still reaches inside each. */
  length: (Slice & { lengthRocAuc: number | null })[];
  /** ROC-AUC over the comparisons of two rows of one band, for the detector and for length alone. */
  withinLength: { rocAuc: number | null; lengthRocAuc: number | null };
};

/** The shift at a training cutoff, with a verdict for each period. */
export interface Periods
  extends Pick<Shift, "metric" | "change">,
    Record<"before" | "after", (Slice & { verdict: Verdict }) | null> {
  cutoff: string;
  undated: number;
}
