import { appendFileSync, existsSync, readdirSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import type { IdentifiedRun } from "../detectors/kinds.js";
import { type RunFailure, type RunProgress, readRunProgress, runFiles } from "../records/run-record.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { formatDuration } from "../report/format.js";
import { Claim, isClaimed, isClaimFile } from "../support/claim.js";
import { InputError, messageOf, RunError } from "../support/errors.js";
import { atomicWriteJson, explainWriteError, isPartial, setAside } from "../support/files.js";
import { withoutPaths } from "../support/paths.js";
import type { ProgressEvent } from "../support/progress.js";
import { printable } from "../support/text.js";
import { version } from "../support/version.js";

export function isFinished(runFolder: string): boolean {
  return existsSync(runFiles(runFolder).record);
}

export function isRunning(runFolder: string): boolean {
  return isClaimed(runFiles(runFolder).record);
}

/** Does `work` while holding the claim on a run's folder. Null if another process holds it. */
export async function whileClaimed<T>(runFolder: string, work: (claim: Claim) => Promise<T>): Promise<T | null> {
  const claim = await Claim.exclusive(runFiles(runFolder).record);
  return claim && work(claim).finally(() => claim.release());
}

export function recordFailure(runFolder: string, cause: string): Promise<void> {
  const failedAt = new Date().toISOString();
  const failure: RunFailure = { formatVersion: FORMAT_VERSION, failedAt, cause: withoutPaths(cause) };
  return atomicWriteJson(runFiles(runFolder).failure, failure);
}

export function isStateFile(name: string): boolean {
  return /^state\.[0-9a-f]{12}\.safetensors$/.test(name);
}

async function removeEntries(runFolder: string, unwanted: (name: string) => boolean): Promise<void> {
  for (const name of await readdir(runFolder)) {
    if (unwanted(name)) await rm(join(runFolder, name), { force: true, recursive: true });
  }
}

/** Whether an entry of a run's folder is one of its results, which do not include its record and its log. */
function isResult(name: string): boolean {
  const { losses, model, provisional } = runFiles("");
  return [losses, model, provisional].includes(name) || holdsPredictions(name);
}

/** Moves a finished run's results aside, so that it is done again. Returns the folder that now holds them. */
export function setResultsAside(runFolder: string): Promise<string> {
  return setAside(runFolder, [runFiles("").record, ...readdirSync(runFolder).filter(isResult)]);
}

export function holdsPredictions(name: string): boolean {
  return /^(values|logits|predictions|answers)\./.test(name);
}

/** Removes what an attempt that never finished left behind, but for its log, its progress and its saved state. */
export function clearAttempt(runFolder: string): Promise<void> {
  return removeEntries(runFolder, (name) => isPartial(name) || isResult(name) || name === runFiles("").failure);
}

function isScaffolding(name: string): boolean {
  const { failure, progress } = runFiles("");
  return isPartial(name) || isStateFile(name) || [failure, progress].includes(name);
}

/** Removes what only an unfinished run needs. The caller holds the run's claim. */
export function clearScaffolding(runFolder: string): Promise<void> {
  return removeEntries(runFolder, isScaffolding);
}

/** Tidies a run that is finished, but whose process was killed before it could. */
export async function tidyFinished(runFolder: string): Promise<void> {
  if (!isFinished(runFolder)) return;
  if (!(await readdir(runFolder)).some((name) => isScaffolding(name) || isClaimFile(name))) return;
  await whileClaimed(runFolder, () => clearScaffolding(runFolder));
}

/** The first words of a run's log, which mark its folder as a run's before there is a record. */
export const LOG_OPENING = "vulnassay run";

const PROGRESS_EVERY_MS = 5000;
const LINE_EVERY_MS = 60_000;

/** One attempt at a run, as told in its folder: in `log.txt` for people, and in `progress.json` for `status`. */
export class RunLog {
  private readonly startedAt = performance.now();
  private savedAt = this.startedAt;
  private loggedAt = this.startedAt;
  /** Resolves when no write is under way. */
  settled: Promise<void> = Promise.resolve();
  private position = "its start";

  private constructor(
    private readonly folder: string,
    /** The time taken by the earlier attempts that this one resumes. */
    private readonly earlierSeconds: number,
    private share: number,
  ) {}

  static async open(folder: string, run: IdentifiedRun): Promise<RunLog> {
    const earlier = existsSync(runFiles(folder).state(run.id)) ? await readRunProgress(folder) : null;
    const log = new RunLog(folder, earlier?.seconds ?? 0, earlier?.share ?? 0);
    log.write(`${LOG_OPENING} ${run.name} began at ${new Date().toISOString()}`);
    log.write(`vulnassay ${version}, Node ${process.versions.node}, ${JSON.stringify(run.settings)}`);
    log.saveProgress();
    return log;
  }

  /** The run's time so far, over all its attempts. */
  get seconds(): number {
    return this.earlierSeconds + (performance.now() - this.startedAt) / 1000;
  }

  write(text: string): void {
    const path = runFiles(this.folder).log;
    try {
      appendFileSync(path, `${printable(withoutPaths(text.trimEnd()))}\n`);
    } catch (error) {
      throw explainWriteError(error, path);
    }
  }

  /** Never throws, since it runs in an event's handler. The run's own writes will report a full disk. */
  record(event: ProgressEvent): void {
    try {
      if (event.type === "progress") this.advance(event);
      else this.write(event.message);
    } catch {}
  }

  fail(error: unknown): void {
    const expected = error instanceof InputError || error instanceof RunError;
    const detail = !expected && error instanceof Error ? error.stack : messageOf(error);
    const message = `failed after ${formatDuration(this.seconds)}, past ${this.position}: ${detail}`;
    this.record({ type: "note", message });
    // The progress file stays after a failure, so the host's name is cleared: it is often its owner's name.
    this.saveProgress("");
  }

  private advance({ task, done, total, unit }: Extract<ProgressEvent, { type: "progress" }>): void {
    this.position = `${done} of ${total} ${unit} of ${task}`;
    if (unit === "steps") this.share = done / total;
    if (performance.now() - this.savedAt >= PROGRESS_EVERY_MS) this.saveProgress();
    if (performance.now() - this.loggedAt < LINE_EVERY_MS) return;
    this.loggedAt = performance.now();
    this.write(`${formatDuration(this.seconds)}: ${this.position}`);
  }

  private saveProgress(host = hostname()): void {
    this.savedAt = performance.now();
    const { seconds, share } = this;
    const progress: RunProgress = { formatVersion: FORMAT_VERSION, host, seconds, share };
    this.settled = this.settled.then(() => atomicWriteJson(runFiles(this.folder).progress, progress)).catch(() => {});
  }
}
