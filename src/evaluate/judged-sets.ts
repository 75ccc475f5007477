import { existsSync } from "node:fs";
import { describeOverlap } from "../audit/extra-overlap.js";
import { auditSchema, type ExtraOverlap } from "../records/audit.js";
import { studyFiles } from "../records/study-record.js";
import { readJson } from "../support/files.js";
import { type SetSource, unseenPart, wholeSet } from "./set-source.js";
import type { SavedStudy } from "./study-runs.js";

interface JudgedSet {
  source: SetSource;
  /** What must stand beside its results. */
  warnings: string[];
}

const UNCHECKED =
  "This set was not checked for rows that were trained on, which would make its scores too good. " +
  "Running the study's command again checks it.";

/** A study's test sets, in the summary's order. An extra set that overlaps its data is also judged without the copies. */
export async function judgedSets(saved: SavedStudy): Promise<JudgedSet[]> {
  const names = Object.keys(saved.rows);
  const own = ["test", "test-paired"].filter((name) => names.includes(name));
  const extras = names.filter((name) => name.startsWith("extra-"));
  const path = studyFiles(saved.folder).audit;
  const overlaps = extras.length > 0 && existsSync(path) ? (await readJson(path, auditSchema)).extraSets : [];
  return [
    ...own.map((name) => ({ source: wholeSet(saved, name), warnings: [] })),
    ...extras.flatMap((name) => extraSets(saved, name, overlaps)),
  ];
}

function extraSets(saved: SavedStudy, name: string, overlaps: readonly ExtraOverlap[]): JudgedSet[] {
  const { inputs } = saved.study.data;
  const source = wholeSet(saved, name);
  const overlap = overlaps.find(
    ({ sha256, seen }) => sha256 === inputs[name].sha256 && seen[0] === inputs.train.sha256,
  );
  if (!overlap) return [{ source, warnings: [UNCHECKED] }];
  const shared = describeOverlap(overlap);
  if (!shared) return [{ source, warnings: [] }];
  const warning = `This set overlaps the study's data, so a model can score from memory. ${shared}`;
  if (overlap.rows.length === 0) return [{ source, warnings: [warning] }];
  const unseen = unseenPart(saved, name, overlap.rows);
  if (!unseen) return [{ source, warnings: [`${warning} The other rows lack a class, so they are not judged apart.`] }];
  const lacking = `the rows that have a copy or near-copy in training or validation${source.rows.paired ? ", and their partners" : ""}`;
  return [
    { source, warnings: [`${warning} ${unseen.name} gives the results without those copies.`] },
    { source: unseen, warnings: [`This is ${name} without ${lacking}.`] },
  ];
}
