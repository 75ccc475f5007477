import { existsSync } from "node:fs";
import { join } from "node:path";
import type { DataFile, Row } from "../data/row.js";
import { isBaseline, loadBaseline } from "../detectors/linear/baselines.js";
import { maxInputLength } from "../model/architectures/architectures.js";
import { type PreparedEncoder, prepareEncoder, TINY } from "../model/prepare-encoder.js";
import type { Logits } from "../records/logits.js";
import { type ModelRecord, readModelRecord } from "../records/model-record.js";
import { runFiles } from "../records/run-record.js";
import type { Precision } from "../records/run-settings.js";
import { studyFiles } from "../records/study-record.js";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { Reader, type Way } from "./readers.js";
import { toFlags } from "./resolve-settings.js";
import type { Settings } from "./settings.js";
import { type Lane, Workers } from "./workers.js";

/** A trained encoder or baseline. */
export interface Detector {
  /** Null for a checkpoint that another tool trained. */
  record: ModelRecord | null;
  score(file: DataFile<Row>): Promise<Logits>;
}

/** The way of reading defaults to how the model was trained. */
export type ScoringSettings = Pick<Settings, "device" | "threads" | "microBatchTokens" | "precision"> & Partial<Way>;

/** How a checkpoint that another tool trained is read. */
const PLAIN: Way = { reading: "head", text: "raw", prefix: "none", maxLength: 512, commitContext: false };

/** Opens a saved model, the folder of the run that saved it, or any two-class checkpoint. */
export async function loadDetector(
  model: string,
  settings: ScoringSettings,
  onProgress?: OnProgress,
): Promise<Detector> {
  if ((isBaseline(model) || model === TINY) && !existsSync(model)) {
    throw new InputError(
      `${model} must be trained first: run "vulnassay train --model ${model}", and give its folder.`,
    );
  }
  if (existsSync(studyFiles(model).record)) {
    throw new InputError(
      `${model} is a study's folder, not a model. "vulnassay status" lists the models that a study kept with ` +
        '--keep-models, and "vulnassay train" makes one.',
    );
  }
  const isRunFolder = existsSync(runFiles(model).record);
  const source = isRunFolder ? join(model, "model") : model;
  if (isRunFolder && !existsSync(source)) throw new InputError(`The run in ${model} kept no model. "train" keeps one.`);
  const baseline = existsSync(source) ? await loadBaseline(source) : null;
  if (baseline) return { record: await readModelRecord(source), score: async ({ rows }) => baseline.score(rows) };

  const encoder = await prepareEncoder(source, onProgress);
  if (!encoder.trained) {
    throw new InputError(
      `${encoder.name} has no trained two-class head, so its scores would be random. Train it first.`,
    );
  }
  const record = encoder.folder ? await readModelRecord(encoder.folder) : null;
  const trained = record?.settings.kind === "encoder" ? record.settings : null;
  const asTrained: Way = trained ?? { ...PLAIN, maxLength: Math.min(PLAIN.maxLength, maxInputLength(encoder.config)) };
  const way: Way = {
    reading: settings.reading ?? asTrained.reading,
    text: settings.text ?? asTrained.text,
    prefix: settings.prefix ?? asTrained.prefix,
    maxLength: settings.maxLength ?? asTrained.maxLength,
    commitContext: settings.commitContext ?? asTrained.commitContext,
  };
  if (trained) warnOfDeparture(model, trained, way, onProgress);
  const reader = new Reader(encoder, [way], onProgress);

  const score = async (file: DataFile<Row>) => {
    const inputs = await reader.inputs(file, way);
    const workers = new Workers(settings, onProgress);
    try {
      const lane = await workers.lane(0);
      const precision = settings.precision === "auto" ? scoringPrecision(lane, trained?.precision) : settings.precision;
      const { config, weights } = encoder;
      await lane.worker.run("open", { config, weights, precision, seed: 0 });
      const logits = await lane.worker.run("score", { inputs, batchTokens: lane.batchTokens }, onProgress);
      return vulnerableComesFirst(encoder) ? logits.map((_, index) => logits[index ^ 1]) : logits;
    } finally {
      await workers.close();
    }
  };
  return { record, score };
}

function warnOfDeparture(model: string, trained: Way, way: Way, onProgress?: OnProgress): void {
  const flags = (Object.keys(way) as (keyof Way)[])
    .filter((name) => way[name] !== trained[name])
    .map((name) => toFlags({ [name]: trained[name] }).join(" "));
  if (flags.length === 0) return;
  const message =
    `${model} was trained with ${flags.join(" and ")}. Its saved calibration and threshold were fitted ` +
    "that way, and may not hold for these inputs.";
  onProgress?.({ type: "warning", message });
}

/** The precision of the model's training where the device is fast at it, so that its run's scores come again. */
function scoringPrecision({ device }: Lane, trainedIn: Precision = "fp32"): Precision {
  return trainedIn === device.precision || (trainedIn === "fp16" && device.name.startsWith("cuda"))
    ? trainedIn
    : "fp32";
}

/** Class 1 is the vulnerable one, unless the checkpoint's own labels say that class 0 is. */
function vulnerableComesFirst({ config }: PreparedEncoder): boolean {
  const labels = config.json.id2label as Record<string, unknown> | undefined;
  return /^(vul|insecure|unsafe|defect|bug)/i.test(String(labels?.[0]));
}
