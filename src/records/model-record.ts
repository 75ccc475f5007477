import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { DamageError } from "../support/errors.js";
import { atomicWriteJson } from "../support/files.js";
import { hashOf } from "../support/hash.js";
import { migratedModel } from "./migrate.js";
import { inputFileSchema } from "./run-record.js";
import { runSettingsSchema } from "./run-settings.js";
import { checksumsSchema, formatVersion, readStored, verifyFile } from "./stored-json.js";
import { fittedTuningSchema } from "./tuning.js";
import { intervalSchema, verdictSchema } from "./verdict.js";

const ratesSchema = z.object({
  rows: z.int(),
  precision: z.number().nullable(),
  recall: z.number().nullable(),
  falsePositiveRate: z.number().nullable(),
  intervals: z.object({ precision: intervalSchema.optional(), recall: intervalSchema.optional() }),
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

/** The threshold that flags the most validation rows within a false-positive budget, and how the model did there on its test file. */
const budgetSchema = z.object({
  fprBudget: z.number(),
  /** The threshold as calibrated log-odds, which still differ where probabilities round to 1. */
  logit: z.number(),
  /** The benign validation rows, how many of them are flagged, and whether all are fixes of vulnerable rows. */
  validation: z.object({ benign: z.int(), flagged: z.int(), paired: z.boolean() }),
  test: ratesSchema.extend({ unseen: ratesSchema.nullable() }),
});
export type Budget = z.infer<typeof budgetSchema>;

/** How a saved model reads text and turns its logits into flags. */
const modelRecordSchema = z.object({
  formatVersion,
  runId: z.string(),
  settings: runSettingsSchema,
  ...fittedTuningSchema.shape,
  measured: measuredFiguresSchema.optional(),
  /** The budgets that `scan` offers, in rising order from 0. Empty for a model that answers yes or no. */
  budgets: z.array(budgetSchema).optional(),
  /** The languages that it was trained on. Absent for C and C++ alone. */
  languages: z.array(z.string()).optional(),
  /** `checksums` covers the model's other files, and `checksum` the rest of this record. */
  checksums: checksumsSchema,
  checksum: z.string().optional(),
});
export type ModelRecord = z.infer<typeof modelRecordSchema>;

export const MODEL_RECORD_FILE = "vulnassay.json";

export function modelRecordPath(folder: string): string {
  return join(folder, MODEL_RECORD_FILE);
}

const RESTORE =
  "Copy it again, or repeat the command that trained it. If you changed the model yourself, delete " +
  `${MODEL_RECORD_FILE}, whose calibration, threshold and figures are for the model as it was saved.`;

export function saveModelRecord(folder: string, record: ModelRecord): Promise<void> {
  const known = modelRecordSchema.parse(record);
  return atomicWriteJson(modelRecordPath(folder), { ...known, checksum: hashOf(known) });
}

/** Null for a checkpoint that another tool trained. */
export async function readModelRecord(folder: string): Promise<ModelRecord | null> {
  const path = modelRecordPath(folder);
  if (!existsSync(path)) return null;
  const { checksum, ...record } = await readStored(path, (await migratedModel(folder))(modelRecordSchema));
  if (checksum && checksum !== hashOf(record)) throw new DamageError(path, "it was edited");
  return record;
}

/** Like `readModelRecord`, but it also checks each of the model's files against its checksum. */
export async function verifiedModelRecord(folder: string): Promise<ModelRecord | null> {
  const record = await readModelRecord(folder);
  for (const [name, checksum] of Object.entries(record?.checksums ?? {}))
    await verifyFile(join(folder, name), checksum, RESTORE);
  return record;
}
