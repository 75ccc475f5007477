import { existsSync, readdirSync } from "node:fs";
import { type FineTuning, fineTunings } from "../detectors/network/grid.js";
import { mean, sum } from "../metrics/statistics.js";
import { verifyRunPredictions } from "../records/run-predictions.js";
import { type InputFile, readRun, readRunProgress, runFiles } from "../records/run-record.js";
import { type RunSettings, variantName } from "../records/run-settings.js";
import { readStudyRecord, studyFiles } from "../records/study-record.js";
import { messageOf } from "../support/errors.js";
import { groupBy, recordOf } from "../support/group-by.js";
import { resolveStrategy } from "../train/strategies.js";
import { savedModelOf } from "./keep-models.js";
import { isRunning, isStateFile } from "./run-folder.js";
import { withRepairAdvice } from "./saved-study.js";
import { outstandingWork } from "./slurm/slurm-client.js";

export const RUN_STATES = ["done", "running", "queued", "failed", "pending"] as const;

export interface RunStatus {
  run: string;
  settings: RunSettings;
  /** `queued` waits in a Slurm job; `pending` waits for a command. */
  state: (typeof RUN_STATES)[number];
  /** The share of its training steps that is done, and the time that it has had. */
  share: number;
  seconds: number;
  /** Null until there is a timed run to estimate from. */
  secondsLeft: number | null;
  /** Where it is running. */
  host: string | null;
  /** Why it failed. */
  cause: string | null;
  /** Its log and its saved model, where it has them. */
  log: string | null;
  model: string | null;
}

/** Counts are of distinct runs, baselines included. */
export interface StudyStatus extends Record<RunStatus["state"], number> {
  folder: string;
  total: number;
  /** With as many runs at once as are running now, or one. Null until some run has shown its pace. */
  secondsLeft: number | null;
  runs: RunStatus[];
  notes: string[];
}

/** How far the study in a folder has come. It only reads, and needs neither the data nor the engine. */
export function studyStatus(folder: string): Promise<StudyStatus> {
  return withRepairAdvice(folder, () => readStatus(folder));
}

async function readStatus(folder: string): Promise<StudyStatus> {
  const study = await readStudyRecord(folder);
  const notes: string[] = [];
  const outstanding = await outstandingWork(folder).catch((error: unknown) => {
    notes.push(`Runs that are queued in Slurm count as pending. ${messageOf(error)}`);
  });
  const found: Omit<RunStatus, "secondsLeft">[] = [];
  for (const [run, [{ settings }]] of groupBy(study.plan, ({ run }) => run)) {
    found.push({ run, settings, ...(await inspectRun(folder, run, outstanding?.runs.has(run) ?? false)) });
  }
  const timeLeft = timeModel(found, study.data.inputs.train);
  const runs = found.map((run) => ({ ...run, secondsLeft: run.state === "done" ? 0 : timeLeft(run) }));
  const count = (wanted: RunStatus["state"]) => runs.filter(({ state }) => state === wanted).length;
  const counts = recordOf(RUN_STATES, count);
  return { folder, total: runs.length, ...counts, secondsLeft: wallSeconds(runs, counts.running), runs, notes };
}

async function inspectRun(folder: string, name: string, queued: boolean) {
  const runFolder = studyFiles(folder).run(name);
  const { log } = runFiles(runFolder);
  const paths = { log: existsSync(log) ? log : null, model: savedModelOf(folder, name) };
  const running = isRunning(runFolder);
  const run = await readRun(runFolder);
  if (run.state === "done") {
    for (const set of Object.keys(run.record.inputs))
      if (set !== "train") await verifyRunPredictions(runFolder, run.record, set);
    return { state: run.state, share: 1, seconds: run.record.seconds, host: null, cause: null, ...paths };
  }
  const state: RunStatus["state"] = running ? "running" : queued ? "queued" : run.state;
  const goesOn = running || (existsSync(runFolder) && readdirSync(runFolder).some(isStateFile));
  const { share = 0, seconds = 0, host = null } = (goesOn && (await readRunProgress(runFolder))) || {};
  const cause = state === "failed" && run.state === "failed" ? run.failure.cause : null;
  return { state, share, seconds, host: running ? host : null, cause, ...paths };
}

function wallSeconds(runs: readonly RunStatus[], running: number): number | null {
  const left = runs.flatMap(({ secondsLeft }) => secondsLeft ?? []);
  if (left.length < runs.length) return null;
  return left.reduce((longest, one) => Math.max(longest, one), sum(left) / Math.max(1, running));
}

/** A run, with the share of it that is done and the seconds that this took. */
type Timed = Pick<RunStatus, "settings" | "share" | "seconds">;

/** Early on, a run's time is mostly that of its start. */
function showsItsPace({ share, seconds }: Omit<Timed, "settings">): boolean {
  return share >= 0.02 || (share > 0 && seconds >= 120);
}

/** Keys for finding similar runs, from the closest match to any run at all. */
const SIMILARITY_KEYS: ((settings: FineTuning) => string)[] = [
  (settings) => `${variantName(settings)} ${settings.maxLength} ${settings.batchSize}`,
  (settings) => `${variantName(settings)} ${settings.maxLength}`,
  variantName,
  ({ model }) => model,
  () => "",
];

/** Inputs are not padded and few functions are longer than this, so a higher limit adds little work. */
const FILLED_LENGTH = 1024;

/**
 * Estimates the seconds that a run still needs. It uses the run's own pace once that is known, and until then the pace
 * of the most similar runs, scaled by epochs, rows and length. Null until an encoder run has been timed. Other kinds
 * count as 0.
 */
function timeModel(runs: readonly Timed[], train: InputFile): (run: Timed) => number | null {
  const counts = { benign: train.rows - train.vulnerable, vulnerable: train.vulnerable };
  const sizeOf = ({ strategy, epochs, maxLength }: FineTuning) => {
    const { benign, vulnerable } = resolveStrategy(strategy, counts);
    return epochs * (benign + vulnerable) * Math.min(maxLength, FILLED_LENGTH);
  };
  const paces = runs
    .filter(showsItsPace)
    .flatMap(({ settings, share, seconds }) =>
      fineTunings([settings]).map((cell) => ({ settings: cell, pace: seconds / share / sizeOf(cell) })),
    );
  const tables = SIMILARITY_KEYS.map((keyOf) => {
    const groups = [...groupBy(paces, ({ settings }) => keyOf(settings))];
    return { keyOf, paceOf: new Map(groups.map(([key, like]) => [key, mean(like.map(({ pace }) => pace))])) };
  });

  return ({ share, seconds, ...run }) => {
    const [settings] = fineTunings([run.settings]);
    if (!settings) return 0;
    if (showsItsPace({ share, seconds })) return (seconds / share) * (1 - share);
    const pace = tables.map(({ keyOf, paceOf }) => paceOf.get(keyOf(settings))).find((found) => found !== undefined);
    return pace === undefined ? null : pace * sizeOf(settings) * (1 - share);
  };
}
