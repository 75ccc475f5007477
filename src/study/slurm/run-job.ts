import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { splitReading } from "../../data/read-options.js";
import { runFiles } from "../../records/run-record.js";
import { readStudyRecord, studyFiles } from "../../records/study-record.js";
import { scoringOf } from "../../settings/resolve-settings.js";
import { InputError, messageOf, RunError } from "../../support/errors.js";
import type { OnProgress } from "../../support/progress.js";
import { Workers } from "../../train/workers.js";
import { reportStudy } from "../finish-study.js";
import { type FailedRun, runLocally } from "../local-runner.js";
import { designStudy, prepareDesign } from "../plan.js";
import { identifyStudy, type PreparedStudy } from "../prepare-study.js";
import { isFinished, isRunning, isStateFile, recordFailure } from "../run-folder.js";
import { concludeStudy, type StudyResult } from "../run-study.js";
import { distinctRuns, refuseOtherData } from "../study-folder.js";
import { type JobSpec, ownTimeLeft, readJobSpec, requeueOwnTask } from "./slurm-client.js";

/** A task saves this many times in its time limit, so that a requeue loses little of it. */
const SAVES_PER_LIMIT = 10;

const studyFolderOf = (submission: string) => resolve(submission, "..", "..");

/** Rebuilds the submitted study, after moving this process to the submitter's working folder and caches. */
async function reopenStudy(spec: JobSpec, onProgress: OnProgress): Promise<PreparedStudy> {
  process.chdir(spec.cwd);
  Object.assign(process.env, spec.env);
  const design = await designStudy({ ...spec.settings, ...splitReading(spec)[0], onProgress });
  const { precision } = design.settings;
  if (precision === "auto") throw new InputError("The submission names no precision. Submit the study again.");
  const models = await prepareDesign(design, onProgress, spec.revisions);
  return identifyStudy(design, models, { precision, scoring: scoringOf(design), onProgress });
}

/** This task's runs that are unfinished, and that no later command has dropped from the study. */
async function remainingRuns(folder: string, spec: JobSpec): Promise<string[]> {
  const planned = new Set(distinctRuns(await readStudyRecord(folder)));
  return ownTask(spec).filter((name) => planned.has(name) && !isFinished(studyFiles(folder).run(name)));
}

function ownTask({ tasks }: JobSpec): string[] {
  const names = tasks[Number(process.env.SLURM_ARRAY_TASK_ID)];
  if (!names)
    throw new InputError("This command runs only as a task of the array that `study --runner slurm` submits.");
  return names;
}

/** Does one task of the array. A fault that stops the whole task is recorded as the failure of each run that it had left. */
export async function runTask(submission: string, onProgress: OnProgress): Promise<FailedRun[]> {
  const folder = studyFolderOf(submission);
  const spec = await readJobSpec(submission);
  const names = await remainingRuns(folder, spec);
  if (names.length === 0) return [];
  try {
    return await trainRuns(await reopenStudy(spec, onProgress), names);
  } catch (error) {
    for (const runFolder of names.map(studyFiles(folder).run)) {
      if (isFinished(runFolder) || isRunning(runFolder)) continue;
      await recordFailure(runFolder, messageOf(error)).catch(() => {});
    }
    throw error;
  }
}

async function trainRuns(study: PreparedStudy, names: readonly string[]): Promise<FailedRun[]> {
  const runs = study.runs.filter(({ name }) => names.includes(name));
  if (runs.length < names.length) {
    throw new InputError("The data, a model's folder or vulnassay has changed since the study was submitted.");
  }
  const saveEvery = Math.min(study.saveEvery, (await ownTimeLeft()) / SAVES_PER_LIMIT || study.saveEvery);
  const workers = new Workers(study.settings, study.onProgress);
  return runLocally({ ...study, saveEvery }, runs, workers).finally(() => workers.close());
}

/** Requeues a task that nears its time limit, unless it has saved nothing since it began and so would never end. */
export async function requeueTask(submission: string, beganAt: Date): Promise<void> {
  const folder = studyFolderOf(submission);
  const spec = await readJobSpec(submission);
  const { run } = studyFiles(folder);
  if (ownTask(spec).some((name) => lastSaved(run(name)) >= beganAt.getTime())) return requeueOwnTask();
  const cause = "The task neared its time limit before it had saved any work. Raise --slurm-time.";
  for (const name of await remainingRuns(folder, spec)) await recordFailure(run(name), cause);
  throw new RunError(cause);
}

function lastSaved(runFolder: string): number {
  const states = existsSync(runFolder) ? readdirSync(runFolder).filter(isStateFile) : [];
  const paths = [...states.map((name) => join(runFolder, name)), runFiles(runFolder).record];
  return Math.max(...paths.map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0));
}

/** Writes the summary and the report of whatever the tasks have finished, even if the data or a model is gone. */
export async function runSummary(submission: string, onProgress: OnProgress): Promise<StudyResult> {
  const folder = studyFolderOf(submission);
  let study: PreparedStudy;
  try {
    study = await reopenStudy(await readJobSpec(submission), onProgress);
    refuseOtherData(folder, await readStudyRecord(folder), study.data);
  } catch (error) {
    onProgress({ type: "warning", message: `Reporting from the saved records alone. ${messageOf(error)}` });
    return { ...(await reportStudy(folder)), folder, failed: [], models: [] };
  }
  return concludeStudy(study, []);
}
