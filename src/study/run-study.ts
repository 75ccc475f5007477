import type { Summary } from "../records/summary.js";
import { auditStudy } from "./audit-study.js";
import { finishStudy } from "./finish-study.js";
import type { Run } from "./identity.js";
import { type FailedRun, runLocally } from "./local-runner.js";
import { designStudy, type StudyOptions } from "./plan.js";
import { prepareStudy } from "./prepare-study.js";
import { Workers } from "./workers.js";

export interface StudyResult extends Summary {
  folder: string;
  /** The runs that failed in this call. Calling it again retries them. */
  failed: FailedRun[];
}

/** Audits the data, fits the baselines, trains the grid, and writes the summary and the report. */
export async function runStudy(options: StudyOptions = {}): Promise<StudyResult> {
  const { onProgress } = options;
  const design = await designStudy(options);
  for (const message of design.notes) onProgress?.({ type: "note", message });
  const workers = new Workers(design.settings, onProgress);
  try {
    const study = await prepareStudy(design, workers, onProgress);
    await auditStudy(study);
    const failed = await runLocally(study, shareOf(study.runs, study.settings.shard), workers);
    await workers.close();
    return { ...(await finishStudy(study)), folder: study.folder, failed };
  } finally {
    await workers.close();
  }
}

function shareOf(runs: Run[], shard = "0/1"): Run[] {
  const [index, count] = shard.split("/").map(Number);
  return runs.filter((_, position) => position % count === index % count);
}
