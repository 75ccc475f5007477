import { type FineTuning, fineTunings } from "../detectors/network/grid.js";
import { sum } from "../metrics/statistics.js";
import { tokensIn } from "../model/packed-batch.js";
import { contextMark, remediesIn } from "../records/run-settings.js";
import type { StudyPlan } from "../records/study-record.js";
import { groupBy } from "../support/group-by.js";
import { distinctSegments, type LabelledInputs, trainingWindows } from "../train/inputs.js";
import type { Pace } from "../train/measure-pace.js";
import { classCounts, resample, resolveStrategy } from "../train/strategies.js";
import { designStudy, distinctCells, planWithCosts, prepareDesign, type StudyOptions } from "./plan.js";
import { choosePrecision, studyWorkers } from "./prepare-study.js";

/** The plan, with the time of its runs on this machine from a few measured steps of each shape. */
export async function estimateStudy(options: StudyOptions = {}): Promise<StudyPlan> {
  const { onProgress } = options;
  const design = await designStudy(options);
  const { settings, data } = design;
  const cells = fineTunings(distinctCells(design));
  const models = await prepareDesign(design, onProgress);
  const workers = studyWorkers(design, onProgress);
  try {
    const ready = await workers.all();
    const precision = await choosePrecision(workers, models, settings);
    // The seconds that each worker would need to do all the runs alone. The workers are timed together, as they will
    // run.
    const alone = ready.map(() => 0);
    for (const [model, { inputs: builder }] of models) {
      if (!builder) continue;
      const own = cells.filter((cell) => cell.model === model);
      for (const [shape, alike] of groupBy(own, shapeOf)) {
        onProgress?.({ type: "note", message: `Timing ${model} at ${shape}.` });
        const [{ batchSize, trainWindows, lora }] = alike;
        const train = await builder.labelledInputs(data.train, alike[0]);
        const { config, weights } = builder.encoderFor(alike[0]);
        const paces = await Promise.all(
          ready.map(async ({ worker, batchTokens }) => {
            await worker.run("open", { config, weights, precision, seed: 0, lora });
            return worker.run("measurePace", { train, batchSize, trainWindows, microBatchTokens: batchTokens(config) });
          }),
        );
        const ofSet: Record<string, number> = {};
        for (const [set, file] of Object.entries(data.sets)) {
          ofSet[set] = tokensIn(distinctSegments(await builder.inputs(file, alike[0])).segments);
        }
        for (const cell of alike) {
          const secondsAt = timeOf(cell, train, ofSet);
          for (const [place, pace] of paces.entries()) alone[place] += secondsAt(pace);
        }
      }
    }
    const busy = alone.slice(0, Math.max(1, cells.length));
    const seconds = 1 / busy.reduce((rate, total) => rate + 1 / total, 0);
    const device = [...new Set(ready.map(({ device }) => device.name))].join(", ");
    return { ...(await planWithCosts(design)), estimate: { seconds, device, precision, jobs: ready.length } };
  } finally {
    await workers.close();
  }
}

/** Cells of one model and shape read the same inputs, in batches of the same size, and train the same weights. */
function shapeOf(cell: FineTuning): string {
  const sampled = cell.reading === "windows" ? [`up to ${cell.trainWindows} a row`] : [];
  const how = remediesIn({ ...cell, objective: cell.objective === "lines" ? "lines" : undefined });
  const rank = cell.lora > 0 ? [`LoRA rank ${cell.lora}`] : [];
  return [
    `length ${cell.maxLength}`,
    `batch size ${cell.batchSize}`,
    ...rank,
    ...how,
    ...contextMark(cell),
    ...sampled,
  ].join(", ");
}

/** Gives the seconds of one run at a pace. `ofSet` holds the tokens of each scored set. */
function timeOf(cell: FineTuning, train: LabelledInputs, ofSet: Record<string, number>): (pace: Pace) => number {
  const rows = resample(train.labels, resolveStrategy(cell.strategy, classCounts(train.labels)), cell.seed);
  const tokensOf = (row: number) => tokensIn(trainingWindows(train, row, cell.trainWindows, 0.5));
  const validations = cell.keepEpoch === "best-f1" ? cell.epochs : 0;
  const steps = cell.epochs * Math.ceil(rows.length / cell.batchSize);
  const trained = cell.epochs * rows.reduce((total, row) => total + tokensOf(row), 0);
  const scored = sum(Object.values(ofSet)) + validations * ofSet.valid;
  return (pace) => pace.perRun + steps * pace.perStep + trained * pace.perTrainedToken + scored * pace.perScoredToken;
}
