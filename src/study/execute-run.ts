import { appendFile, readdir, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { type RunFailure, type RunRecord, readRun, runFiles } from "../records/run-record.js";
import type { ScoringOptions } from "../records/scores.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { atomicWriteJson, isPartial } from "../support/atomic-write.js";
import { messageOf } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { Claim } from "./claim.js";
import { type Fitted, fitBaselineDetector, fitEncoder } from "./fit-detector.js";
import type { Run } from "./identity.js";
import type { Reader } from "./readers.js";
import { saveRun } from "./save-run.js";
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
  keepModel: boolean;
}

export type RunOutcome =
  { state: "done"; record: RunRecord } | { state: "failed"; error: unknown } | { state: "elsewhere" };

/** The first words of a run's log, which mark its folder as a run's before there is a record. */
export const LOG_OPENING = "vulnassay run";

/** Brings one run to its end, unless it is finished or another process has it. A failure is recorded, not thrown. */
export async function executeRun(run: Run, context: RunContext, place: RunPlace): Promise<RunOutcome> {
  const { folder, keepModel } = place;
  const files = runFiles(folder);
  const claim = await Claim.take(folder);
  if (!claim) return { state: "elsewhere" };
  try {
    const found = await readRun(folder);
    if (found.state === "done") return found;
    const startedAt = performance.now();
    try {
      await clearLeftovers(folder);
      await appendFile(files.log, `${LOG_OPENING} ${run.name} began on ${hostname()} at ${claim.holder.startedAt}\n`);
      const fitted = await fit(run, context, place, claim);
      if (!claim.isHeld()) return { state: "elsewhere" };
      const seconds = (performance.now() - startedAt) / 1000;
      const record = await saveRun(run, fitted, { ...context, folder, keepModel, seconds });
      await rm(files.state(run.id), { force: true });
      return { state: "done", record };
    } catch (error) {
      if (!claim.isHeld()) return { state: "elsewhere" };
      const failure: RunFailure = {
        formatVersion: FORMAT_VERSION,
        failedAt: new Date().toISOString(),
        cause: messageOf(error),
      };
      await atomicWriteJson(files.failure, failure);
      await appendFile(files.log, `failed: ${failure.cause}\n`);
      return { state: "failed", error };
    }
  } finally {
    claim.release();
  }
}

/** Removes what an attempt that never finished left behind, but for its log and its saved state. */
async function clearLeftovers(folder: string): Promise<void> {
  const files = runFiles(folder);
  const unfinished = (await readdir(folder)).filter((name) => isPartial(name) || /^(logits|predictions)\./.test(name));
  for (const path of [...unfinished.map((name) => join(folder, name)), files.failure, files.losses, files.model]) {
    await rm(path, { force: true, recursive: true });
  }
}

async function fit({ id, settings }: Run, context: RunContext, place: RunPlace, claim: Claim): Promise<Fitted> {
  const files = runFiles(place.folder);
  const onProgress: OnProgress = (event) => {
    if (event.type !== "progress")
      return context.onProgress?.({ ...event, message: `${place.label}: ${event.message}` });
    if (event.unit === "steps") claim.holder.progress = event.done / event.total;
    context.onProgress?.({ ...event, task: `${place.label}: ${event.task}` });
  };
  const options = { data: context.data, modelFolder: place.keepModel ? files.model : null, onProgress };
  if (settings.kind === "baseline") return fitBaselineDetector(settings, options);

  const reader = context.readers.get(settings.model);
  if (!reader) throw new Error(`The model ${settings.model} was not prepared.`);
  const lane = await place.lane();
  try {
    const state = { path: files.state(id), everySeconds: context.saveEvery };
    return await fitEncoder(settings, { ...options, reader, lane, state });
  } finally {
    await appendFile(files.log, lane.worker.log);
  }
}
