import { setImmediate as yieldToEvents } from "node:timers/promises";
import type { Encoder } from "../model/encoder.js";
import { tokensIn } from "../model/packed-batch.js";
import type { EncoderSettings } from "../records/run-settings.js";
import { RunError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { Random } from "../support/random.js";
import { bridge } from "../torch/bridge.js";
import { stack } from "../torch/ops.js";
import type { Tensor } from "../torch/tensor.js";
import { scoped } from "../torch/tensor.js";
import { batchesOf, learningRate } from "./batches.js";
import { bestEpoch, epochScore, Snapshot } from "./best-epoch.js";
import type { Inputs } from "./inputs.js";
import { Optimizer } from "./optimizer.js";
import { scoreInputs } from "./score-inputs.js";
import { classCounts, resample, treatmentOf } from "./strategies.js";
import { trainStep } from "./train-step.js";
import { restoreTrainingState, saveTrainingState, type TrainingState } from "./training-state.js";

export interface LabelledInputs extends Inputs {
  labels: Uint8Array;
}

export interface Recipe {
  settings: EncoderSettings;
  train: LabelledInputs;
  valid: LabelledInputs;
  microBatchTokens: number;
  /** Where the run saves its state and resumes from, and how often. */
  state: { path: string; everySeconds: number };
}

export interface Training {
  losses: number[];
  rows: number;
  tokens: number;
  keptEpoch: number;
}

/** Reading a loss waits for the device, so losses are read this often rather than at each step. */
const REPORT_MS = 500;

/** Trains the encoder in place. */
export async function fineTune(encoder: Encoder, recipe: Recipe, onProgress: OnProgress): Promise<Training> {
  const { settings, train, valid, microBatchTokens } = recipe;
  const treatment = treatmentOf(settings.strategy, classCounts(train.labels));
  const rows = resample(train.labels, treatment, settings.seed);
  const steps = settings.epochs * Math.ceil(rows.length / settings.batchSize);

  const optimizer = new Optimizer(encoder.parameters, encoder.device, settings.precision === "fp16");
  const best = settings.keepEpoch === "best-f1" ? new Snapshot(encoder.parameters) : null;
  const learner = { encoder, optimizer, labels: train.labels, treatment, microBatchTokens };
  const tensors = new Map([...encoder.parameters, ...optimizer.state, ...(best?.tensors ?? [])]);
  const state: TrainingState = { tensors, losses: [], epochScores: [] };
  await restoreTrainingState(recipe.state.path, state);
  const resumeAt = state.losses.length;
  if (resumeAt > 0) onProgress({ type: "note", message: `resuming after step ${resumeAt} of ${steps}` });

  const pending: Tensor[] = [];
  let [step, tokens, reportedAt, savedAt] = [0, 0, 0, performance.now()];
  for (let epoch = 1; epoch <= settings.epochs; epoch++) {
    for (const batch of batchesOf(train, rows, settings, epoch)) {
      tokens += tokensIn(batch.flat(2));
      if (step >= resumeAt) {
        bridge.manualSeed(new Random("dropout", settings.seed, step).uint32());
        pending.push(trainStep(learner, batch, learningRate(step, steps, settings)));
      }
      step++;
      if (pending.length === 0) continue;

      const saving = performance.now() - savedAt >= 1000 * recipe.state.everySeconds;
      if (saving || step === steps || performance.now() - reportedAt >= REPORT_MS) {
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
      state.epochScores.push(epochScore(valid.labels, await scoreInputs(encoder, valid, microBatchTokens)));
      if (bestEpoch(state.epochScores) === epoch) best.take();
    }
  }

  best?.restore();
  best?.release();
  optimizer.release();
  const keptEpoch = best ? bestEpoch(state.epochScores) : settings.epochs;
  return { losses: state.losses, rows: rows.length, tokens, keptEpoch };
}

/** Appends losses that are still on the device to `losses`, in one transfer, and fails on one that is not finite. */
export function drainLosses(pending: Tensor[], losses: number[]): void {
  if (pending.length === 0) return;
  const values = scoped(() => stack(pending).toFloats());
  for (const loss of pending.splice(0)) loss.release();
  for (const value of values) {
    if (!Number.isFinite(value)) {
      throw new RunError(
        `Training diverged: the loss of step ${losses.length + 1} is ${value}, which is not finite. ` +
          "Try a lower --lr, some --warmup-steps or --precision fp32.",
      );
    }
    losses.push(value);
  }
}
