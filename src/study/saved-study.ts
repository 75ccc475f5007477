import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { roleOf } from "../detectors/kinds.js";
import { auditSchema } from "../records/audit.js";
import { copiesInAudit } from "../records/migrate.js";
import { readAllPredictions } from "../records/run-predictions.js";
import { type RunState, readRun } from "../records/run-record.js";
import { scoredRowsSchema } from "../records/scored-rows.js";
import { readStored } from "../records/stored-json.js";
import type { FinishedRun, SavedStudy, StudyRun } from "../records/study-record.js";
import { isDone, isTestSet, readStudyRecord, studyFiles } from "../records/study-record.js";
import { shellCommand } from "../report/format.js";
import { DamageError, nullIfDamaged } from "../support/errors.js";
import { remembered } from "../support/group-by.js";
import { cutPathsNote } from "../support/paths.js";
import { type PredictedRun, type StudyEntrant, tuneOnValidation } from "./judge-runs.js";

export function runFolderOf({ folder }: { folder: string }, run: string): string {
  return studyFiles(folder).run(run);
}

/** Reads a run. It is pending unless it has scored all the study's files, and is tuned again if the scoring changed. */
export async function readCurrentRun(saved: Omit<SavedStudy, "runs" | "audit">, name: string): Promise<RunState> {
  const { study, rows } = saved;
  const run = await readRun(runFolderOf(saved, name));
  if (run.state !== "done") return run;
  const { inputs, scoring, tunings } = run.record;
  if (Object.keys(rows).some((set) => inputs[set]?.sha256 !== study.data.inputs[set].sha256))
    return { state: "pending" };
  const sameValidation = "valid-paired" in rows === "valid-paired" in tunings;
  if (sameValidation && isDeepStrictEqual(scoring, study.scoring)) return run;
  const predictions = await readAllPredictions(runFolderOf(saved, name), run.record, rows);
  const retuned = tuneOnValidation({ rows, scoring: study.scoring }, predictions);
  return { state: "done", record: { ...run.record, ...retuned } };
}

/** Reads a study's records, each of them once. */
export async function readSavedStudy(folder: string): Promise<SavedStudy> {
  const files = studyFiles(folder);
  const study = await readStudyRecord(folder);
  const audit = existsSync(files.audit) ? await readStored(files.audit, auditSchema) : null;
  const rows: SavedStudy["rows"] = {};
  for (const set of Object.keys(study.data.inputs).filter((name) => name !== "train")) {
    rows[set] = await readStored(files.rows(set), scoredRowsSchema);
    if (audit && isTestSet(set)) rows[set].copies ??= copiesInAudit(audit, set, study.data.inputs);
  }
  const states = new Map<string, Promise<RunState>>();
  const runs: StudyRun[] = [];
  for (const planned of study.plan) {
    const state = remembered(states, planned.run, () => readCurrentRun({ folder, study, rows }, planned.run));
    runs.push({ ...planned, ...(await state) });
  }
  return { folder, study, rows, audit, runs };
}

/** Does `work` on a saved study. An error that says a file is damaged then gives the command that repairs it. */
export async function withRepairAdvice<T>(folder: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof DamageError)) throw error;
    const study = await readStudyRecord(folder).catch(nullIfDamaged);
    const command = study ? shellCommand([...study.command, "--out", folder]) : "vulnassay study, with the same flags";
    const remedy = `The study's own command repairs it: ${command}\n${cutPathsNote(study?.command ?? [])}`;
    throw new DamageError(error.path, error.reason, remedy.trimEnd());
  }
}

/** A detector or a baseline of a study, with the finished runs that stand for it. */
export interface Finished {
  name: string;
  runs: FinishedRun[];
}

export function finishedBaselines({ runs }: SavedStudy): Finished[] {
  const baselines = runs.filter(isDone).filter(({ settings }) => roleOf(settings) === "baseline");
  return baselines.map((run) => ({ name: run.settings.model, runs: [run] }));
}

/** The run that charts show: the one with the median validation MCC, or the lower of the middle two. */
export function typicalRun({ runs }: Finished): FinishedRun {
  const mcc = (run: FinishedRun) => run.record.validMcc ?? 0;
  return runs.toSorted((a, b) => mcc(a) - mcc(b))[(runs.length - 1) >> 1];
}

export async function readPredictedRun(saved: SavedStudy, { run, record }: FinishedRun): Promise<PredictedRun> {
  const predictions = await readAllPredictions(runFolderOf(saved, run), record, saved.rows);
  return { predictions, tunings: record.tunings };
}

export async function readEntrants(saved: SavedStudy, finished: readonly Finished[]): Promise<StudyEntrant[]> {
  const read = (run: FinishedRun) => readPredictedRun(saved, run);
  const entrants: StudyEntrant[] = [];
  for (const detector of finished) {
    const { name, runs } = detector;
    const drawn = runs.indexOf(typicalRun(detector));
    entrants.push({ name, role: roleOf(runs[0].settings), runs: await Promise.all(runs.map(read)), drawn });
  }
  return entrants;
}
