import type { Encoder } from "../model/encoder.js";
import { type Segment, splitByTokens } from "../model/packed-batch.js";
import { backward } from "../torch/autograd.js";
import { detach, stack, sum } from "../torch/ops.js";
import { scoped, type Tensor } from "../torch/tensor.js";
import { lossShare } from "./loss.js";
import type { Optimizer } from "./optimizer.js";
import type { Treatment } from "./strategies.js";

export interface Learner {
  encoder: Encoder;
  optimizer: Optimizer;
  labels: Uint8Array;
  treatment: Pick<Treatment, "classWeights" | "gamma">;
  /** A batch with more tokens is split, and its gradients are added up. */
  microBatchTokens: number;
}

/** One optimizer step. Returns the batch's loss, still on the device. */
export function trainStep(learner: Learner, batch: readonly Segment[], lr: number): Tensor {
  const { encoder, optimizer, labels, treatment, microBatchTokens } = learner;
  const batchWeight = batch.reduce((total, { row }) => total + treatment.classWeights[labels[row]], 0);
  return scoped(() => {
    const shares = splitByTokens(batch, microBatchTokens).map((segments) =>
      scoped(() => {
        const targets = segments.map(({ row }) => labels[row]);
        const share = lossShare(encoder.forward(segments, true), targets, batchWeight, treatment, encoder.device);
        backward(optimizer.scaled(share));
        return detach(share);
      }),
    );
    encoder.forgetWorkingCopies();
    optimizer.step(lr);
    return sum(stack(shares));
  });
}
