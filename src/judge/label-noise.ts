import type { Interval } from "../metrics/inference.js";
import { type ByClass, largestFalseLead, perfectScores, shrinkage } from "../metrics/label-noise.js";
import { beatsChance, type Judgement, type Verdict } from "../records/judgement.js";
import type { NoiseEffect, WrongShare } from "../records/review-estimate.js";
import { recordOf } from "../support/group-by.js";

const byClass = (shares: ByClass<WrongShare>, pick: (share: WrongShare) => number): ByClass => ({
  vulnerable: pick(shares.vulnerable),
  benign: pick(shares.benign),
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

/** Whether these shares of wrong labels could change each verdict and each ranking of a judgement. */
export function effectOfNoise({ data, detectors, differences }: Judgement, shares: ByClass<WrongShare>) {
  const reach = largestFalseLead(byClass(shares, ({ upperBound }) => upperBound));
  const kept = shrinkage(byClass(shares, ({ estimate }) => estimate));
  const isWithin = ([low, high]: Interval, margin: number, mark = 0) =>
    margin > 0 && low <= mark + margin && high >= mark - margin;
  const couldChange = (verdict: Verdict) => {
    const rivals = beatsChance(verdict) ? [verdict.baseline, verdict.length] : [];
    const isNearChance = verdict.chance !== null && isWithin(verdict.chance.interval, reach / 2, 0.5);
    return isNearChance || rivals.some((test) => test && isWithin(test.interval, reach));
  };
  const corrected = ({ chance }: Verdict) =>
    chance && kept > 0 ? Math.max(0, Math.min(1, 0.5 + (chance.estimate - 0.5) / kept)) : null;
  return {
    perfect: perfectDetector(shares, { vulnerable: data.vulnerable, benign: data.rows - data.vulnerable }),
    largestFalseLead: reach,
    verdicts: detectors.map(({ name, verdict }) => ({
      name,
      corrected: corrected(verdict),
      couldChange: couldChange(verdict),
    })),
    rankings: differences
      .filter(({ decides, p }) => decides && p !== null)
      .map(({ a, b, interval }) => ({ a, b, couldChange: isWithin(interval, reach) })),
  };
}
