import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { InputFile } from "../records/run-record.js";
import {
  type EarlierStudy,
  publicStudy,
  readStudyRecord,
  type StudyRecord,
  studyFiles,
  studyInSummary,
} from "../records/study-record.js";
import { Claim, folderEntries, isClaimed, SYSTEM_ENTRIES, withLock } from "../support/claim.js";
import { DamageError, InputError } from "../support/errors.js";
import { atomicWrite, atomicWriteJson, isPartial } from "../support/files.js";
import type { OnProgress } from "../support/progress.js";
import { isFinished } from "./run-folder.js";
import type { StudyData } from "./study-data.js";

/**
 * The study that a folder already holds, if any. A folder with anything else in it is refused. A damaged record is
 * recovered from the summary, so that the study keeps its scoring and its precision.
 */
export async function earlierStudy(folder: string, onProgress?: OnProgress): Promise<EarlierStudy | null> {
  const entries = folderEntries(folder);
  if (entries.length === 0) return null;
  const files = studyFiles(folder);
  try {
    if (existsSync(files.record)) return await readStudyRecord(folder);
  } catch (error) {
    if (!(error instanceof DamageError)) throw error;
    // Without the stored rows, `study.json` may belong to another program.
    if (existsSync(files.rows("valid"))) {
      onProgress?.({ type: "warning", message: `${error.fault} It is written again, from this command's settings.` });
      return studyInSummary(folder);
    }
  }
  throw new InputError(`${folder} holds other files, such as ${entries[0]}, and no study. Choose another --out.`);
}

/** Each command that is at work in a study's folder has a claim on this name. */
const presenceIn = (folder: string) => join(folder, "command");

export function distinctRuns({ plan }: EarlierStudy): string[] {
  return [...new Set(plan.map(({ run }) => run))];
}

function finishedRuns(folder: string, study: EarlierStudy): string[] {
  return distinctRuns(study).filter((name) => isFinished(studyFiles(folder).run(name)));
}

export function refuseOtherData(folder: string, earlier: EarlierStudy, { inputs }: Pick<StudyData, "inputs">): void {
  const before = earlier.data.inputs;
  const keyOf = (file?: InputFile) => [file?.sha256, file?.sample && [file.rows, file.sample.seed]].join();
  const changed = Object.keys({ ...before, ...inputs }).filter((set) => keyOf(before[set]) !== keyOf(inputs[set]));
  if (changed.length === 0) return;
  if (finishedRuns(folder, earlier).length === 0 && !isClaimed(presenceIn(folder))) return;
  throw new InputError(
    `${folder} holds the results of a study of other data${[before, inputs].some(({ test }) => test.sample) ? " or another --sample" : ""} (it differs in: ${changed.join(", ")}). Choose another --out.`,
  );
}

/**
 * Writes `record` as the folder's study, unless finished runs would drop out of its summary. The caller must hold the
 * lock on `study.json`, and have read `earlier` under it. The returned claim tells other commands that this one is
 * active.
 */
export async function adoptFolder(
  folder: string,
  earlier: EarlierStudy | null,
  record: StudyRecord,
  { data, replace }: { data: StudyData; replace: boolean },
): Promise<Claim> {
  if (earlier) refuseOtherData(folder, earlier, data);
  if (earlier && !replace) refuseNarrowing(folder, earlier, record);
  const files = studyFiles(folder);
  // Dropped runs may have read the same files with other flags. The audit knows only hashes, so it is made again.
  const planned = new Set(distinctRuns(record));
  if (earlier?.plan.some(({ run }) => !planned.has(run))) await rm(files.audit, { force: true });
  await atomicWriteJson(files.record, publicStudy(record));
  for (const [set, rows] of Object.entries(data.rows)) await atomicWrite(files.rows(set), JSON.stringify(rows));
  return new Claim(presenceIn(folder));
}

function refuseNarrowing(folder: string, earlier: EarlierStudy, record: StudyRecord): void {
  const planned = new Set(distinctRuns(record));
  const isDropped = (name: string) => !planned.has(name);
  const dropped = finishedRuns(folder, earlier).filter(isDropped);
  if (dropped.length > 0) {
    throw new InputError(
      `${folder} holds other results: this command leaves out ${dropped.length} of its finished runs, such as ` +
        `${dropped[0]}. Either the grid lacks them, or their detector has changed since. Choose another --out, ` +
        "widen the grid, or pass --replace to keep their folders and summarise this command's runs alone.",
    );
  }
  const awaited = distinctRuns(earlier).find(isDropped);
  if (!awaited || !isClaimed(presenceIn(folder))) return;
  throw new InputError(
    `Another command is at work in ${folder}, on runs that this one leaves out, such as ${awaited}. ` +
      "Choose another --out, or widen the grid to include them.",
  );
}

/** Removes what killed commands left half written outside `runs/`, unless another command may still be writing it. */
export function sweepFolder(folder: string, presence: Claim): Promise<void> {
  const sweep = async () => {
    if (!presence.isAlone()) return;
    const entries = await readdir(folder, { withFileTypes: true });
    const inner = entries.filter((entry) => entry.isDirectory() && !SYSTEM_ENTRIES.includes(entry.name));
    for (const parent of [folder, ...inner.map(({ name }) => join(folder, name))]) {
      const partials = (await readdir(parent)).filter(isPartial);
      for (const name of partials) await rm(join(parent, name), { force: true, recursive: true });
    }
  };
  // `report` holds only the summary's lock and claims no presence, so both locks are needed.
  const { record, summary } = studyFiles(folder);
  return withLock(record, () => withLock(summary, sweep));
}
