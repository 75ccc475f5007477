import type { Estimate, Interval } from "../metrics/inference.js";
import { type ByClass, largestFalseLead, perfectScores, shrinkage } from "../metrics/label-noise.js";
import type { Judgement } from "../records/judgement.js";
import type { NoiseEffect, WrongShare } from "../records/review-estimate.js";
import { beatsChance, type Verdict } from "../records/verdict.js";
import { recordOf } from "../support/group-by.js";

const byClass = (shares: ByClass<WrongShare>, pick: (share: WrongShare) => number): ByClass => ({
  vulnerable: pick(shares.vulnerable),
  benign: pick(shares.benign),
});

const classSizes = ({ rows, vulnerable }: Record<"rows" | "vulnerable", number>) => ({
  vulnerable,
  benign: rows - vulnerable,
});

/** What a perfect detector would score against the labels of this many `rows`. */
export function perfectDetector(shares: ByClass<WrongShare>, rows: ByClass): NoiseEffect["perfect"] {
  return recordOf(["f1", "rocAuc"], (metric) => {
    const at = (pick: (share: WrongShare) => number) => perfectScores(byClass(shares, pick), rows)[metric];
    return {
      estimate: at(({ estimate }) => estimate),
      interval: [at(({ interval }) => interval[1]), at(({ interval }) => interval[0])],
      lowerBound: at(({ upperBound }) => upperBound),
    };
  });
}

/**
 * A ROC-AUC or balanced accuracy against the true labels, if the wrong ones are unrelated to the scores. Its interval
 * spans the ends of the figure's own and of the shares'. Null where the labels may say nothing of the truth.
 */
function againstTruth({ estimate, interval }: Omit<Estimate, "p">, shares: ByClass<WrongShare>) {
  const keptAt = (pick: (share: WrongShare) => number) => shrinkage(byClass(shares, pick));
  const [most, least] = [0, 1].map((end) => keptAt(({ interval }) => interval[end]));
  if (least <= 0) return null;
  const restored = (figure: number, kept: number) => Math.max(0, Math.min(1, 0.5 + (figure - 0.5) / kept));
  const ends = interval.flatMap((figure) => [restored(figure, most), restored(figure, least)]);
  const kept = keptAt(({ estimate }) => estimate);
  return { estimate: restored(estimate, kept), interval: [Math.min(...ends), Math.max(...ends)] satisfies Interval };
}

/** Whether these shares of wrong labels could change each verdict and each ranking of a judgement. */
export function effectOfNoise({ data, detectors, differences }: Judgement, shares: ByClass<WrongShare>) {
  // Verdicts are of the rows that training has not seen.
  const reach = largestFalseLead(
    byClass(shares, ({ upperBound }) => upperBound),
    classSizes(data.unseen ?? data),
  );
  const isWithin = ([low, high]: Interval, margin: number, mark = 0) =>
    margin > 0 && low <= mark + margin && high >= mark - margin;
  const couldChange = (verdict: Verdict) => {
    const rivals = beatsChance(verdict) ? [verdict.baseline, verdict.length] : [];
    const isNearChance = verdict.chance !== null && isWithin(verdict.chance.interval, reach / 2, 0.5);
    return isNearChance || rivals.some((test) => test && isWithin(test.interval, reach));
  };
  return {
    perfect: perfectDetector(shares, classSizes(data)),
    largestFalseLead: reach,
    verdicts: detectors.map(({ name, verdict }) => ({
      name,
      corrected: verdict.chance && againstTruth(verdict.chance, shares),
      couldChange: couldChange(verdict),
    })),
    rankings: differences
      .filter(({ decides, p }) => decides && p !== null)
      .map(({ a, b, interval }) => ({ a, b, couldChange: isWithin(interval, reach) })),
  };
}
