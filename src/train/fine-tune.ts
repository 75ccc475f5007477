import { setImmediate as yieldToEvents } from "node:timers/promises";
import { confusion, f1, flagsAt } from "../metrics/confusion.js";
import type { Encoder } from "../model/encoder.js";
import { tokensIn } from "../model/packed-batch.js";
import { type Logits, margins } from "../records/logits.js";
import type { EncoderSettings } from "../records/run-settings.js";
import { RunError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { Random } from "../support/random.js";
import { bridge } from "../torch/bridge.js";
import { copyAll, readAll, zerosLike } from "../torch/ops.js";
import { release, type Tensor } from "../torch/tensor.js";
import { batchesOf, type LabelledInputs } from "./inputs.js";
import { Optimizer } from "./optimizer.js";
import { READ_EVERY_MS, scoreRows } from "./score-inputs.js";
import { classCounts, resample, resolveStrategy } from "./strategies.js";
import { trainStep } from "./train-step.js";
import { restoreTrainingState, saveTrainingState, type TrainingState } from "./training-state.js";

export interface Recipe {
  settings: EncoderSettings;
  train: LabelledInputs;
  valid: LabelledInputs;
  microBatchTokens: number;
  /** Where the run saves its state and resumes from, and how often. */
  state: { path: string; everySeconds: number };
}

/** Trains the encoder in place. */
export async function fineTune(encoder: Encoder, recipe: Recipe, onProgress: OnProgress) {
  const { settings, train, valid, microBatchTokens } = recipe;
  const strategy = resolveStrategy(settings.strategy, classCounts(train.labels));
  const rows = resample(train.labels, strategy, settings.seed);
  const steps = settings.epochs * Math.ceil(rows.length / settings.batchSize);

  const optimizer = new Optimizer(encoder);
  const trainable = [...encoder.trainable.values()];
  const best = settings.keepEpoch === "best-f1" ? roomForCopy(encoder.trainable) : null;
  const learner = { encoder, optimizer, labels: train.labels, truth: train.truth, loss: strategy, microBatchTokens };
  const tensors = new Map([...encoder.trainable, ...optimizer.state, ...(best ?? [])]);
  const state: TrainingState = { tensors, losses: [], epochScores: [] };
  await restoreTrainingState(recipe.state.path, state, onProgress);
  encoder.parameters.refresh();
  const resumeAt = state.losses.length;
  if (resumeAt > 0) onProgress({ type: "note", message: `resuming after step ${resumeAt} of ${steps}` });

  const pending: Tensor[] = [];
  let [step, tokens, reportedAt, savedAt] = [0, 0, 0, performance.now()];
  for (let epoch = 1; epoch <= settings.epochs; epoch++) {
    for (const batch of batchesOf(train, rows, settings, epoch)) {
      tokens += tokensIn(batch.flat(2));
      if (step >= resumeAt) {
        bridge().manualSeed(new Random("dropout", settings.seed, step).uint32());
        pending.push(trainStep(learner, batch, learningRate(step, steps, settings)));
      }
      step++;
      if (pending.length === 0) continue;

      const saving = performance.now() - savedAt >= 1000 * recipe.state.everySeconds;
      if (saving || step === steps || performance.now() - reportedAt >= READ_EVERY_MS) {
        drainLosses(pending, state.losses);
        onProgress({ type: "progress", task: "training", done: step, total: steps, unit: "steps" });
        await yieldToEvents();
        reportedAt = performance.now();
      }
      if (saving) {
        await saveTrainingState(recipe.state.path, state);
        savedAt = performance.now();
      }
    }
    if (best && state.epochScores.length < epoch) {
      state.epochScores.push(epochScore(valid.labels, (await scoreRows(encoder, valid, microBatchTokens)).logits));
      if (bestEpoch(state.epochScores) === epoch) copyAll([...best.values()], trainable);
    }
  }

  if (best) {
    copyAll(trainable, [...best.values()]);
    encoder.parameters.refresh();
    release(best.values());
  }
  optimizer.release();
  const keptEpoch = best ? bestEpoch(state.epochScores) : settings.epochs;
  return { losses: state.losses, rows: rows.length, tokens, keptEpoch };
}

/** Appends losses that are still on the device to `losses`, in one transfer, and fails on one that is not finite. */
function drainLosses(pending: Tensor[], losses: number[]): void {
  for (const value of readAll(pending.splice(0))) {
    if (!Number.isFinite(value)) {
      throw new RunError(
        `Training diverged: the loss of step ${losses.length + 1} is ${value}, which is not finite. ` +
          "Try a lower --lr, some --warmup-steps or --precision fp32.",
      );
    }
    losses.push(value);
  }
}

/** The rate of step t (from 0) of T: lr·t/W during W warm-up steps, then lr·(T − t)/(T − W). */
export function learningRate(step: number, steps: number, { lr, warmupSteps }: EncoderSettings): number {
  return step < warmupSteps ? (lr * step) / warmupSteps : (lr * (steps - step)) / (steps - warmupSteps);
}

/** Validation F1 at p ≥ 0.5, rounded as a saved state rounds it. */
function epochScore(labels: Uint8Array, logits: Logits): number {
  return Math.fround(f1(confusion(labels, flagsAt(margins(logits), 0))) ?? 0);
}

/** The first epoch with the highest score, from 1; the latest while none has scored above 0. */
function bestEpoch(scores: readonly number[]): number {
  const best = Math.max(...scores);
  return best > 0 ? scores.indexOf(best) + 1 : scores.length;
}

function roomForCopy(parameters: Map<string, Tensor>): Map<string, Tensor> {
  return new Map([...parameters].map(([name, value]) => [`best.${name}`, zerosLike(value).keep()]));
}
