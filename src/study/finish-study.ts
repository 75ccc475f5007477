import { summarizeStudy } from "../evaluate/summarize-study.js";
import { studyFiles } from "../records/study-record.js";
import type { Summary } from "../records/summary.js";
import { writeRunsCsv } from "../report/runs-csv.js";
import { atomicWriteJson } from "../support/atomic-write.js";
import { withLock } from "../support/lock.js";
import type { PreparedStudy } from "./prepare-study.js";

/** Writes all that follows from the runs. Shards take turns, so the last one to write has seen every run. */
export function finishStudy({ folder }: PreparedStudy): Promise<Summary> {
  const files = studyFiles(folder);
  return withLock(files.summary, async () => {
    const summary = await summarizeStudy(folder);
    await atomicWriteJson(files.summary, summary);
    await writeRunsCsv(folder);
    return summary;
  });
}
