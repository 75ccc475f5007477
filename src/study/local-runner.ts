import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { runFiles } from "../records/run-record.js";
import { studyFiles } from "../records/study-record.js";
import { formatDuration } from "../report/format-duration.js";
import { messageOf } from "../support/errors.js";
import { executeRun, type RunOutcome } from "./execute-run.js";
import type { Run } from "./identity.js";
import type { PreparedStudy } from "./prepare-study.js";
import { checkPrecision, type Workers } from "./workers.js";

export interface FailedRun {
  run: string;
  cause: string;
}

const POLL_MS = 1000;

export function isFinished(folder: string, run: Run): boolean {
  return existsSync(runFiles(studyFiles(folder).run(run.name)).record);
}

/** Does the unfinished ones of `runs` on this machine. It waits for any that another process has in hand. */
export async function runLocally(study: PreparedStudy, runs: readonly Run[], workers: Workers): Promise<FailedRun[]> {
  const { folder, onProgress } = study;
  const note = (message: string) => onProgress?.({ type: "note", message });
  const queue = runs.filter((run) => !isFinished(folder, run));
  let ended = runs.length - queue.length;
  if (ended > 0) note(`Skipping ${ended} of ${runs.length} runs: they are finished.`);
  for (const { settings } of queue) {
    if (settings.kind === "encoder") for (const lane of await workers.all()) checkPrecision(settings.precision, lane);
  }

  const failed: FailedRun[] = [];
  const heldElsewhere = new Set<Run>();
  const work = async (index: number) => {
    for (let run = queue.shift(); run; run = queue.shift()) {
      if (heldElsewhere.has(run) && !isFinished(folder, run)) await sleep(POLL_MS);
      const label = run.name.replace(/_[0-9a-f]+$/, "");
      const place = {
        folder: studyFiles(folder).run(run.name),
        label,
        lane: () => workers.lane(index),
        keepModel: false,
      };
      const outcome = await executeRun(run, study, place);
      if (outcome.state === "elsewhere") {
        if (!heldElsewhere.has(run)) note(`${label} is running in another process.`);
        heldElsewhere.add(run);
        queue.push(run);
        continue;
      }
      if (outcome.state === "failed") failed.push({ run: run.name, cause: messageOf(outcome.error) });
      note(`[${++ended}/${runs.length}] ${label}: ${describe(outcome)}`);
    }
  };
  try {
    await Promise.all(Array.from({ length: workers.count }, (_, index) => work(index)));
  } finally {
    queue.length = 0;
  }
  return failed;
}

function describe(outcome: Exclude<RunOutcome, { state: "elsewhere" }>): string {
  if (outcome.state === "failed") return `failed. ${messageOf(outcome.error)}`;
  const { scores, seconds } = outcome.record;
  return `validation MCC ${scores.sets.valid.views.calibratedTuned.metrics.mcc?.toFixed(3)}, in ${formatDuration(seconds)}`;
}
