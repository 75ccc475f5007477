import { flagsAt, flagsAtShare } from "../metrics/confusion.js";
import type { Uncertain } from "../metrics/inference.js";
import { type Outputs, resampleMetrics } from "../metrics/measure.js";
import { mean } from "../metrics/statistics.js";
import type { Verdict } from "../records/verdict.js";
import type { Runs, TestSet } from "./test-set.js";

/** The metric that a verdict rests on: ROC-AUC, or balanced accuracy if any detector only answers yes or no. */
export function verdictMetric(...detectors: Runs[]): Verdict["metric"] {
  return detectors.some(({ isYesNo }) => isYesNo) ? "balancedAccuracy" : "rocAuc";
}

/** A rival's figure in the metric that a detector is judged on. */
export interface Rival {
  figure: Uncertain | undefined;
  /** Where the detector answers yes or no, the share of the rows that it flags, and so the rival too. */
  share?: number;
}

/**
 * Measures some rankings, each with one or more runs, as rivals of a detector. If the detector answers yes or no, each
 * ranking is cut to flag the same share of the rows. Both are then single points of a ROC curve, chosen without labels.
 */
export function rivalsOf(set: TestSet, detector: Runs, rankings: readonly (readonly Float64Array[])[]): Rival[] {
  const metric = verdictMetric(detector);
  const share = detector.isYesNo ? mean(detector.runs.map(({ flags }) => mean(Float64Array.from(flags)))) : undefined;
  const outputsOf = (scores: Float64Array): Outputs =>
    share === undefined
      ? { flags: flagsAt(scores, 0), scores, probabilities: null }
      : { flags: flagsAtShare(scores, share), scores: null, probabilities: null };
  const runs = rankings.map((own) => own.map(outputsOf));
  return resampleMetrics(set.truth, set.units, runs, set.facts, [metric]).map((own) => ({
    figure: own[metric],
    share,
  }));
}

/** What a detector must beat to be better than the baselines. */
export interface SimpleRivals {
  baseline: Rival & { name: string };
  /** Length is taken in whichever direction does better on these rows, which can only make it harder to beat. */
  length: (Rival & { vulnerable: "longer" | "shorter" }) | null;
}

/** Gives each detector's simple rivals on a set. `baseline` has a score for each of the file's rows. */
export function simpleRivals(set: TestSet, baseline: { name: string; scores: Float64Array }) {
  const byLength = (set.lengths ? [1, -1] : []).map((sign) =>
    Float64Array.from(set.rows.length, (size) => sign * size),
  );
  const rankings = [Float64Array.from(set.kept, (row) => baseline.scores[row]), ...byLength].map((scores) => [scores]);
  const rivalsFor = (detector: Runs): SimpleRivals => {
    const [fitted, longer, shorter] = rivalsOf(set, detector, rankings);
    const vulnerable = (shorter?.figure?.estimate ?? 0) > (longer?.figure?.estimate ?? 0) ? "shorter" : "longer";
    const length = set.lengths && ({ ...{ longer, shorter }[vulnerable], vulnerable } as const);
    return { baseline: { ...fitted, name: baseline.name }, length };
  };
  let ofScores: SimpleRivals | undefined;
  return (detector: Runs): SimpleRivals => {
    if (detector.isYesNo) return rivalsFor(detector);
    ofScores ??= rivalsFor(detector);
    return ofScores;
  };
}
