import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { verdictSchema } from "./judgement.js";
import { inputFileSchema } from "./run-record.js";
import { runSettingsSchema } from "./run-settings.js";
import { intervalSchema, metricNameSchema } from "./scores.js";
import { formatVersion, readStored } from "./stored-json.js";
import { fittedTuningSchema } from "./tuning.js";

const ratesSchema = z.object({
  rows: z.int(),
  precision: z.number().nullable(),
  recall: z.number().nullable(),
  falsePositiveRate: z.number().nullable(),
  intervals: z.partialRecord(metricNameSchema, intervalSchema),
});
export type Rates = z.infer<typeof ratesSchema>;

/** How a model did on its run's test file, calibrated and at its saved threshold. */
const measuredFiguresSchema = inputFileSchema.extend({
  /** The dataset's name. */
  data: z.string(),
  synthetic: z.boolean(),
  note: z.string().optional(),
  ...ratesSchema.shape,
  /** On the rows with no copy in the training data. Null where those lack a class, and absent if never checked. */
  unseen: ratesSchema.nullable().optional(),
  /** Of this one run, against chance and the baselines. */
  verdict: verdictSchema,
  /** On the paired test file, where there is one besides. */
  pairedVerdict: verdictSchema.nullable(),
});
export type MeasuredFigures = z.infer<typeof measuredFiguresSchema>;

/** How a saved model reads text and turns its logits into flags. */
const modelRecordSchema = z.object({
  formatVersion,
  runId: z.string(),
  settings: runSettingsSchema,
  ...fittedTuningSchema.shape,
  measured: measuredFiguresSchema.optional(),
  /** Those that it was trained on. Absent for C and C++ alone. */
  languages: z.array(z.string()).optional(),
  /** SHA-256 of `model.safetensors` or `adapter_model.safetensors`, where the model has one and its release recorded it. */
  weightsChecksum: z.string().optional(),
});
export type ModelRecord = z.infer<typeof modelRecordSchema>;

export const MODEL_RECORD_FILE = "vulnassay.json";

export function modelRecordPath(folder: string): string {
  return join(folder, MODEL_RECORD_FILE);
}

/** Null for a checkpoint that another tool trained. */
export async function readModelRecord(folder: string): Promise<ModelRecord | null> {
  return existsSync(modelRecordPath(folder)) ? readStored(modelRecordPath(folder), modelRecordSchema) : null;
}
