import type { DataFile } from "../data/row.js";
import type { StudyPlan } from "../records/study-plan.js";
import type { LabelledInputs } from "../train/fine-tune.js";
import { inputLength } from "../train/inputs.js";
import type { Pace } from "../train/measure-pace.js";
import { classCounts, resample, treatmentOf } from "../train/strategies.js";
import type { Cell } from "./grid.js";
import { describePlan, designStudy, distinctCells, type StudyOptions } from "./plan.js";
import { prepareReaders, type Reader } from "./readers.js";
import type { StudyData } from "./study-data.js";
import { automaticPrecision, studyWorkers } from "./workers.js";

/** The plan, with the time of its runs on this machine from a few measured steps of each shape. */
export async function estimateStudy(options: StudyOptions = {}): Promise<StudyPlan> {
  const { onProgress } = options;
  const design = await designStudy(options);
  const { settings, data } = design;
  const cells = distinctCells(design);
  const readers = await prepareReaders(cells, data.train, onProgress);
  const workers = studyWorkers(settings, onProgress);
  try {
    const lanes = await workers.all();
    const precision =
      settings.precision === "auto" ? automaticPrecision(lanes, readers, settings.preset) : settings.precision;
    // The seconds that each lane would need for all the runs. Lanes are measured together, as they will run.
    const alone = lanes.map(() => 0);
    const paces = new Map<string, Pace[]>();
    for (const [model, reader] of readers) {
      for (const cell of cells.filter((candidate) => candidate.model === model)) {
        const shape = `${model} at length ${cell.maxLength}, batch size ${cell.batchSize}`;
        if (!paces.has(shape)) {
          onProgress?.({ type: "note", message: `Timing ${shape}.` });
          const train = await reader.inputs(data.train, cell.maxLength);
          const source = { config: reader.encoder.config, weights: reader.encoder.weights };
          const measuring = lanes.map(({ worker, batchTokens: microBatchTokens }) =>
            worker.run("measurePace", {
              source,
              precision,
              probe: { train, batchSize: cell.batchSize, microBatchTokens },
            }),
          );
          paces.set(shape, await Promise.all(measuring));
        }
        const work = await workOf(cell, reader, data);
        for (const [lane, pace] of (paces.get(shape) ?? []).entries()) alone[lane] += secondsFor(work, pace);
      }
    }
    const busy = alone.slice(0, Math.max(1, cells.length));
    const seconds = 1 / busy.reduce((rate, total) => rate + 1 / total, 0);
    const device = [...new Set(lanes.map((lane) => lane.device.name))].join(", ");
    return { ...describePlan(design), estimate: { seconds, device, precision, jobs: lanes.length } };
  } finally {
    await workers.close();
  }
}

interface Work {
  steps: number;
  trainedTokens: number;
  scoredTokens: number;
}

async function workOf(cell: Cell, reader: Reader, data: StudyData): Promise<Work> {
  const tokensOf = (inputs: LabelledInputs, rows: Iterable<number>) =>
    [...rows].reduce((total, row) => total + inputLength(inputs, row), 0);
  const tokensOfFile = async (file: DataFile) =>
    tokensOf(await reader.labelledInputs(file, cell.maxLength), file.rows.keys());
  const train = await reader.labelledInputs(data.train, cell.maxLength);
  const rows = resample(train.labels, treatmentOf(cell.strategy, classCounts(train.labels)), cell.seed);
  let scoredTokens = cell.keepEpoch === "best-f1" ? cell.epochs * (await tokensOfFile(data.sets.valid)) : 0;
  for (const file of Object.values(data.sets)) scoredTokens += await tokensOfFile(file);
  const steps = cell.epochs * Math.ceil(rows.length / cell.batchSize);
  return { steps, trainedTokens: cell.epochs * tokensOf(train, rows), scoredTokens };
}

function secondsFor({ steps, trainedTokens, scoredTokens }: Work, pace: Pace): number {
  return pace.perRun + steps * pace.perStep + trainedTokens * pace.perTrainedToken + scoredTokens * pace.perScoredToken;
}
