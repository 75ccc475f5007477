import type { Encoder } from "../model/encoder.js";
import { splitByTokens, tokensIn } from "../model/packed-batch.js";
import { backward } from "../torch/autograd.js";
import { add, detach, stack, sum } from "../torch/ops.js";
import { scoped, type Tensor } from "../torch/tensor.js";
import type { Example } from "./batches.js";
import { lossShare, rankingShare } from "./loss.js";
import type { Optimizer } from "./optimizer.js";
import { poolWindows } from "./pooling.js";
import type { LossShape } from "./strategies.js";

export interface Learner {
  encoder: Encoder;
  optimizer: Optimizer;
  labels: Uint8Array;
  treatment: LossShape;
  /** A batch with more tokens is split between examples, and its gradients are added up. */
  microBatchTokens: number;
}

/** One optimizer step, on single rows or on pairs. Returns the batch's loss, still on the device. */
export function trainStep(learner: Learner, batch: readonly Example[], lr: number): Tensor {
  const { encoder, optimizer, labels, treatment, microBatchTokens } = learner;
  const { device } = encoder;
  const labelsOf = (examples: readonly Example[]) => examples.flat().map(([{ row }]) => labels[row]);
  const batchWeight = labelsOf(batch).reduce((total, label) => total + treatment.classWeights[label], 0);
  const pairwise = batch[0].length === 2;
  return scoped(() => {
    const shares = splitByTokens(batch, (example) => tokensIn(example.flat()), microBatchTokens).map((examples) =>
      scoped(() => {
        const counts = examples.flat().map((windows) => windows.length);
        const logits = poolWindows(encoder.forward(examples.flat(2), true), counts, device); // [rows, 2]
        const targets = labelsOf(examples);
        const classifying = lossShare(logits, targets, batchWeight, treatment, device);
        const share = pairwise ? add(classifying, rankingShare(logits, targets, batch.length, device)) : classifying;
        backward(optimizer.scaled(share));
        return detach(share);
      }),
    );
    encoder.forgetWorkingCopies();
    optimizer.step(lr);
    return sum(stack(shares));
  });
}
