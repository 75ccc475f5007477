import { existsSync, readdirSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Predictions } from "../data/predictions/options.js";
import { writePredictionsFile } from "../data/write-predictions.js";
import { verifyWeights } from "../model/prepare-encoder.js";
import { modelRecordPath, readModelRecord } from "../records/model-record.js";
import { type RunRecord, readLosses, readRun, runFiles } from "../records/run-record.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { readStored, verifyFile } from "../records/stored-json.js";
import { asWritten } from "../records/tuning.js";
import { folderEntries } from "../support/claim.js";
import { DamageError } from "../support/errors.js";
import { setAside } from "../support/files.js";
import { hashFile } from "../support/hash.js";
import type { OnProgress } from "../support/progress.js";
import { writeModelRecord } from "./model-record.js";
import { claimRun, isFinished, isResult } from "./run-folder.js";
import { readRunPredictions } from "./score-run.js";

const NAMES = runFiles("");
const isInModel = (name: string) => name.startsWith(`${NAMES.model}/`);

/** Of the logits, the answers and the model's files that a run has just written. The model's record comes later, and changes. */
export async function checksumsIn(folder: string): Promise<Record<string, string>> {
  const checksums: Record<string, string> = {};
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    const path = join(folder, name);
    const wanted = /^(logits|answers)\./.test(name) || (isInModel(name) && name !== modelRecordPath(NAMES.model));
    if (wanted && statSync(path).isFile()) checksums[name] = await hashFile(path);
  }
  return checksums;
}

export function writeRunPredictions(path: string, { idx }: ScoredRows, { kind, scores }: Predictions): Promise<void> {
  return writePredictionsFile(path, idx, asWritten({ kind, scores, flags: null }));
}

interface Mending {
  id: string;
  rows: Record<string, ScoredRows>;
  /** Whether to read its saved model too, which may be large. */
  withModel: boolean;
  onProgress?: OnProgress;
}

/**
 * Checks a finished run. Files that follow from the others are written again. Any other damage sets its results aside,
 * which leaves the run to be done again.
 */
export async function mendRun(folder: string, mending: Mending): Promise<void> {
  if (!(await damageIn(folder, mending))) return;
  const claim = await claimRun(folder);
  if (!claim) return;
  try {
    // Another process may have done the run again in the meantime.
    const damage = await damageIn(folder, mending);
    if (!damage) return;
    const aside = await setAside(folder, [NAMES.record, ...readdirSync(folder).filter(isResult)]);
    const message = `${damage.fault} The run's results are set aside in ${aside}, and it will be done again.`;
    mending.onProgress?.({ type: "warning", message });
  } finally {
    claim.release();
  }
}

async function damageIn(folder: string, mending: Mending): Promise<DamageError | null> {
  try {
    await checkAndRebuild(folder, mending);
    return null;
  } catch (error) {
    if (error instanceof DamageError) return isFinished(folder) ? error : null;
    throw error;
  }
}

async function checkAndRebuild(folder: string, { id, rows, withModel, onProgress }: Mending): Promise<void> {
  const run = await readRun(folder);
  if (run.state !== "done" || run.record.id !== id) return;
  const { record } = run;
  const files = runFiles(folder);
  const predictions = await readRunPredictions(folder, record, rows);
  await readLosses(folder);

  const say = (path: string) => onProgress?.({ type: "warning", message: `${path} is damaged, and is written again.` });
  for (const [set, own] of Object.entries(rows)) {
    const path = files.predictions(set);
    if (!existsSync(path) || holdsLines(await readFile(path, "latin1"), own.label.length)) continue;
    say(path);
    await writeRunPredictions(path, own, predictions[set]);
  }
  await readModelRecord(files.model).catch((error: unknown) => {
    if (!(error instanceof DamageError)) throw error;
    // Another process may have just removed a model that a better one overtook.
    if (!existsSync(error.path)) return;
    say(error.path);
    return writeModelRecord(folder, record);
  });
  if (withModel) await verifyModel(folder, record);
}

async function verifyModel(folder: string, { checksums }: RunRecord): Promise<void> {
  for (const [name, checksum] of Object.entries(checksums ?? {})) {
    if (isInModel(name)) await verifyFile(join(folder, name), checksum);
  }
  if (checksums) return;
  const { model } = runFiles(folder);
  for (const name of folderEntries(model)) if (name.endsWith(".json")) await readStored(join(model, name), z.unknown());
  await verifyWeights(model);
}

function holdsLines(text: string, lines: number): boolean {
  return !text.includes("\0") && text.endsWith("\n") && text.split("\n").length > lines;
}
