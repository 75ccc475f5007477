import { pairExcerpt } from "../audit/pair-excerpt.js";
import { rowTexts } from "../data/commit-context.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { readStoredPairs, studyFiles } from "../records/study-record.js";
import type { Summary } from "../records/summary.js";
import { atomicWriteJson } from "../support/files.js";
import { encodingOf } from "./audit-study.js";
import type { PreparedStudy } from "./prepare-study.js";

/** Stores the text of the pairs that the report shows, with where its own run stopped reading. A baseline reads `func` whole. */
export async function storeWrongPairs(study: PreparedStudy, { curves }: Summary): Promise<void> {
  const { plan } = study.record;
  // Another process may since have widened the folder's grid. It stores the pairs of the runs that it added.
  const pairs = (await readStoredPairs(study.folder)).filter(
    ({ run }) => curves.some((drawn) => drawn.run === run) && !plan.some((planned) => planned.run === run),
  );
  for (const { run, sets } of curves) {
    const settings = plan.find((planned) => planned.run === run)?.settings;
    if (!settings) continue;
    const encoder = settings.kind === "encoder" ? settings : null;
    const encodings = encoder ? [encodingOf(encoder, study)] : [];
    for (const [set, { wrongPairs }] of Object.entries(sets)) {
      if (wrongPairs.length === 0) continue;
      const file = study.data.sets[set];
      const texts = rowTexts(file, encoder?.commitContext ?? false);
      for (const { vulnerable, fixed } of wrongPairs) {
        const [old, current] = [vulnerable, fixed].map((row) => file.rows[row].func);
        const preamble = texts[vulnerable].slice(0, texts[vulnerable].length - old.length);
        const excerpt = await pairExcerpt(old, current, encodings, preamble);
        pairs.push({ run, sha256: file.sha256, vulnerable, excerpt });
      }
    }
  }
  await atomicWriteJson(studyFiles(study.folder).wrongPairs, { formatVersion: FORMAT_VERSION, pairs });
}
