import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { fitAndAsk } from "../detectors/detector.js";
import { isTrainable, kindOf, planRuns, usesEngine } from "../detectors/kinds.js";
import type { BaselineName } from "../detectors/linear/baselines.js";
import { BASELINE_NAMES, type BaselineOptions, linearDetectors } from "../detectors/linear/baselines.js";
import { readAllPredictions } from "../records/run-predictions.js";
import { readRun, runFiles } from "../records/run-record.js";
import { isTestSet, type StudyRecord } from "../records/study-record.js";
import type { Verdict } from "../records/verdict.js";
import { type JudgementJson, judgementJson } from "../report/json.js";
import { scoringOf } from "../settings/resolve-settings.js";
import { SETTING_ENTRIES, type SETTINGS, type SettingName } from "../settings/settings.js";
import { folderEntries } from "../support/claim.js";
import { InputError, nullIfDamaged } from "../support/errors.js";
import { mapValues } from "../support/group-by.js";
import { flagName } from "../support/text.js";
import { Workers } from "../train/workers.js";
import { executeRun } from "./execute-run.js";
import type { StudyEntrant } from "./judge-runs.js";
import { measureModel } from "./model-record.js";
import { type Design, designStudy, modelsOf, prepareDesign, type StudyOptions } from "./plan.js";
import { choosePrecision, identifyCell } from "./prepare-study.js";
import { repairRun } from "./repair-run.js";
import { isFinished, isStateFile, LOG_OPENING } from "./run-folder.js";
import { type RunJson, runJson } from "./run-json.js";
import { checkedRows, dataNotes, describeData, type StudyData } from "./study-data.js";

type StudyOnly = {
  [Name in SettingName]: (typeof SETTINGS)[Name] extends { studyOnly: true } ? Name : never;
}[SettingName];
export type TrainOptions = Omit<StudyOptions, StudyOnly | "file" | "detectors">;

export interface TrainResult extends RunJson {
  folder: string;
  /** The saved model's folder, for `predict`. */
  model: string;
  /** Against chance and the baselines, on the test file. */
  verdict: Verdict;
  /** Of each test set. */
  judgements: Record<string, JudgementJson>;
  data: StudyRecord["data"];
}

export const TRAIN_DEFAULTS = { strategy: "baseline", seed: 1 } as const;

/** Trains one detector and keeps it. The same call again resumes it, or returns its finished record. */
export async function trainDetector(options: TrainOptions = {}): Promise<TrainResult> {
  const { onProgress, strategy = TRAIN_DEFAULTS.strategy, seed = TRAIN_DEFAULTS.seed } = options;
  const trainingFree = [options.model ?? []].flat().find((model) => !isTrainable(kindOf(model)));
  if (trainingFree)
    throw new InputError(`${trainingFree} has nothing to train. Give it to study, predict, scan or probe as it is.`);
  const design = await designStudy({ ...options, strategy, seed });
  const { settings, data, cells, notes } = design;
  refuseLists(design);
  if (settings.out) refuseForeignFolder(settings.out);
  for (const message of [...dataNotes(data), ...notes]) onProgress?.({ type: "note", message });
  const [cell] = cells.length > 0 ? cells : await planRuns(modelsOf(settings)[0], settings);
  const models = await prepareDesign(design, onProgress);
  const workers = new Workers(settings, onProgress);
  try {
    const precision = usesEngine(cell) ? await choosePrecision(workers, models, settings) : "fp32";
    const { run } = identifyCell(cell, precision, models, data);
    const folder = settings.out ?? join("results", run.name);
    const earlier = await readRun(folder).catch(nullIfDamaged);
    const scoring = scoringOf(design, earlier?.state === "done" ? earlier.record.scoring : undefined);
    await repairRun(folder, { id: run.id, rows: data.rows, withModel: true, onProgress });
    if (usesEngine(cell) && !isFinished(folder)) await workers.beginTraining(precision);
    const context = { data, models, scoring, saveEvery: settings.saveEvery, onProgress };
    const place = { folder, label: cell.model, worker: () => workers.get(0), keepModels: "all" } as const;
    const outcome = await executeRun(run, context, place);
    await workers.close();
    if (outcome.state === "failed") throw outcome.error;
    if (outcome.state === "elsewhere") throw new InputError(`Another command is training in ${folder}.`);
    const { record } = outcome;
    if (record.id !== run.id || !isDeepStrictEqual(record.scoring, scoring)) {
      throw new InputError(`${folder} holds the results of a run with other settings or data. Choose another --out.`);
    }
    const rivals = BASELINE_NAMES.filter((name) => name !== cell.model);
    const rows = await checkedRows(data, settings);
    const baselines = await fitBaselines(rivals, data, { threads: settings.threads, onProgress });
    const measuring = { data: describeData(data), rows, baselines };
    const judgements = await measureModel(folder, record, Object.keys(data.sets).filter(isTestSet), measuring);
    const { verdict } = judgements.test.detectors[0];
    return {
      ...runJson(record, data.rows, await readAllPredictions(folder, record, data.rows)),
      folder,
      model: runFiles(folder).model,
      verdict,
      judgements: mapValues(judgements, judgementJson),
      data: measuring.data,
    };
  } finally {
    await workers.close();
  }
}

async function fitBaselines(names: readonly BaselineName[], { train, sets }: StudyData, options: BaselineOptions) {
  const entrants: StudyEntrant[] = [];
  for (const baseline of linearDetectors(names, options)) {
    const { predictions } = await fitAndAsk(baseline, train, sets);
    entrants.push({ name: baseline.name, role: "baseline", runs: [{ predictions }] });
  }
  return entrants;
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
  const entries = folderEntries(folder);
  const log = entries.includes("log.txt") ? readFileSync(runFiles(folder).log, "utf8") : "";
  // These show the folder to be a run's even when its log is damaged.
  if (entries.some(isStateFile) || (isFinished(folder) && existsSync(runFiles(folder).logits("valid")))) return;
  // A full disk may have left the log empty.
  if (log.startsWith(LOG_OPENING) || (log === "" && entries.every((name) => name === "log.txt"))) return;
  throw new InputError(`${folder} holds other files, such as ${entries[0]}. Choose another --out.`);
}
