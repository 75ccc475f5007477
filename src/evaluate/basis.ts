import type { Truth } from "../metrics/answers.js";
import { pairRanking } from "../metrics/pairs.js";
import { allowedFalsePositives } from "../metrics/ranking.js";
import { resamplingUnits, type Units } from "../metrics/units.js";
import type { Basis, BootstrapOptions } from "../records/judgement.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { truthOf } from "./measure.js";

/** A labelled set, ready to judge detectors on. */
export interface TestSet {
  truth: Truth;
  units: Units;
  /** Of each row, in characters. */
  lengths: readonly number[];
  basis: Basis;
}

const FEW_UNITS = 30;

function shorterRule({ pairs }: Truth, lengths: readonly number[]): Basis["shorterIsVulnerable"] {
  if (pairs.length === 0) return null;
  const right = pairs.filter(({ vulnerable, fixed }) => lengths[vulnerable] < lengths[fixed]).length / pairs.length;
  const shortness = lengths.map((length) => -length);
  return { right, pairRanking: pairRanking(pairs, shortness) };
}

export function testSet(
  rows: ScoredRows,
  { resamples, seed, fprBudget }: BootstrapOptions & { fprBudget: number },
): TestSet {
  const truth = truthOf(rows);
  const units = resamplingUnits(rows);
  const vulnerable = truth.labels.reduce((sum, label) => sum + label, 0);
  const few = units.ofRarerClass > 0 && units.ofRarerClass < FEW_UNITS;
  const basis: Basis = {
    rows: truth.labels.length,
    vulnerable,
    pairs: truth.pairs.length,
    unit: units.kind,
    units: units.count,
    resamples,
    seed,
    fprBudget,
    allowedFalsePositives: allowedFalsePositives(truth.labels.length - vulnerable, fprBudget),
    shorterIsVulnerable: shorterRule(truth, rows.length),
    warnings: few
      ? [`The rarer class lies in only ${units.ofRarerClass} of the ${units.kind}s, so the intervals are too narrow.`]
      : [],
  };
  return { truth, units, lengths: rows.length, basis };
}
