import type { StrategyName } from "../records/run-settings.js";
import { Random } from "../support/random.js";

interface ClassCounts {
  benign: number;
  vulnerable: number;
}

export interface LossOptions {
  /** The loss weights of the benign and the vulnerable class. */
  classWeights: [number, number];
  /** The focal exponent; 0 is cross-entropy. */
  gamma: number;
  /** The exponent of generalised cross-entropy; 0 is cross-entropy. */
  q: number;
}

export const CROSS_ENTROPY: LossOptions = { classWeights: [1, 1], gamma: 0, q: 0 };

/**
 * A strategy applied to one training set: the rows of each class in an epoch, and the loss. Two strategies with equal
 * values give the same run.
 */
export type Strategy = ClassCounts & LossOptions;

/** Both resamplings aim at 3 : 1, which is 25% vulnerable. */
const BENIGN_PER_VULNERABLE = 3;

const STRATEGIES: Record<StrategyName, (counts: ClassCounts) => Partial<Strategy>> = {
  baseline: () => ({}),
  "class-weights": ({ benign, vulnerable }) => ({
    classWeights: [(benign + vulnerable) / (2 * benign), (benign + vulnerable) / (2 * vulnerable)],
  }),
  undersample: ({ benign, vulnerable }) => ({ benign: Math.min(benign, BENIGN_PER_VULNERABLE * vulnerable) }),
  oversample: ({ benign, vulnerable }) => ({
    vulnerable: Math.max(vulnerable, Math.ceil(benign / BENIGN_PER_VULNERABLE)),
  }),
  focal: () => ({ gamma: 2 }),
  gce: () => ({ q: 0.7 }),
};

export function resolveStrategy(strategy: StrategyName, { benign, vulnerable }: ClassCounts): Strategy {
  return { benign, vulnerable, ...CROSS_ENTROPY, ...STRATEGIES[strategy]({ benign, vulnerable }) };
}

/** The rows of one epoch, ascending: benign ones drawn without replacement, extra vulnerable ones with it. */
export function resample(labels: Uint8Array, wanted: ClassCounts, seed: number): Int32Array {
  const random = new Random("resample", seed);
  const rowsOf = (label: number) => [...labels.keys()].filter((row) => labels[row] === label);
  const benign = random.shuffle(rowsOf(0)).slice(0, wanted.benign);
  const vulnerable = rowsOf(1);
  const extra = Array.from({ length: wanted.vulnerable - vulnerable.length }, () => random.pick(vulnerable));
  return Int32Array.from([...benign, ...vulnerable, ...extra]).sort();
}

export function classCounts(labels: Uint8Array): ClassCounts {
  const vulnerable = labels.reduce((count, label) => count + label, 0);
  return { benign: labels.length - vulnerable, vulnerable };
}
