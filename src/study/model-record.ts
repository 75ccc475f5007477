import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { roleOf } from "../detectors/kinds.js";
import { answeredRows } from "../judge/tune.js";
import { classSizes, pointWithin, rocCurve } from "../metrics/ranking.js";
import type { Figures } from "../records/figures.js";
import type { Judgement } from "../records/judgement.js";
import { type Budget, type ModelRecord, readModelRecord, saveModelRecord } from "../records/model-record.js";
import { readAllPredictions } from "../records/run-predictions.js";
import { type RunRecord, runFiles } from "../records/run-record.js";
import { detectorName } from "../records/run-settings.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { isDone, type SavedStudy, type StudyRecord } from "../records/study-record.js";
import { calibratedMargins, fittedTuningSchema } from "../records/tuning.js";
import { nullIfDamaged } from "../support/errors.js";
import { groupBy, recordOf } from "../support/group-by.js";
import { judgeOn, type PredictedRun, type StudyEntrant } from "./judge-runs.js";
import { finishedBaselines, readEntrants, runFolderOf } from "./saved-study.js";

/** A saved model is measured at these false-positive budgets, and at that of its own run. */
const BUDGETS = [0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5];

/** Writes the record beside a run's saved model, so that the model flags rows exactly as the run did. */
export function writeModelRecord(runFolder: string, record: RunRecord, figures?: Partial<ModelRecord>): Promise<void> {
  const { id: runId, settings, tunings, languages, checksums } = record;
  const ofModel = Object.entries(checksums).filter(([path]) => dirname(path) === runFiles("").model);
  return saveModelRecord(runFiles(runFolder).model, {
    formatVersion: FORMAT_VERSION,
    runId,
    settings,
    ...tunings.valid,
    ...figures,
    languages,
    checksums: Object.fromEntries(ofModel.map(([path, checksum]) => [basename(path), checksum])),
  });
}

function ratesOf({ rows, metrics, intervals, unseen }: Figures & { unseen?: Figures | null }): Budget["test"] {
  const { precision, recall, falsePositiveRate } = metrics;
  return { rows, precision, recall, falsePositiveRate, intervals, unseen: unseen ? ratesOf(unseen) : null };
}

/** Validation sets each budget's threshold. The flags at that threshold are then judged as a detector of their own. */
function measureBudgets({ scoring, tunings }: RunRecord, rows: SavedStudy["rows"], run: PredictedRun): Budget[] {
  const { valid, test } = run.predictions;
  if (valid.kind === "hard") return [];
  const logitsOf = (scores: Float64Array) => calibratedMargins(scores, tunings.valid.calibration);
  const { labels, scores } = answeredRows(rows.valid.label, valid);
  const curve = rocCurve(labels, logitsOf(scores));
  const points = [...new Set([...BUDGETS, scoring.fprBudget].sort((a, b) => a - b))].map((fprBudget) => {
    const point = pointWithin(curve, fprBudget);
    const validation = { benign: classSizes(curve).negatives, flagged: curve.fp[point], paired: rows.valid.paired };
    // The threshold lies midway between two neighbouring scores, or just above all of them if none may be flagged.
    const [above, below = above] = curve.thresholds.subarray(point);
    return { fprBudget, logit: point === 0 ? below + 1e-6 : (above + below) / 2, validation };
  });
  const entrants = points.map(({ fprBudget, logit }): StudyEntrant => {
    const scores = logitsOf(test.scores).map((own) => Number(own >= logit));
    const predictions = { test: { kind: "hard", scores, flags: null } } as const;
    return { name: String(fprBudget), role: "detector", runs: [{ predictions }] };
  });
  return judgeOn("test", { rows, scoring }, entrants).detectors.map((own, at) => ({
    ...points[at],
    test: ratesOf(own),
  }));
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
  // The saved threshold comes from the full validation set, even if the test file is a paired one.
  const judgements = recordOf(sets, (set) =>
    judgeOn(set, { rows, scoring }, entrants, set === "test" ? { tunedOn: "valid" } : {}),
  );
  const [result] = judgements.test.detectors;
  const measured = {
    data: data.name,
    synthetic: data.synthetic,
    note: data.note ?? (await readModelRecord(runFiles(runFolder).model).catch(nullIfDamaged))?.measured?.note,
    ...data.inputs.test,
    ...ratesOf(result),
    verdict: result.verdict,
    pairedVerdict: judgements["test-paired"]?.detectors[0].verdict ?? null,
  };
  await writeModelRecord(runFolder, record, { measured, budgets: measureBudgets(record, rows, { predictions }) });
  return judgements;
}

/**
 * Updates the record of each kept model to match the study's results. Figures are added once the baselines are done.
 */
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
    // A model that answers only yes or no has an empty list of budgets.
    const hasBudget =
      model.budgets?.length === 0 || model.budgets?.some(({ fprBudget }) => fprBudget === record.scoring.fprBudget);
    if (isDeepStrictEqual(tunings[0], tunings[1]) && sameNote && hasBudget) continue;
    if (ready) baselines ??= await readEntrants(saved, finishedBaselines(saved));
    if (baselines) await measureModel(folder, record, sets, { data: study.data, rows, baselines });
    else await writeModelRecord(folder, record);
  }
}
