import { existsSync } from "node:fs";
import type { DataFile, Row } from "../data/row.js";
import { TINY } from "../model/prepare-encoder.js";
import type { ModelRecord } from "../records/model-record.js";
import { runFiles } from "../records/run-record.js";
import { withoutIdleLora } from "../records/run-settings.js";
import { studyFiles } from "../records/study-record.js";
import { applyTuning, calibratedMargins, untuned } from "../records/tuning.js";
import { resolveSettings } from "../settings/resolve-settings.js";
import type { GivenSettings } from "../settings/settings.js";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { blinded } from "./custom.js";
import type { Detector, Predicted, SavedModel } from "./detector.js";
import { ask, withDetector } from "./detector.js";
import { KINDS } from "./kinds.js";
import { isBaseline } from "./linear/baselines.js";
import type { InputSettings } from "./network/input-builder.js";

export const PREDICT_SETTINGS = [
  "reading",
  "text",
  "prefix",
  "maxLength",
  "commitContext",
  "precision",
  "device",
  "threads",
  "microBatchTokens",
] as const;

export type ModelOptions = Pick<GivenSettings, (typeof PREDICT_SETTINGS)[number]> & { onProgress?: OnProgress };

/** The folder of a run stands for the model that it kept. */
function modelFolderOf(model: string): string {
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
  const files = runFiles(model);
  if (!existsSync(files.record)) return model;
  if (!existsSync(files.model))
    throw new InputError(`The run in ${model} kept no model, or ${files.model} was moved. "train" keeps one.`);
  return files.model;
}

function single<Value>(flag: string, values: Value[] = []): Value | undefined {
  if (values.length > 1) throw new InputError(`--${flag} takes one value here.`);
  return values[0];
}

/**
 * A saved model, any two-class checkpoint or a program's own detector. It answers as it was calibrated, and keeps its
 * engine running until it is closed. `foreignReading` is for a checkpoint that another tool trained.
 */
export async function loadModel(
  model: string | Detector,
  { onProgress, ...flags }: ModelOptions = {},
  foreignReading?: InputSettings["reading"],
): Promise<SavedModel> {
  const { settings, given } = await resolveSettings(flags);
  if (typeof model !== "string") {
    return isLoaded(model) ? model : { ...blinded(model), record: null, input: null, asTrained: true };
  }
  const input = {
    reading: single("reading", given.reading),
    text: single("text", given.text),
    prefix: single("prefix", given.prefix),
    maxLength: single("max-length", given.maxLength),
    commitContext: given.commitContext,
  };
  const options = { ...settings, input, foreignReading, onProgress };
  const source = modelFolderOf(model);
  for (const kind of Object.values(KINDS)) {
    const saved = await kind.load?.(source, options);
    if (!saved) continue;
    const { record } = saved;
    const identity = [saved.identity, record && { ...record, settings: withoutIdleLora(record.settings) }];
    return { ...saved, identity, predict: async (file) => asCalibrated(await ask(saved, file), record) };
  }
  throw new InputError(`${model} holds no model.`);
}

function isLoaded(model: Detector): model is SavedModel {
  return "asTrained" in model;
}

function asCalibrated(raw: Predicted, record: ModelRecord | null): Predicted {
  if (!record) return raw;
  const scores = calibratedMargins(raw.scores, record.calibration);
  return { kind: "logit", scores, flags: applyTuning(raw, record).flags, cut: raw.cut, lines: raw.lines };
}

/** A model's probability and flag for each row, with the scores that rank them. */
export async function scoreFile(model: Detector, file: DataFile<Row>) {
  const predicted = await withDetector(model, () => ask(model, file));
  const { kind, scores, cut = 0 } = predicted;
  if (kind === "any-scale" || scores.some(Number.isNaN)) {
    throw new InputError(`${model.name} must give a probability, a logit or a flag for every function here.`);
  }
  const { flags, probabilities } = applyTuning(predicted, untuned(predicted));
  return { scores, flags, probabilities: probabilities ?? scores, cut };
}
