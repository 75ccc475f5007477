import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { verifyModel } from "../model/prepare-encoder.js";
import { modelRecordPath, readModelRecord } from "../records/model-record.js";
import { exportRunPredictions, readAllPredictions } from "../records/run-predictions.js";
import { readLosses, readRun, runFiles } from "../records/run-record.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { checksumOf } from "../records/stored-json.js";
import { DamageError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { writeModelRecord } from "./model-record.js";
import { holdsPredictions, isFinished, setResultsAside, whileClaimed } from "./run-folder.js";

const NAMES = runFiles("");
const isInModel = (name: string) => name.startsWith(`${NAMES.model}/`);

/**
 * The checksums of the predictions and model files that a run has just written. The model's record changes, so it has
 * none.
 */
export async function checksumsIn(folder: string): Promise<Record<string, string>> {
  const checksums: Record<string, string> = {};
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    const path = join(folder, name);
    const wanted = holdsPredictions(name) || (isInModel(name) && name !== modelRecordPath(NAMES.model));
    if (wanted && statSync(path).isFile()) checksums[name] = await checksumOf(path);
  }
  return checksums;
}

interface RepairOptions {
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
export async function repairRun(folder: string, options: RepairOptions): Promise<void> {
  if (!(await damageIn(folder, options))) return;
  await whileClaimed(folder, async () => {
    // Another process may have done the run again in the meantime.
    const damage = await damageIn(folder, options);
    if (!damage) return;
    const aside = await setResultsAside(folder);
    const message = `${damage.fault} The run's results are set aside in ${aside}, and it will be done again.`;
    options.onProgress?.({ type: "warning", message });
  });
}

async function damageIn(folder: string, options: RepairOptions): Promise<DamageError | null> {
  try {
    await checkAndRebuild(folder, options);
    return null;
  } catch (error) {
    if (error instanceof DamageError) return isFinished(folder) ? error : null;
    throw error;
  }
}

async function checkAndRebuild(folder: string, { id, rows, withModel, onProgress }: RepairOptions): Promise<void> {
  const run = await readRun(folder);
  if (run.state !== "done" || run.record.id !== id) return;
  const { record } = run;
  const files = runFiles(folder);
  const predictions = await readAllPredictions(folder, record, rows);
  await readLosses(folder);

  const say = (path: string) => onProgress?.({ type: "warning", message: `${path} is damaged, and is written again.` });
  for (const set of Object.keys(rows)) {
    for (const exported of [NAMES.logits(set), NAMES.predictions(set), NAMES.answers(set)]) {
      const [path, checksum] = [join(folder, exported), record.checksums[exported]];
      if (!checksum || (existsSync(path) && (await checksumOf(path)) === checksum)) continue;
      say(path);
      await exportRunPredictions(folder, set, rows[set], predictions[set]);
    }
  }
  await readModelRecord(files.model).catch((error: unknown) => {
    if (!(error instanceof DamageError)) throw error;
    // Another process may have just removed a model that a better one overtook.
    if (!existsSync(error.path)) return;
    say(error.path);
    return writeModelRecord(folder, record);
  });
  if (withModel) await verifyModel(files.model);
}
