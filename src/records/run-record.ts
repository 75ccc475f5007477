import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readJson } from "../support/files.js";
import { withoutPaths } from "../support/paths.js";
import { format1RunSchema, migratedRun } from "./migrate.js";
import { publicSettings, runSettingsSchema } from "./run-settings.js";
import { studyScoringSchema } from "./scores.js";
import { checksumsSchema, formatVersion, readStored } from "./stored-json.js";
import { fittedTuningSchema } from "./tuning.js";

export const inputFileSchema = z.object({
  /** The file's name, without its folder. */
  file: z.string(),
  sha256: z.string(),
  rows: z.int(),
  vulnerable: z.int(),
  paired: z.boolean(),
  /** Where `rows` are a sample: how many the file has, and the seed that drew them. */
  sample: z.object({ of: z.int(), seed: z.int() }).optional(),
});
export type InputFile = z.infer<typeof inputFileSchema>;

/**
 * Which last hidden states a classifier reads: the first token's, the mean of all, the last token's, or each line's.
 */
const poolingSchema = z.enum(["first", "mean", "last", "lines"]);
export type Pooling = z.infer<typeof poolingSchema>;

/** What is read back of a run: only what cannot be computed again from its predictions. */
const runRecordSchema = z.object({
  formatVersion,
  /** The hash of all that affects the result. */
  id: z.string(),
  settings: runSettingsSchema,
  /** The hub commit, or the hash of a model folder's files; null for a model that starts from nothing. */
  modelRevision: z.string().nullable(),
  /** `train` and each scored set. */
  inputs: z.record(z.string(), inputFileSchema),
  versions: z.record(z.string(), z.string()),
  device: z.string(),
  finishedAt: z.string(),
  seconds: z.number(),
  /** Whether the detector gave flags alone. */
  hardLabels: z.boolean(),
  /** What a reader of its results must know, in sentences. */
  notes: z.array(z.string()).optional(),
  /** Null unless it was trained in steps. `rows` is counted after resampling, and `keptEpoch` from 1. */
  training: z
    .object({
      rows: z.int(),
      steps: z.int(),
      tokens: z.int(),
      keptEpoch: z.int(),
      microBatchTokens: z.int(),
      threads: z.int(),
    })
    .nullable(),
  /** A fine-tuned network's architecture, with the `model_type` of its config. */
  architecture: z.object({ modelType: z.string(), pooling: poolingSchema }).optional(),
  /** The languages of its training rows that vulnassay can read. Absent for C and C++ alone. */
  languages: z.array(z.string()).optional(),
  scoring: studyScoringSchema,
  /** What each validation set decided under that scoring. */
  tunings: z.record(z.string(), fittedTuningSchema),
  /** The figure that selects it: its MCC on `valid`, calibrated and at τ*. */
  validMcc: z.number().nullable(),
  /** The checksums of its prediction files, and of its model's files as they were saved. */
  checksums: checksumsSchema,
  format1: format1RunSchema.optional(),
});
export type RunRecord = z.infer<typeof runRecordSchema>;

/** The training loss of each optimizer step. */
const lossesSchema = z.object({ formatVersion, losses: z.array(z.number()) });

const failureSchema = z.object({ formatVersion, failedAt: z.string(), cause: z.string() });
export type RunFailure = z.infer<typeof failureSchema>;

/** How far an unfinished run has come: the share of its training steps, and its time over all its attempts. */
const progressSchema = z.object({ formatVersion, host: z.string(), seconds: z.number(), share: z.number() });
export type RunProgress = z.infer<typeof progressSchema>;

/** The files of a run's folder. `record` is written last: a run is finished when it exists. */
export function runFiles(folder: string) {
  return {
    record: join(folder, "run.json"),
    losses: join(folder, "losses.json"),
    failure: join(folder, "failure.json"),
    log: join(folder, "log.txt"),
    progress: join(folder, "progress.json"),
    model: join(folder, "model"),
    /** Marks a model that a better run's may displace. */
    provisional: join(folder, "best-so-far.txt"),
    state: (id: string) => join(folder, `state.${id.slice(0, 12)}.safetensors`),
    values: (set: string) => join(folder, `values.${set}.jsonl`),
    logits: (set: string) => join(folder, `logits.${set}.npy`),
    predictions: (set: string) => join(folder, `predictions.${set}.txt`),
    /** Each row's prediction with the detector's remarks on it, where it makes any. */
    answers: (set: string) => join(folder, `answers.${set}.jsonl`),
  };
}

export type RunState =
  { state: "done"; record: RunRecord } | { state: "failed"; failure: RunFailure } | { state: "pending" };

/** Reads a run's state. Absolute paths are removed, even if an older release stored them. */
export async function readRun(folder: string): Promise<RunState> {
  const files = runFiles(folder);
  if (existsSync(files.record)) {
    const record = await readStored(files.record, migratedRun(runRecordSchema));
    return { state: "done", record: { ...record, settings: publicSettings(record.settings) } };
  }
  // A retry may remove the failure at any moment.
  const failure = await readJson(files.failure, failureSchema).catch(() => null);
  return failure
    ? { state: "failed", failure: { ...failure, cause: withoutPaths(failure.cause) } }
    : { state: "pending" };
}

/** The loss of each step. Empty for a run that was not trained in steps. */
export async function readLosses(folder: string): Promise<number[]> {
  const path = runFiles(folder).losses;
  return existsSync(path) ? (await readStored(path, lossesSchema)).losses : [];
}

export function readRunProgress(folder: string): Promise<RunProgress | null> {
  return readJson(runFiles(folder).progress, progressSchema).catch(() => null);
}
