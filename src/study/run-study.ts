import { studyFiles } from "../records/study-record.js";
import type { JudgedStudy } from "../report/json.js";
import { InputError } from "../support/errors.js";
import { flagName } from "../support/text.js";
import { auditStudy } from "./audit-study.js";
import { writeResults } from "./finish-study.js";
import { type BestModel, bestModels, pruneModels } from "./keep-models.js";
import { type FailedRun, openDevices, runLocally } from "./local-runner.js";
import { designStudy, type StudyOptions } from "./plan.js";
import {
  choosePrecision,
  ownRuns,
  type PreparedStudy,
  prepareStudy,
  repairRuns,
  studyWorkers,
} from "./prepare-study.js";
import { tidyFinished } from "./run-folder.js";
import { dataNotes } from "./study-data.js";
import { sweepFolder } from "./study-folder.js";

export interface StudyResult extends JudgedStudy {
  folder: string;
  /** The runs that failed in this call. Calling it again retries them. */
  failed: FailedRun[];
  /** Each model's best run and its weights. Empty unless `keepModels` asks for any. */
  models: BestModel[];
}

/** Audits the data, fits the baselines, trains the grid, and writes the summary and the report. */
export async function runStudy(options: StudyOptions = {}): Promise<StudyResult> {
  const { onProgress } = options;
  const design = await designStudy(options);
  const { settings, notes } = design;
  if (settings.runner === "slurm")
    throw new InputError("runStudy trains on this machine. For Slurm, call submitStudy.");
  refuseSlurmFlags(options);
  for (const message of [...dataNotes(design.data), ...notes]) onProgress?.({ type: "note", message });
  const workers = studyWorkers(design, onProgress);
  try {
    const precisionFor = (models: PreparedStudy["models"]) => choosePrecision(workers, models, settings);
    const { study, presence } = await prepareStudy(design, precisionFor, onProgress);
    try {
      const runs = ownRuns(study.runs, settings);
      await openDevices(study, runs, workers);
      await auditStudy(study);
      await repairRuns(study);
      const failed = await runLocally(study, runs, workers);
      await workers.close();
      const result = await concludeStudy(study, failed);
      await sweepFolder(study.folder, presence);
      return result;
    } finally {
      presence.release();
    }
  } finally {
    await workers.close();
  }
}

/** Without this, a forgotten `--runner slurm` would train on the login node. A study file may hold both runners' settings. */
function refuseSlurmFlags(options: StudyOptions): void {
  const stray = Object.entries(options).find(([name, value]) => name.startsWith("slurm") && value !== undefined);
  if (stray && !options.runner) throw new InputError(`--${flagName(stray[0])} needs --runner slurm.`);
}

/** Does the tidying that killed processes left undone, then writes the summary and the report. */
export async function concludeStudy(study: PreparedStudy, failed: FailedRun[]): Promise<StudyResult> {
  const { folder, settings } = study;
  for (const { name } of study.runs) await tidyFinished(studyFiles(folder).run(name));
  await pruneModels(study);
  const summary = await writeResults(folder, study);
  return { ...summary, folder, failed, models: settings.keepModels === "none" ? [] : bestModels(folder, summary) };
}
