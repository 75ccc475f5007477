import { isDeepStrictEqual } from "node:util";
import { roleOf } from "../detectors/kinds.js";
import { adaptersPath, weightsPath } from "../model/prepare-encoder.js";
import type { Figures, Judgement } from "../records/judgement.js";
import type { MeasuredFigures, ModelRecord, Rates } from "../records/model-record.js";
import { modelRecordPath, readModelRecord } from "../records/model-record.js";
import type { RunRecord } from "../records/run-record.js";
import { runFiles } from "../records/run-record.js";
import { detectorName } from "../records/run-settings.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import type { SavedStudy, StudyRecord } from "../records/study-record.js";
import { isDone } from "../records/study-record.js";
import { fittedTuningSchema } from "../records/tuning.js";
import { nullIfDamaged } from "../support/errors.js";
import { atomicWriteJson } from "../support/files.js";
import { groupBy, recordOf } from "../support/group-by.js";
import { finishedBaselines, readEntrants, runFolderOf } from "./saved-study.js";
import type { StudyEntrant } from "./score-run.js";
import { judgeOn, readRunPredictions } from "./score-run.js";

/** Makes a run's saved model flag as the run's scores say that it does. */
export function writeModelRecord(runFolder: string, record: RunRecord, measured?: MeasuredFigures): Promise<void> {
  const { calibration, threshold, cutoff } = record.scores.sets.valid;
  const { id: runId, settings } = record;
  const model: ModelRecord = {
    formatVersion: FORMAT_VERSION,
    runId,
    settings,
    calibration,
    threshold,
    cutoff,
    measured,
    languages: record.languages,
    weightsChecksum: [weightsPath, adaptersPath]
      .map((path) => record.checksums?.[path(runFiles("").model)])
      .find(Boolean),
  };
  return atomicWriteJson(modelRecordPath(runFiles(runFolder).model), model);
}

function ratesOf({ rows, metrics: { precision, recall, falsePositiveRate }, intervals }: Figures): Rates {
  return {
    rows,
    precision,
    recall,
    falsePositiveRate,
    intervals: { precision: intervals.precision, recall: intervals.recall },
  };
}

interface Measuring {
  data: StudyRecord["data"];
  rows: Record<string, ScoredRows>;
  baselines: readonly StudyEntrant[];
}

/** Judges one run on `sets` against the baselines that it is not, and gives its saved model those figures. */
export async function measureModel(
  runFolder: string,
  record: RunRecord,
  sets: readonly string[],
  { data, rows, baselines }: Measuring,
): Promise<Record<string, Judgement>> {
  const { settings, scores } = record;
  const predictions = await readRunPredictions(runFolder, record, rows);
  const entrants: StudyEntrant[] = [
    { name: detectorName(settings), role: "detector", runs: [{ predictions, scores }] },
    ...baselines.filter(({ name }) => name !== detectorName(settings)),
  ];
  // The model flags by the full validation set, even where its test file is a paired one.
  const judgements = recordOf(sets, (set) =>
    judgeOn(set, { rows, scoring: scores.options }, entrants, set === "test" ? { tunedOn: "valid" } : {}),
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
    const tunings = [model, record.scores.sets.valid].map((tuning) => fittedTuningSchema.parse(tuning));
    const sameNote = [undefined, model.measured?.note].includes(study.data.note);
    if (isDeepStrictEqual(tunings[0], tunings[1]) && sameNote && model.measured?.unseen !== undefined) continue;
    if (ready) baselines ??= await readEntrants(saved, finishedBaselines(saved));
    if (baselines) await measureModel(folder, record, sets, { data: study.data, rows, baselines });
    else await writeModelRecord(folder, record);
  }
}
