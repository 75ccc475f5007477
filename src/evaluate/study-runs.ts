import { isDeepStrictEqual } from "node:util";
import { type Logits, readLogits } from "../records/logits.js";
import { type RunState, readRun, runFiles } from "../records/run-record.js";
import type { ScoredRows } from "../records/scored-rows.js";
import type { MetricName } from "../records/scores.js";
import {
  type PlannedRun,
  readStudyRecord,
  readStudyRows,
  type StudyRecord,
  studyFiles,
} from "../records/study-record.js";
import { scoreViews } from "./score-run.js";

export type StudyRun = PlannedRun & RunState;
export type FinishedRun = Extract<StudyRun, { state: "done" }>;

/** A study's saved records, without any logits. */
export interface SavedStudy {
  folder: string;
  study: StudyRecord;
  rows: Record<string, ScoredRows>;
  /** In the order of the plan. */
  runs: StudyRun[];
}

export function isFinished<Run extends StudyRun>(run: Run): run is Run & FinishedRun {
  return run.state === "done";
}

/** A metric as the tables give it: calibrated and at τ*. */
export function metricOf(run: FinishedRun, set: string, name: MetricName): number | null {
  return run.record.scores.sets[set].views.calibratedTuned.metrics[name];
}

/** A run that has not scored all the study's files is still pending; one scored by other rules is scored again. */
async function readCurrentRun({ folder, study, rows }: Omit<SavedStudy, "runs">, name: string): Promise<RunState> {
  const runFolder = studyFiles(folder).run(name);
  const run = await readRun(runFolder);
  if (run.state !== "done") return run;
  const { inputs, scores } = run.record;
  const sets = Object.keys(rows);
  if (!sets.every((set) => set in scores.sets && inputs[set]?.sha256 === study.data.inputs[set].sha256)) {
    return { state: "pending" };
  }
  const sameValidation = "valid-paired" in rows === "valid-paired" in scores.sets;
  if (sameValidation && isDeepStrictEqual(scores.options, study.scoring)) return run;
  const logits: Record<string, Logits> = {};
  for (const set of sets) logits[set] = await readLogits(runFiles(runFolder).logits(set));
  return { state: "done", record: { ...run.record, scores: scoreViews(rows, logits, study.scoring) } };
}

export async function readSavedStudy(folder: string): Promise<SavedStudy> {
  const study = await readStudyRecord(folder);
  const rows = await readStudyRows(folder, study);
  const states = new Map<string, RunState>();
  const runs: StudyRun[] = [];
  for (const planned of study.plan) {
    const state = states.get(planned.run) ?? (await readCurrentRun({ folder, study, rows }, planned.run));
    states.set(planned.run, state);
    runs.push({ ...planned, ...state });
  }
  return { folder, study, rows, runs };
}
