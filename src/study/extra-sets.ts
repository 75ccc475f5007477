import { describeOverlap, extraOverlap, type SeenFiles } from "../audit/extra-overlap.js";
import type { DataFile } from "../data/row.js";
import type { ExtraOverlap } from "../records/audit.js";
import type { OnProgress } from "../support/progress.js";
import type { StudyData } from "./study-data.js";

export function extraFiles({ sets }: StudyData): [set: string, file: DataFile][] {
  return Object.entries(sets).filter(([set]) => set.startsWith("extra-"));
}

export function seenFiles({ train, sets }: StudyData): SeenFiles {
  return { train, valid: [sets.valid, sets["valid-paired"] ?? []].flat() };
}

export function extraOverlaps(data: StudyData, onProgress?: OnProgress): ExtraOverlap[] {
  return extraFiles(data).map(([set, file]) => extraOverlap(set, file, seenFiles(data), onProgress));
}

/** For a single run, which has no audit and no summary. */
export function warnOfOverlaps(data: StudyData, onProgress?: OnProgress): void {
  for (const overlap of extraOverlaps(data, onProgress)) {
    const shared = describeOverlap(overlap);
    const message = `${overlap.set} overlaps this run's data. ${shared} "study" also scores it without the copies.`;
    if (shared) onProgress?.({ type: "warning", message });
  }
}
