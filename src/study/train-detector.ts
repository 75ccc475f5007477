import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type RunRecord, runFiles } from "../records/run-record.js";
import type { RunSettings } from "../records/run-settings.js";
import { scoringOptionsSchema } from "../records/scores.js";
import { InputError } from "../support/errors.js";
import { flagName } from "../support/text.js";
import { executeRun } from "./execute-run.js";
import { warnOfOverlaps } from "./extra-sets.js";
import { modelsOf } from "./grid.js";
import { identify } from "./identity.js";
import { type Design, designStudy, type StudyOptions } from "./plan.js";
import { prepareReaders, type Reader } from "./readers.js";
import { LOG_OPENING } from "./run-log.js";
import { refreshModelRecord } from "./save-model-record.js";
import { SETTING_ENTRIES, type SETTINGS, type SettingName } from "./settings.js";
import { entriesOf } from "./study-folder.js";
import { automaticPrecision, checkPrecision, Workers } from "./workers.js";

type StudyOnly = {
  [Name in SettingName]: (typeof SETTINGS)[Name] extends { studyOnly: true } ? Name : never;
}[SettingName];
export type TrainOptions = Omit<StudyOptions, StudyOnly | "file">;

export interface TrainResult extends RunRecord {
  folder: string;
  /** The saved model's folder, for `predict`. */
  model: string;
}

export const TRAIN_DEFAULTS = { strategy: "baseline", seed: 1 } as const;

/** Trains one detector and keeps it. The same call again resumes it, or returns its finished record. */
export async function trainDetector(options: TrainOptions = {}): Promise<TrainResult> {
  const { onProgress, strategy = TRAIN_DEFAULTS.strategy, seed = TRAIN_DEFAULTS.seed } = options;
  const design = await designStudy({ ...options, strategy, seed });
  const { settings, data, cells, notes } = design;
  refuseLists(design);
  if (data.dataset.synthetic)
    onProgress?.({ type: "note", message: "Training on the built-in sample, which is synthetic." });
  if (settings.out) refuseForeignFolder(settings.out);
  for (const message of notes) onProgress?.({ type: "note", message });
  warnOfOverlaps(data, onProgress);
  const readers = await prepareReaders(cells, data.train, onProgress);
  const workers = new Workers(settings, onProgress);
  try {
    const asked = await runSettingsOf(design, readers, workers);
    const run = identify(asked, readers.get(asked.model)?.encoder.revision ?? null, data);
    const folder = settings.out ?? join("results", run.name);
    const scoring = scoringOptionsSchema.parse(settings);
    const context = { data, readers, scoring, saveEvery: settings.saveEvery, onProgress };
    const place = { folder, label: asked.model, lane: () => workers.lane(0), keepModels: "all" } as const;
    const outcome = await executeRun(run, context, place);
    if (outcome.state === "failed") throw outcome.error;
    if (outcome.state === "elsewhere") throw new InputError(`Another command is training in ${folder}.`);
    const { record } = outcome;
    if (record.id !== run.id || !isDeepStrictEqual(record.scores.options, scoring)) {
      throw new InputError(`${folder} holds the results of a run with other settings or data. Choose another --out.`);
    }
    await refreshModelRecord(scoring, { folder, data, onProgress });
    return { ...record, folder, model: runFiles(folder).model };
  } finally {
    await workers.close();
  }
}

function refuseLists({ given }: Design): void {
  for (const [name, { axis }] of SETTING_ENTRIES) {
    const values = given[name];
    if ((axis || name === "device") && Array.isArray(values) && values.length > 1) {
      throw new InputError(`train makes one run, so --${flagName(name)} takes one value. For several, use study.`);
    }
  }
}

function refuseForeignFolder(folder: string): void {
  const entries = entriesOf(folder);
  const log = entries.includes("log.txt") ? readFileSync(runFiles(folder).log, "utf8") : "";
  // A full disk may have left the log empty.
  if (log.startsWith(LOG_OPENING) || (log === "" && entries.every((name) => name === "log.txt"))) return;
  throw new InputError(`${folder} holds other files, such as ${entries[0]}. Choose another --out.`);
}

async function runSettingsOf(
  { settings, cells: [cell] }: Design,
  readers: Map<string, Reader>,
  workers: Workers,
): Promise<RunSettings> {
  if (!cell) return { kind: "baseline", model: modelsOf(settings)[0] };
  const lane = await workers.lane(0);
  const precision = settings.precision === "auto" ? automaticPrecision([lane], readers) : settings.precision;
  checkPrecision(precision, lane);
  return { ...cell, precision };
}
