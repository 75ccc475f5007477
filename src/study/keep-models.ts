import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { isTrainable, kindOfRun } from "../detectors/kinds.js";
import { runFiles } from "../records/run-record.js";
import { type RunSettings, variantName } from "../records/run-settings.js";
import { studyFiles } from "../records/study-record.js";
import type { StudyResults } from "../records/summary.js";
import { codeOf } from "../support/errors.js";
import { partialPath } from "../support/files.js";
import { groupBy } from "../support/group-by.js";
import type { PreparedStudy } from "./prepare-study.js";
import { isFinished } from "./run-folder.js";
import { readCurrentRun } from "./saved-study.js";

interface Ranked {
  run: string;
  validMcc: number | null;
}

/** A model's finished run with the highest validation MCC, among those of one LoRA rank. */
export interface BestModel extends Ranked {
  model: string;
  /** Absent where all the weights were trained. */
  lora?: number;
  /** The saved model, for `predict`. Null when that run finished without keeping one. */
  folder: string | null;
}

/** Ties are broken by name, so that two processes never each remove the model that the other chose. */
function bestFirst(a: Ranked, b: Ranked): number {
  return (b.validMcc ?? -2) - (a.validMcc ?? -2) || (a.run < b.run ? -1 : 1);
}

export function savedModelOf(folder: string, run: string): string | null {
  const runFolder = studyFiles(folder).run(run);
  const { model } = runFiles(runFolder);
  return isFinished(runFolder) && existsSync(model) ? model : null;
}

/**
 * Under `--keep-models best`, keeps only the best saved run of each model and LoRA rank. Models that were saved under
 * another rule stay. With `like`, it looks only at that run's model and rank.
 */
export async function pruneModels(study: PreparedStudy, like?: RunSettings): Promise<void> {
  if (study.settings.keepModels !== "best") return;
  for (const [variant, runs] of groupBy(study.runs, (run) => variantName(run.settings))) {
    if (like && variant !== variantName(like)) continue;
    const saved: Ranked[] = [];
    for (const { name } of runs) {
      if (!savedModelOf(study.folder, name)) continue;
      const run = await readCurrentRun({ folder: study.folder, study: study.record, rows: study.data.rows }, name);
      saved.push({ run: name, validMcc: run.state === "done" ? run.record.validMcc : null });
    }
    for (const { run } of saved.sort(bestFirst).slice(1)) await removeProvisional(studyFiles(study.folder).run(run));
  }
}

/** Renamed first, so that a kill leaves no half of a model under its name. */
async function removeProvisional(runFolder: string): Promise<void> {
  const { model, provisional } = runFiles(runFolder);
  if (!existsSync(provisional)) return;
  const discarded = partialPath(model);
  await rename(model, discarded).catch((error: unknown) => {
    // Another shard came first.
    if (codeOf(error) !== "ENOENT") throw error;
  });
  for (const path of [provisional, discarded]) await rm(path, { recursive: true, force: true });
}

export function bestModels(folder: string, { runs }: StudyResults): BestModel[] {
  const finished = runs.filter(({ state, settings }) => state === "done" && isTrainable(kindOfRun(settings)));
  return [...groupBy(finished, ({ settings }) => variantName(settings)).values()].map((own) => {
    const { model, lora } = own[0].settings;
    const [best] = own.map(({ run, valid }) => ({ run, validMcc: valid?.mcc ?? null })).sort(bestFirst);
    return { model, ...(lora && { lora }), ...best, folder: savedModelOf(folder, best.run) };
  });
}
