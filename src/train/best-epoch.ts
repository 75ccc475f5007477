import { confusion, flagMetrics, flagsAt } from "../metrics/confusion.js";
import { type Logits, margins } from "../records/logits.js";
import { noGrad } from "../torch/autograd.js";
import { copyInto, zerosLike } from "../torch/ops.js";
import { scoped, type Tensor } from "../torch/tensor.js";

/** Validation F1 at p ≥ 0.5, rounded as a saved state rounds it. */
export function epochScore(labels: Uint8Array, logits: Logits): number {
  return Math.fround(flagMetrics(confusion(labels, flagsAt(margins(logits), 0))).f1 ?? 0);
}

/** The first epoch with the highest score, from 1; the latest while none has scored above 0. */
export function bestEpoch(scores: readonly number[]): number {
  const best = Math.max(...scores);
  return best > 0 ? scores.indexOf(best) + 1 : scores.length;
}

/** Room for a copy of the parameters. */
export class Snapshot {
  readonly tensors: Map<string, Tensor>;

  constructor(private readonly parameters: Map<string, Tensor>) {
    this.tensors = new Map([...parameters].map(([name, value]) => [`best.${name}`, zerosLike(value).keep()]));
  }

  take(): void {
    copyAll(this.tensors, this.parameters);
  }

  restore(): void {
    copyAll(this.parameters, this.tensors);
  }

  release(): void {
    for (const value of this.tensors.values()) value.release();
  }
}

function copyAll(targets: Map<string, Tensor>, sources: Map<string, Tensor>): void {
  const values = [...sources.values()];
  noGrad(() => scoped(() => [...targets.values()].map((target, index) => copyInto(target, values[index]))));
}
