import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readJson } from "../support/read-json.js";
import { runSettingsSchema } from "./run-settings.js";
import { calibrationSchema } from "./scores.js";
import { formatVersion } from "./stored-json.js";

/** How a saved model reads text and turns its logits into flags. */
export const modelRecordSchema = z.object({
  formatVersion,
  runId: z.string(),
  settings: runSettingsSchema,
  calibration: calibrationSchema,
  /** τ* on the calibrated probabilities. */
  threshold: z.number(),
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
