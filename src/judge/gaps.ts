import { flagsAtShare } from "../metrics/confusion.js";
import { ALPHA, combined, minus, testOf, type Uncertain } from "../metrics/inference.js";
import { rocAuc } from "../metrics/ranking.js";
import { holm, mean, sum } from "../metrics/statistics.js";
import type { Gap } from "../records/slices.js";
import { FEWEST_UNITS } from "./parts.js";
import { answersOf, outputsAt, type Runs, type TestSet } from "./test-set.js";

/** A detector's figure on one part of a set. */
export interface PartFigure {
  figure: Uncertain;
  /** The length rule's figure on the same resamples, times the rule's weight. */
  ofLength?: () => Uncertain;
  /** How many commits, pairs or rows hold the part's rarer class. */
  units: number;
}

/** A rule that knows only length. `weight`, from 0 to 1, is how much of a detector's change it can explain. */
export type LengthRule = Runs & { weight: number };

/**
 * The length rule that imitates a detector: it flags as many rows, and prefers long or short ones as the detector does.
 * Its weight is twice Somers' D between length and the detector's high answers within a class, which errs towards
 * blaming length. `lengths` covers all the file's rows.
 */
export function lengthRule({ truth, kept }: TestSet, lengths: readonly number[], detector: Runs): LengthRule {
  const [answers] = answersOf(detector);
  const [ofBenign, ofVulnerable] = [0, 1].map((label) => {
    const rows = kept.filter((_, row) => truth.labels[row] === label);
    const ownAnswers = Float64Array.from(rows, (row) => answers[row]);
    const ownLengths = rows.map((row) => lengths[row]);
    const isHigh = flagsAtShare(ownAnswers, 0.5).map(Math.round);
    return 2 * (rocAuc(isHigh, ownLengths) ?? 0.5) - 1;
  });
  const leaning = Math.abs(ofBenign) > Math.abs(ofVulnerable) ? ofBenign : ofVulnerable;
  const scores = Float64Array.from(lengths, (length) => Math.sign(leaning) * length);
  const share = mean(detector.runs.map((run) => mean(outputsAt(run, kept).flags as Float64Array)));
  const runs = [{ scores, flags: flagsAtShare(scores, share), probabilities: null }];
  return { name: "length", isYesNo: false, runs, weight: Math.min(1, 2 * Math.abs(leaning)) };
}

/**
 * A part's figure minus the weighted mean of the other parts' figures. Their rows are not pooled, since a pooled
 * ROC-AUC would also reward telling the parts apart. A figure may fall only because length tells less in that part, so
 * the part counts as worse only if it falls further than length explains.
 */
export function gapOf(metric: Gap["metric"], own: PartFigure, all: readonly PartFigure[]): Gap | null {
  const otherUnits = sum(all.map(({ units }) => units)) - own.units;
  const weights = all.map((part) => (part === own ? 1 : -part.units / otherUnits));
  const figures = all.map(({ figure }) => figure);
  const [gap, units] = [combined(figures, weights), Math.min(own.units, otherUnits)];
  const test = otherUnits > 0 && testOf(gap, units);
  if (!test) return null;
  const ofLength = test.estimate < 0 && test.p < ALPHA ? all.flatMap((part) => part.ofLength?.() ?? []) : [];
  const ofLead = (ofLength.length > 0 && testOf(minus(gap, combined(ofLength, weights)), units)) || test;
  const p = Math.max(...[test, ofLead].map(({ estimate, p }) => (estimate < 0 && p < ALPHA ? p : 1)));
  const others = own.figure.estimate - test.estimate;
  return { metric, ...test, others, pWorse: units >= FEWEST_UNITS ? p : null, isWorse: false };
}

/** Applies Holm's correction over the gaps that were tested, in place. */
export function correctGaps(gaps: readonly Gap[]): void {
  const tested = gaps.filter(({ pWorse }) => pWorse !== null);
  const adjusted = holm(tested.map(({ pWorse }) => pWorse ?? 1));
  for (const [place, pWorse] of adjusted.entries()) Object.assign(tested[place], { pWorse, isWorse: pWorse < ALPHA });
}
