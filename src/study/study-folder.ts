import { existsSync, readdirSync, statSync } from "node:fs";
import { runFiles } from "../records/run-record.js";
import { readStudyRecord, type StudyRecord, studyFiles } from "../records/study-record.js";
import { atomicWrite, atomicWriteJson, isPartial } from "../support/atomic-write.js";
import { InputError } from "../support/errors.js";
import { withLock } from "../support/lock.js";
import type { StudyData } from "./study-data.js";

/** The entries of an output folder, less any that a killed write or a lock left. */
export function entriesOf(folder: string): string[] {
  if (!existsSync(folder)) return [];
  if (!statSync(folder).isDirectory()) throw new InputError(`${folder} is a file. Give --out a folder.`);
  return readdirSync(folder).filter((name) => !isPartial(name) && name !== "study.json.lock");
}

/** The study that a folder already holds, if any. A folder with anything else in it is refused. */
export async function earlierStudy(folder: string): Promise<StudyRecord | null> {
  const entries = entriesOf(folder);
  if (entries.length === 0) return null;
  if (entries.includes("study.json")) return readStudyRecord(folder);
  throw new InputError(`${folder} holds other files, such as ${entries[0]}, and no study. Choose another --out.`);
}

export function finishedRuns(folder: string, { plan }: StudyRecord): string[] {
  const names = [...new Set(plan.map(({ run }) => run))];
  return names.filter((name) => existsSync(runFiles(studyFiles(folder).run(name)).record));
}

export function refuseOtherData(folder: string, earlier: StudyRecord, { inputs }: Pick<StudyData, "inputs">): void {
  const before = earlier.data.inputs;
  const changed = Object.keys({ ...before, ...inputs }).filter((set) => before[set]?.sha256 !== inputs[set]?.sha256);
  if (changed.length === 0 || finishedRuns(folder, earlier).length === 0) return;
  throw new InputError(
    `${folder} holds the results of a study of other data (it differs in: ${changed.join(", ")}). Choose another --out.`,
  );
}

/** Makes `record` the folder's study, unless that would lose results from its summary. */
export function adoptFolder(folder: string, record: StudyRecord, data: StudyData, replace: boolean): Promise<void> {
  const files = studyFiles(folder);
  return withLock(files.record, async () => {
    const earlier = await earlierStudy(folder);
    if (earlier) refuseOtherData(folder, earlier, data);
    if (earlier && !replace) refuseNarrowing(folder, earlier, record);
    await atomicWriteJson(files.record, record);
    for (const [set, rows] of Object.entries(data.rows)) await atomicWrite(files.rows(set), JSON.stringify(rows));
  });
}

function refuseNarrowing(folder: string, earlier: StudyRecord, { plan }: StudyRecord): void {
  const planned = new Set(plan.map(({ run }) => run));
  const dropped = finishedRuns(folder, earlier).filter((name) => !planned.has(name));
  if (dropped.length === 0) return;
  throw new InputError(
    `${folder} holds other results: this command leaves out ${dropped.length} of its finished runs, such as ` +
      `${dropped[0]}. Choose another --out, widen the grid to include them, or pass --replace to keep their ` +
      "folders and summarise the new grid alone.",
  );
}
