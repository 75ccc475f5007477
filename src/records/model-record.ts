import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readJson } from "../support/files.js";
import { judgementSchema } from "./judgement.js";
import { inputFileSchema } from "./run-record.js";
import { runSettingsSchema } from "./run-settings.js";
import { calibrationSchema } from "./scores.js";
import { formatVersion } from "./stored-json.js";

const { intervals, verdict } = judgementSchema.shape;

/** How a model did on its run's test file, calibrated and at its saved threshold. */
const measuredFiguresSchema = inputFileSchema.extend({
  /** The dataset's name. Null, as is the verdict, where the figures come from a run's record. */
  data: z.string().nullable(),
  synthetic: z.boolean(),
  note: z.string().optional(),
  precision: z.number().nullable(),
  recall: z.number().nullable(),
  falsePositiveRate: z.number().nullable(),
  intervals,
  /** Of this one run, against chance and the baselines. */
  verdict: verdict.nullable(),
  /** On the paired test file, where there is one besides. */
  pairedVerdict: verdict.nullable(),
});
export type MeasuredFigures = z.infer<typeof measuredFiguresSchema>;

/** How a saved model reads text and turns its logits into flags. */
export const modelRecordSchema = z.object({
  formatVersion,
  runId: z.string(),
  settings: runSettingsSchema,
  calibration: calibrationSchema,
  /** τ* on the calibrated probabilities. */
  threshold: z.number(),
  measured: measuredFiguresSchema.optional(),
});
export type ModelRecord = z.infer<typeof modelRecordSchema>;

export const MODEL_RECORD_FILE = "vulnassay.json";

export function modelRecordPath(folder: string): string {
  return join(folder, MODEL_RECORD_FILE);
}

/** Null for a checkpoint that another tool trained. */
export async function readModelRecord(folder: string): Promise<ModelRecord | null> {
  return existsSync(modelRecordPath(folder)) ? readJson(modelRecordPath(folder), modelRecordSchema) : null;
}
