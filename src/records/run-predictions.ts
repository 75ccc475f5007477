import { open } from "node:fs/promises";
import { basename } from "node:path";
import { z } from "zod";
import type { Predictions } from "../data/predictions/options.js";
import { hasRemarks, remarksFrom, remarksOn, rowRemarksSchema } from "../data/predictions/remarks.js";
import { writePredictionsFile } from "../data/write-predictions.js";
import { atomicWrite } from "../support/files.js";
import { type Logits, logitsOf, writeLogits } from "./logits.js";
import { readFormat1Predictions } from "./migrate.js";
import { type RunRecord, runFiles } from "./run-record.js";
import type { ScoredRows } from "./scored-rows.js";
import { FORMAT_VERSION, formatVersion, verifyFile } from "./stored-json.js";
import { asWritten } from "./tuning.js";

/** A run's predictions for one set. A network also gives both `logits` of each row, whose difference is the score. */
export type RunPredictions = Predictions & { logits?: Logits };

/** The first line of a predictions file. A line of remarks follows for each row, if the run made any. */
const columnsSchema = z.object({
  formatVersion,
  kind: z.enum(["logit", "any-scale", "hard"]),
  /** Null for an unanswered row. */
  scores: z.array(z.number().nullable()),
  flags: z.array(z.number()).nullable(),
  benignLogits: z.array(z.number()).optional(),
});

/** Writes the one file of a run's set that is ever read back. */
export function writeRunPredictions(folder: string, set: string, predictions: RunPredictions): Promise<void> {
  const { kind, scores, flags, logits } = predictions;
  const benign = logits?.filter((_, place) => place % 2 === 0);
  const columns = {
    formatVersion: FORMAT_VERSION,
    kind,
    scores: [...scores],
    flags: flags && [...flags],
    benignLogits: benign?.some(Boolean) ? [...benign] : undefined,
  };
  const remarks = hasRemarks(predictions) ? Array.from(scores, (_, row) => remarksOn(predictions, row)) : [];
  const lines = [columns, ...remarks].map((line) => `${JSON.stringify(line)}\n`);
  return atomicWrite(runFiles(folder).values(set), lines);
}

/** Writes the same predictions in the forms that other programs read. */
export async function exportRunPredictions(
  folder: string,
  set: string,
  { idx }: ScoredRows,
  predictions: RunPredictions,
) {
  const [files, { kind, scores, logits }] = [runFiles(folder), predictions];
  await writeLogits(files.logits(set), logits ?? logitsOf(scores));
  await writePredictionsFile(files.predictions(set), idx, asWritten({ kind, scores, flags: null }));
  if (hasRemarks(predictions)) await writePredictionsFile(files.answers(set), idx, asWritten(predictions));
}

/** What a finished run predicted for a set, checked against its record. */
export async function readRunPredictions(
  folder: string,
  { inputs, checksums, format1 }: RunRecord,
  set: string,
  labels?: readonly number[],
): Promise<RunPredictions> {
  const files = runFiles(folder);
  if (format1) {
    const paths = { logits: files.logits(set), answers: files.answers(set) };
    return readFormat1Predictions(paths, format1, checksums, { set, rows: inputs[set].rows, labels });
  }
  await verifyFile(files.values(set), checksums[basename(files.values(set))]);
  const lines: unknown[] = [];
  for await (const line of (await open(files.values(set))).readLines()) lines.push(JSON.parse(line));
  const { kind, scores, flags, benignLogits } = columnsSchema.parse(lines[0]);
  return {
    kind,
    scores: new Float64Array(scores.map((score) => score ?? Number.NaN)),
    flags: flags && new Uint8Array(flags),
    logits:
      benignLogits && new Float64Array(benignLogits.flatMap((benign, row) => [benign, benign + (scores[row] ?? 0)])),
    ...remarksFrom(lines.slice(1).map((line) => rowRemarksSchema.parse(line))),
  };
}

/** Refuses damaged predictions, by their checksum alone where that covers them. */
export async function verifyRunPredictions(folder: string, record: RunRecord, set: string): Promise<void> {
  const path = runFiles(folder).values(set);
  await (record.format1 ? readRunPredictions(folder, record, set) : verifyFile(path, record.checksums[basename(path)]));
}

/** What a finished run predicted for each of some sets. */
export async function readAllPredictions(folder: string, record: RunRecord, rows: Record<string, ScoredRows>) {
  const predictions: Record<string, RunPredictions> = {};
  for (const [set, { label }] of Object.entries(rows))
    predictions[set] = await readRunPredictions(folder, record, set, label);
  return predictions;
}
