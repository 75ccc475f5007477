import { summarizeStudy } from "../evaluate/summarize-study.js";
import { readStudyRecord, studyFiles } from "../records/study-record.js";
import type { Summary } from "../records/summary.js";
import { writeRunsCsv } from "../report/runs-csv.js";
import { writeStudyReport } from "../report/study/write-study-report.js";
import { withLock } from "../support/claim.js";
import { atomicWriteJson } from "../support/files.js";
import type { PreparedStudy } from "./prepare-study.js";
import { storeWrongPairs } from "./store-wrong-pairs.js";

/** Writes all that follows from the runs. Shards take turns, so the last one to write has seen every run. */
function writeResults(folder: string, beforeReport?: (summary: Summary) => Promise<void>): Promise<Summary> {
  const files = studyFiles(folder);
  return withLock(files.summary, async () => {
    const summary = await summarizeStudy(folder);
    await atomicWriteJson(files.summary, summary);
    await writeRunsCsv(folder);
    await beforeReport?.(summary);
    await writeStudyReport(folder, summary);
    return summary;
  });
}

export function finishStudy(study: PreparedStudy): Promise<Summary> {
  return writeResults(study.folder, (summary) => storeWrongPairs(study, summary));
}

/** Rebuilds a study's summary, page, figures and tables from its folder alone. The study may be unfinished. */
export async function reportStudy(folder: string): Promise<Summary> {
  // Taking the lock would create a folder that was only mistyped.
  await readStudyRecord(folder);
  return writeResults(folder);
}
