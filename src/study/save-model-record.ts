import { isDeepStrictEqual } from "node:util";
import { scoreViews } from "../evaluate/score-run.js";
import { type Logits, readLogits } from "../records/logits.js";
import { type ModelRecord, modelRecordPath, readModelRecord } from "../records/model-record.js";
import { type RunRecord, runFiles, runRecordSchema } from "../records/run-record.js";
import type { ScoringOptions } from "../records/scores.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { atomicWriteJson, readJson } from "../support/files.js";
import { type MeasureOptions, measureModel } from "./measure-model.js";

/** Writes what a run's saved model must know of itself, as `record` scores it. */
export async function saveModelRecord(
  record: RunRecord,
  logits: Record<string, Logits>,
  options: MeasureOptions,
  note = options.data.note,
): Promise<void> {
  const { calibration, threshold } = record.scores.sets.valid;
  const model: ModelRecord = {
    formatVersion: FORMAT_VERSION,
    runId: record.id,
    settings: record.settings,
    calibration,
    threshold,
    measured: { ...(await measureModel(record, logits, options)), note },
  };
  await atomicWriteJson(modelRecordPath(runFiles(options.folder).model), model);
}

/** Makes a finished run's saved model, if it has one, flag as the results under `scoring` say that it does. */
export async function refreshModelRecord(scoring: ScoringOptions, options: MeasureOptions): Promise<void> {
  const { folder, data } = options;
  const files = runFiles(folder);
  const saved = await readModelRecord(files.model);
  if (!saved) return;
  const logits: Record<string, Logits> = { valid: await readLogits(files.logits("valid")) };
  const { calibration, threshold } = scoreViews({ valid: data.rows.valid }, logits, scoring).sets.valid;
  const note = data.note ?? saved.measured?.note;
  const same = isDeepStrictEqual(
    [calibration, threshold, note],
    [saved.calibration, saved.threshold, saved.measured?.note],
  );
  if (same && saved.measured) return;

  for (const set of Object.keys(data.sets)) logits[set] ??= await readLogits(files.logits(set));
  const record = { ...(await readJson(files.record, runRecordSchema)), scores: scoreViews(data.rows, logits, scoring) };
  await saveModelRecord(record, logits, options, note);
}
