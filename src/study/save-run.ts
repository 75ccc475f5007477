import { writePredictions } from "../data/write-predictions.js";
import { scoreRun } from "../evaluate/score-run.js";
import { sigmoid } from "../metrics/calibration.js";
import { margins, writeLogits } from "../records/logits.js";
import { type RunRecord, runFiles } from "../records/run-record.js";
import type { ScoringOptions } from "../records/scores.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { atomicWrite, atomicWriteJson } from "../support/files.js";
import { version } from "../support/version.js";
import type { Fitted } from "./fit-detector.js";
import type { Run } from "./identity.js";
import type { MeasureOptions } from "./measure-model.js";
import { saveModelRecord } from "./save-model-record.js";

interface SaveOptions extends MeasureOptions {
  scoring: ScoringOptions;
  seconds: number;
  keepModel: boolean;
}

/** Scores a fitted run and writes its folder, the record last. */
export async function saveRun(run: Run, fitted: Fitted, options: SaveOptions): Promise<RunRecord> {
  const { folder, data, scoring, seconds, keepModel } = options;
  const files = runFiles(folder);
  const { logits, losses, versions, ...facts } = fitted;
  const record: RunRecord = {
    formatVersion: FORMAT_VERSION,
    id: run.id,
    settings: run.settings,
    ...facts,
    inputs: data.inputs,
    versions: { vulnassay: version, node: process.versions.node, ...versions },
    finishedAt: new Date().toISOString(),
    seconds,
    scores: scoreRun(data.rows, logits, scoring),
  };
  for (const [set, values] of Object.entries(logits)) {
    await writeLogits(files.logits(set), values);
    await writePredictions(files.predictions(set), data.rows[set].idx, margins(values).map(sigmoid), 0.5);
  }
  if (record.training) await atomicWrite(files.losses, JSON.stringify({ formatVersion: FORMAT_VERSION, losses }));
  if (keepModel) await saveModelRecord(record, logits, options);
  await atomicWriteJson(files.record, record);
  return record;
}
