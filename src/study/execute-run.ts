import { type RunRecord, readRun, runFiles } from "../records/run-record.js";
import type { ScoringOptions } from "../records/scores.js";
import { formatDuration } from "../report/format-duration.js";
import type { Claim } from "../support/claim.js";
import { messageOf } from "../support/errors.js";
import { atomicWrite } from "../support/files.js";
import type { OnProgress } from "../support/progress.js";
import { type Fitted, fitBaselineDetector, fitEncoder } from "./fit-detector.js";
import type { Run } from "./identity.js";
import type { Reader } from "./readers.js";
import { claimRun, clearAttempt, clearScaffolding, recordFailure } from "./run-folder.js";
import { RunLog } from "./run-log.js";
import { saveRun } from "./save-run.js";
import type { Settings } from "./settings.js";
import type { StudyData } from "./study-data.js";
import type { Lane } from "./workers.js";

/** What all the runs of a command share. */
export interface RunContext {
  data: StudyData;
  readers: Map<string, Reader>;
  scoring: ScoringOptions;
  saveEvery: number;
  onProgress?: OnProgress;
}

export interface RunPlace {
  folder: string;
  /** What progress calls the run. */
  label: string;
  /** Asked for only by an encoder. */
  lane: () => Promise<Lane>;
  keepModels: Settings["keepModels"];
}

export type RunOutcome =
  { state: "done"; record: RunRecord } | { state: "failed"; error: unknown } | { state: "elsewhere" };

const PROVISIONAL_NOTE = "--keep-models best removes this run's model once a better run of that model has finished.\n";

/**
 * Brings one run to its end, unless it is finished or another process has it. A failure is recorded and returned. One
 * that cannot even be recorded is thrown.
 */
export async function executeRun(run: Run, context: RunContext, place: RunPlace): Promise<RunOutcome> {
  const claim = await claimRun(place.folder);
  if (!claim) return { state: "elsewhere" };
  try {
    const found = await readRun(place.folder);
    const outcome = found.state === "done" ? found : await attempt(run, context, place, claim);
    if (outcome.state === "done") await clearScaffolding(place.folder);
    return outcome;
  } finally {
    claim.release();
  }
}

async function attempt(run: Run, context: RunContext, place: RunPlace, claim: Claim): Promise<RunOutcome> {
  const { folder, keepModels } = place;
  await clearAttempt(folder);
  const log = await RunLog.open(folder, run);
  try {
    const fitted = await fit(run, context, place, { log, claim });
    if (!claim.isHeld()) return { state: "elsewhere" };
    if (keepModels === "best") await atomicWrite(runFiles(folder).provisional, PROVISIONAL_NOTE);
    const keepModel = keepModels !== "none";
    const record = await saveRun(run, fitted, { ...context, folder, keepModel, seconds: log.seconds });
    log.record({ type: "note", message: `finished in ${formatDuration(record.seconds)}` });
    return { state: "done", record };
  } catch (error) {
    if (!claim.isHeld()) return { state: "elsewhere" };
    // On a full disk, this makes room for the record of the failure.
    await log.settled().then(() => clearAttempt(folder));
    log.fail(error);
    await recordFailure(folder, messageOf(error));
    return { state: "failed", error };
  } finally {
    await log.settled();
  }
}

async function fit(
  { id, settings }: Run,
  context: RunContext,
  place: RunPlace,
  { log, claim }: { log: RunLog; claim: Claim },
): Promise<Fitted> {
  const files = runFiles(place.folder);
  const onProgress: OnProgress = (event) => {
    log.record(event);
    if (event.type === "progress") context.onProgress?.({ ...event, task: `${place.label}: ${event.task}` });
    else context.onProgress?.({ ...event, message: `${place.label}: ${event.message}` });
  };
  const options = { data: context.data, modelFolder: place.keepModels === "none" ? null : files.model, onProgress };
  if (settings.kind === "baseline") return fitBaselineDetector(settings, options);

  const reader = context.readers.get(settings.model);
  if (!reader) throw new Error(`The model ${settings.model} was not prepared.`);
  const lane = await place.lane();
  const { worker, device, batchTokens } = lane;
  log.write(
    `libtorch ${worker.engine.torch.version} on ${device.name}, threads: ${device.threads}, ` +
      `micro-batch tokens: ${batchTokens}, state saved every ${formatDuration(context.saveEvery)}`,
  );
  // After a long suspension another process may have taken the run over.
  const whileHeld: OnProgress = (event) => (claim.isHeld() ? onProgress(event) : void worker.close());
  try {
    const state = { path: files.state(id), everySeconds: context.saveEvery };
    return await fitEncoder(settings, { ...options, onProgress: whileHeld, reader, lane, state });
  } finally {
    if (worker.log) log.record({ type: "note", message: worker.log });
  }
}
