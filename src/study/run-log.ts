import { appendFileSync, existsSync } from "node:fs";
import { hostname } from "node:os";
import { type RunProgress, readRunProgress, runFiles } from "../records/run-record.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { formatDuration } from "../report/format-duration.js";
import { InputError, messageOf, RunError } from "../support/errors.js";
import { atomicWriteJson, explainWriteError } from "../support/files.js";
import type { ProgressEvent } from "../support/progress.js";
import { printable } from "../support/text.js";
import { version } from "../support/version.js";
import type { Run } from "./identity.js";

/** The first words of a run's log, which mark its folder as a run's before there is a record. */
export const LOG_OPENING = "vulnassay run";

const PROGRESS_EVERY_MS = 5000;
const LINE_EVERY_MS = 60_000;

/** One attempt at a run, as told in its folder: in `log.txt` for people, and in `progress.json` for `status`. */
export class RunLog {
  private readonly startedAt = performance.now();
  private savedAt = this.startedAt;
  private loggedAt = this.startedAt;
  private saving: Promise<void> = Promise.resolve();
  private position = "its start";

  private constructor(
    private readonly folder: string,
    /** The time of the attempts that this one goes on from. */
    private readonly earlierSeconds: number,
    private share: number,
  ) {}

  static async open(folder: string, run: Run): Promise<RunLog> {
    const earlier = existsSync(runFiles(folder).state(run.id)) ? await readRunProgress(folder) : null;
    const log = new RunLog(folder, earlier?.seconds ?? 0, earlier?.share ?? 0);
    log.write(`${LOG_OPENING} ${run.name} began on ${hostname()} at ${new Date().toISOString()}`);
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
      appendFileSync(path, `${printable(text.trimEnd())}\n`);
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
    this.record({
      type: "note",
      message: `failed after ${formatDuration(this.seconds)}, past ${this.position}: ${detail}`,
    });
  }

  /** Resolves when no write is under way. */
  settled(): Promise<void> {
    return this.saving;
  }

  private advance({ task, done, total, unit }: Extract<ProgressEvent, { type: "progress" }>): void {
    this.position = `${done} of ${total} ${unit} of ${task}`;
    if (unit === "steps") this.share = done / total;
    if (performance.now() - this.savedAt >= PROGRESS_EVERY_MS) this.saveProgress();
    if (performance.now() - this.loggedAt < LINE_EVERY_MS) return;
    this.loggedAt = performance.now();
    this.write(`${formatDuration(this.seconds)}: ${this.position}`);
  }

  private saveProgress(): void {
    this.savedAt = performance.now();
    const { seconds, share } = this;
    const progress: RunProgress = { formatVersion: FORMAT_VERSION, host: hostname(), seconds, share };
    this.saving = this.saving.then(() => atomicWriteJson(runFiles(this.folder).progress, progress)).catch(() => {});
  }
}
