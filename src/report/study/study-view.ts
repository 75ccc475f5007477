import { existsSync } from "node:fs";
import { isFinished, readSavedStudy } from "../../evaluate/study-runs.js";
import { type Audit, auditSchema } from "../../records/audit.js";
import type { RunRecord } from "../../records/run-record.js";
import type { ScoredRows } from "../../records/scored-rows.js";
import { readStoredPairs, type StoredPair, studyFiles } from "../../records/study-record.js";
import type { Summary } from "../../records/summary.js";
import { readJson } from "../../support/files.js";

/** All that a study's page shows. */
export interface StudyView {
  summary: Summary;
  command: string[];
  rows: Record<string, ScoredRows>;
  /** Of each distinct finished run. */
  records: RunRecord[];
  audit: Audit | null;
  storedPairs: StoredPair[];
}

export async function readStudyView(folder: string, summary: Summary): Promise<StudyView> {
  const { study, rows, runs } = await readSavedStudy(folder);
  const audit = studyFiles(folder).audit;
  // A run that has finished since the summary was made is left for the next report.
  const summarised = new Set(summary.runs.filter(({ state }) => state === "done").map(({ run }) => run));
  const finished = runs.filter(isFinished).filter(({ run }) => summarised.has(run));
  return {
    summary,
    command: study.command,
    rows,
    records: [...new Map(finished.map(({ run, record }) => [run, record])).values()],
    audit: existsSync(audit) ? await readJson(audit, auditSchema) : null,
    storedPairs: await readStoredPairs(folder),
  };
}
