import { pairExcerpt } from "../audit/pair-excerpt.js";
import { rowTexts } from "../data/commit-context.js";
import { languageOf } from "../languages/languages.js";
import type { MetricName } from "../metrics/metric-table.js";
import { resultNamed } from "../records/judgement.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { readStoredPairs, readStudyRecord, studyFiles } from "../records/study-record.js";
import type { StudyResults } from "../records/summary.js";
import { type ColumnOptions, checkColumns } from "../report/document.js";
import { type JudgedStudy, studyJson } from "../report/json.js";
import { writeReport } from "../report/render/write-files.js";
import { runsCsv } from "../report/views/study/runs-csv.js";
import { type Stored, studyDocument } from "../report/views/study/study-document.js";
import { withLock } from "../support/claim.js";
import { nullIfDamaged } from "../support/errors.js";
import { atomicWrite, atomicWriteJson } from "../support/files.js";
import { encodingsOf } from "./audit-study.js";
import { measureKeptModels } from "./model-record.js";
import type { PreparedStudy } from "./prepare-study.js";
import { readSavedStudy, withRepairAdvice } from "./saved-study.js";
import { runFigures, summarize } from "./summarize-study.js";

/** Stores the text of the pairs that the report shows, with where its own run stopped reading. */
export async function storeWrongPairs(study: PreparedStudy, { curves, judgements }: StudyResults): Promise<void> {
  const { plan } = study.record;
  // Another process may since have widened the folder's grid. It stores the pairs of the runs that it added.
  const pairs = ((await readStoredPairs(study.folder).catch(nullIfDamaged)) ?? []).filter(
    ({ run }) => curves.some((drawn) => drawn.run === run) && !plan.some((planned) => planned.run === run),
  );
  for (const { run, name } of curves) {
    const settings = plan.find((planned) => planned.run === run)?.settings;
    if (!settings) continue;
    for (const [set, judgement] of Object.entries(judgements)) {
      const { wrongPairs } = resultNamed(judgement, name);
      if (wrongPairs.length === 0) continue;
      const file = study.data.sets[set];
      const texts = rowTexts(file, settings.commitContext ?? false);
      for (const { vulnerable, fixed } of wrongPairs) {
        const [old, current] = [vulnerable, fixed].map((row) => file.rows[row].func);
        const preamble = texts[vulnerable].slice(0, texts[vulnerable].length - old.length);
        const language = languageOf(file.rows[vulnerable]);
        const excerpt = await pairExcerpt(old, current, encodingsOf([settings], study), preamble, language);
        pairs.push({ run, sha256: file.sha256, vulnerable, excerpt });
      }
    }
  }
  await atomicWriteJson(studyFiles(study.folder).wrongPairs, { formatVersion: FORMAT_VERSION, pairs });
}

/**
 * Writes the summary, the tables and the report. With the `prepared` study it also measures the kept models and stores
 * the wrong pairs, which need the data. Shards take turns, so the last one to write has seen every run.
 */
export function writeResults(folder: string, prepared?: PreparedStudy, columns?: MetricName[]): Promise<JudgedStudy> {
  const files = studyFiles(folder);
  return withLock(files.summary, async () => {
    const saved = await readSavedStudy(folder);
    if (prepared) await measureKeptModels(saved);
    const figures = await runFigures(saved);
    const results = { ...(await summarize(saved, figures)), ...(columns && { tableColumns: columns }) };
    const summary = studyJson(results);
    await atomicWriteJson(files.summary, { ...summary, judgements: undefined });
    await atomicWrite(files.runsCsv, runsCsv(saved, figures));
    if (prepared) await storeWrongPairs(prepared, results);
    await writeReport(folder, studyDocument(results, { ...saved, pairs: await readStoredPairs(folder) }));
    return summary;
  });
}

/** All that a study's folder holds for its report. */
export async function storedStudy(folder: string): Promise<Stored> {
  return { ...(await readSavedStudy(folder)), pairs: await readStoredPairs(folder) };
}

/** Rebuilds a study's summary, page, figures and tables from its folder alone. The study may be unfinished. */
export function reportStudy(folder: string, options: ColumnOptions = {}): Promise<JudgedStudy> {
  return withRepairAdvice(folder, async () => {
    // Taking the lock would create a folder that was only mistyped.
    await readStudyRecord(folder);
    return writeResults(folder, undefined, checkColumns(options));
  });
}
