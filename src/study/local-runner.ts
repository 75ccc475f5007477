import { setTimeout as sleep } from "node:timers/promises";
import { type IdentifiedRun, usesEngine } from "../detectors/kinds.js";
import { studyFiles } from "../records/study-record.js";
import { formatDuration, formatMetric } from "../report/format.js";
import { messageOf } from "../support/errors.js";
import { isDiskFull } from "../support/files.js";
import type { Workers } from "../train/workers.js";
import { executeRun, type RunOutcome } from "./execute-run.js";
import { pruneModels } from "./keep-models.js";
import type { PreparedStudy } from "./prepare-study.js";
import { isFinished, isRunning } from "./run-folder.js";

export interface FailedRun {
  run: string;
  cause: string;
}

const POLL_MS = 500;

/**
 * Does the unfinished `runs` on this machine, and waits for any that another process is doing. A failed run is
 * returned. A fault that every run would repeat, such as a full disk or a lost device, is thrown.
 */
export async function runLocally(
  study: PreparedStudy,
  runs: readonly IdentifiedRun[],
  workers: Workers,
): Promise<FailedRun[]> {
  await openDevices(study, runs, workers);
  const queue = new RunQueue(study, runs);
  // If one job fails, the others still finish their runs, so that their work is not lost.
  const jobs = await Promise.allSettled(
    Array.from({ length: workers.count }, (_, index) => work(study, queue, workers, index)),
  );
  const fault = jobs.find((job) => job.status === "rejected");
  if (fault && (queue.abandoned || queue.waiting.length > 0)) throw fault.reason;
  if (fault) study.onProgress?.({ type: "warning", message: `A device was lost. ${messageOf(fault.reason)}` });
  return queue.failed;
}

/** Opens and names the devices, if any of `runs` has yet to train on one. */
export async function openDevices(study: PreparedStudy, runs: readonly IdentifiedRun[], workers: Workers) {
  const { run: folderOf } = studyFiles(study.folder);
  const needed = runs.some(({ name, settings }) => usesEngine(settings) && !isFinished(folderOf(name)));
  if (needed) await workers.beginTraining(study.precision);
}

async function work(study: PreparedStudy, queue: RunQueue, workers: Workers, index: number): Promise<void> {
  const worker = () => workers.get(index);
  const { keepModels } = study.settings;
  for (let run = await queue.next(); run; run = await queue.next()) {
    const place = { folder: queue.folderOf(run), label: queue.labelOf(run), worker, keepModels };
    const outcome = await executeRun(run, study, place).catch((error: unknown) => queue.abandon(error));
    queue.settle(run, outcome);
    if (outcome.state === "done") await pruneModels(study, run.settings);
    if (outcome.state !== "failed") continue;
    if (isDiskFull(outcome.error)) queue.abandon(outcome.error);
    // This throws if the device is gone, and so leaves the rest of the queue to the other jobs.
    if (usesEngine(run.settings)) await (await worker()).worker.run("describe", null);
  }
}

/** The runs that are not yet known to have finished or failed. */
class RunQueue {
  readonly waiting: IdentifiedRun[];
  readonly failed: FailedRun[] = [];
  private readonly heldElsewhere = new Set<IdentifiedRun>();
  abandoned = false;

  constructor(
    private readonly study: PreparedStudy,
    private readonly runs: readonly IdentifiedRun[],
  ) {
    this.waiting = runs.filter((run) => !isFinished(this.folderOf(run)));
    const ended = runs.length - this.waiting.length;
    if (ended > 0) this.note(`Skipping ${ended} of ${runs.length} runs: they are finished.`);
  }

  folderOf(run: IdentifiedRun): string {
    return studyFiles(this.study.folder).run(run.name);
  }

  /** Such as `[4/18] tiny_focal_s1`. */
  labelOf(run: IdentifiedRun): string {
    return `[${this.runs.indexOf(run) + 1}/${this.runs.length}] ${run.name.replace(/_[0-9a-f]+$/, "")}`;
  }

  /** The first run that no other process is known to have. */
  async next(): Promise<IdentifiedRun | undefined> {
    while (this.waiting.length > 0 && !this.abandoned) {
      const free = this.waiting.findIndex((run) => !this.heldElsewhere.has(run) || !isRunning(this.folderOf(run)));
      if (free >= 0) return this.waiting.splice(free, 1)[0];
      await sleep(POLL_MS);
    }
    return undefined;
  }

  settle(run: IdentifiedRun, outcome: RunOutcome): void {
    if (outcome.state === "elsewhere") {
      if (!this.heldElsewhere.has(run)) this.note(`${this.labelOf(run)} is running in another process.`);
      this.heldElsewhere.add(run);
      this.waiting.unshift(run);
      return;
    }
    if (outcome.state === "failed") this.failed.push({ run: run.name, cause: messageOf(outcome.error) });
    this.note(`${this.labelOf(run)}: ${describe(outcome)}`, outcome.state === "done");
  }

  /** Starts no further run, and throws the reason. */
  abandon(error: unknown): never {
    this.abandoned = true;
    throw error;
  }

  private note(message: string, passing = false): void {
    this.study.onProgress?.({ type: "note", message, passing });
  }
}

function describe(outcome: Exclude<RunOutcome, { state: "elsewhere" }>): string {
  if (outcome.state === "failed") return `failed. ${messageOf(outcome.error)}`;
  return `validation MCC ${formatMetric(outcome.record.validMcc)}, in ${formatDuration(outcome.record.seconds)}`;
}
