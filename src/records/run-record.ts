import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import type { Predictions } from "../data/predictions/options.js";
import { remarksFrom, rowRemarksSchema } from "../data/predictions/remarks.js";
import { DamageError } from "../support/errors.js";
import { readJson } from "../support/files.js";
import { withoutPaths } from "../support/paths.js";
import type { Logits } from "./logits.js";
import { readLogits } from "./logits.js";
import { publicSettings, runSettingsSchema } from "./run-settings.js";
import { runScoresSchema } from "./scores.js";
import { checksumsSchema, formatVersion, readStored, verifyFile } from "./stored-json.js";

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

/** Whose last hidden states a classifier reads: the first token's, the mean of all, or the last token's. */
const poolingSchema = z.enum(["first", "mean", "last", "lines"]);
export type Pooling = z.infer<typeof poolingSchema>;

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
  /** Whether the detector gave flags alone, which its logits then hold as margins of 0 and 1. */
  hardLabels: z.boolean().default(false),
  /** Its logits hold scores that only rank the rows, as an analyser's do. */
  anyScale: z.literal(true).optional(),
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
  /** Of a fine-tuned network, with the `model_type` of its config. The first releases did not record it. */
  architecture: z.object({ modelType: z.string(), pooling: poolingSchema }).optional(),
  /** Those of its training rows that vulnassay reads. Absent for C and C++ alone. */
  languages: z.array(z.string()).optional(),
  scores: runScoresSchema,
  /** Of its logits and answers, and of its model's files as they were saved. */
  checksums: checksumsSchema,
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
    logits: (set: string) => join(folder, `logits.${set}.npy`),
    predictions: (set: string) => join(folder, `predictions.${set}.txt`),
    /** Each row's prediction with the detector's remarks on it, where it makes any. */
    answers: (set: string) => join(folder, `answers.${set}.jsonl`),
  };
}

export type RunState =
  { state: "done"; record: RunRecord } | { state: "failed"; failure: RunFailure } | { state: "pending" };

/** The absolute paths that earlier releases recorded are cut, as they now are on writing. */
export async function readRun(folder: string): Promise<RunState> {
  const files = runFiles(folder);
  if (existsSync(files.record)) {
    const record = await readStored(files.record, runRecordSchema);
    return { state: "done", record: { ...record, settings: publicSettings(record.settings) } };
  }
  // A retry may remove the failure at any moment.
  const failure = await readJson(files.failure, failureSchema).catch(() => null);
  return failure
    ? { state: "failed", failure: { ...failure, cause: withoutPaths(failure.cause) } }
    : { state: "pending" };
}

export async function readRunLogits(folder: string, { inputs, checksums }: RunRecord, set: string): Promise<Logits> {
  const path = runFiles(folder).logits(set);
  await verifyFile(path, checksums?.[basename(path)]);
  return readLogits(path, inputs[set].rows);
}

const answerSchema = rowRemarksSchema.extend({ flag: z.number().nullish() });

/** With the run's own flags. None for a run that made no remarks. */
export async function readRunRemarks(
  folder: string,
  { checksums }: RunRecord,
  set: string,
): Promise<Partial<Predictions>> {
  const path = runFiles(folder).answers(set);
  const checksum = checksums?.[basename(path)];
  if (checksum === undefined) return {};
  if (!existsSync(path)) throw new DamageError(path, "it is missing");
  await verifyFile(path, checksum);
  const rows = [];
  for await (const line of (await open(path)).readLines()) rows.push(answerSchema.parse(JSON.parse(line)));
  const hasFlags = rows.some(({ flag }) => flag !== undefined);
  return { ...remarksFrom(rows), flags: hasFlags ? Uint8Array.from(rows, ({ flag }) => flag ?? 0) : null };
}

/** Refuses a finished run whose logits are not all sound. */
export async function verifyLogits(folder: string, record: RunRecord): Promise<void> {
  for (const set of Object.keys(record.scores.sets)) await readRunLogits(folder, record, set);
}

/** None for a run that was not trained in steps. */
export async function readLosses(folder: string): Promise<number[]> {
  const path = runFiles(folder).losses;
  return existsSync(path) ? (await readStored(path, lossesSchema)).losses : [];
}

export function readRunProgress(folder: string): Promise<RunProgress | null> {
  return readJson(runFiles(folder).progress, progressSchema).catch(() => null);
}
