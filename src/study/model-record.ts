import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { roleOf } from "../detectors/kinds.js";
import type { Figures, Judgement } from "../records/judgement.js";
import { type MeasuredFigures, type Rates, readModelRecord, saveModelRecord } from "../records/model-record.js";
import { readAllPredictions } from "../records/run-predictions.js";
import { type RunRecord, runFiles } from "../records/run-record.js";
import { detectorName } from "../records/run-settings.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { isDone, type SavedStudy, type StudyRecord } from "../records/study-record.js";
import { fittedTuningSchema } from "../records/tuning.js";
import { nullIfDamaged } from "../support/errors.js";
import { groupBy, recordOf } from "../support/group-by.js";
import { judgeOn, type StudyEntrant } from "./judge-runs.js";
import { finishedBaselines, readEntrants, runFolderOf } from "./saved-study.js";

/** Makes a run's saved model flag as the run's scores say that it does. */
export function writeModelRecord(runFolder: string, record: RunRecord, measured?: MeasuredFigures): Promise<void> {
  const { id: runId, settings, tunings, languages, checksums } = record;
  const ofModel = Object.entries(checksums).filter(([path]) => dirname(path) === runFiles("").model);
  return saveModelRecord(runFiles(runFolder).model, {
    formatVersion: FORMAT_VERSION,
    runId,
    settings,
    ...tunings.valid,
    measured,
    languages,
    checksums: Object.fromEntries(ofModel.map(([path, checksum]) => [basename(path), checksum])),
  });
}

function ratesOf({ rows, metrics: { precision, recall, falsePositiveRate }, intervals }: Figures): Rates {
  return { rows, precision, recall, falsePositiveRate, intervals };
}

/** Judges one run on `sets` against the baselines that it is not, and gives its saved model those figures. */
export async function measureModel(
  runFolder: string,
  record: RunRecord,
  sets: readonly string[],
  { data, rows, baselines }: { data: StudyRecord["data"]; rows: SavedStudy["rows"]; baselines: StudyEntrant[] },
): Promise<Record<string, Judgement>> {
  const { settings, scoring, tunings } = record;
  const predictions = await readAllPredictions(runFolder, record, rows);
  const entrants: StudyEntrant[] = [
    { name: detectorName(settings), role: "detector", runs: [{ predictions, tunings }] },
    ...baselines.filter(({ name }) => name !== detectorName(settings)),
  ];
  // The model flags by the full validation set, even where its test file is a paired one.
  const judgements = recordOf(sets, (set) =>
    judgeOn(set, { rows, scoring }, entrants, set === "test" ? { tunedOn: "valid" } : {}),
  );
  const [result] = judgements.test.detectors;
  await writeModelRecord(runFolder, record, {
    data: data.name,
    synthetic: data.synthetic,
    note: data.note ?? (await readModelRecord(runFiles(runFolder).model).catch(nullIfDamaged))?.measured?.note,
    ...data.inputs.test,
    ...ratesOf(result),
    unseen: result.unseen && ratesOf(result.unseen),
    verdict: result.verdict,
    pairedVerdict: judgements["test-paired"]?.detectors[0].verdict ?? null,
  });
  return judgements;
}

/** Brings each model that a study has kept in step with its results. Its figures wait until the baselines are done. */
export async function measureKeptModels(saved: SavedStudy): Promise<void> {
  const { study, rows, runs } = saved;
  const sets = ["test", "test-paired"].filter((set) => set in rows);
  const ready = runs.every((run) => roleOf(run.settings) !== "baseline" || isDone(run));
  let baselines: StudyEntrant[] | undefined;
  for (const [run, [{ record }]] of groupBy(runs.filter(isDone), ({ run }) => run)) {
    const folder = runFolderOf(saved, run);
    const model = await readModelRecord(runFiles(folder).model);
    if (!model) continue;
    const tunings = [model, record.tunings.valid].map((tuning) => fittedTuningSchema.parse(tuning));
    const sameNote = [undefined, model.measured?.note].includes(study.data.note);
    if (isDeepStrictEqual(tunings[0], tunings[1]) && sameNote && model.measured?.unseen !== undefined) continue;
    if (ready) baselines ??= await readEntrants(saved, finishedBaselines(saved));
    if (baselines) await measureModel(folder, record, sets, { data: study.data, rows, baselines });
    else await writeModelRecord(folder, record);
  }
}
