import { existsSync } from "node:fs";
import { checkCommitContext } from "../data/commit-context.js";
import { type ContextMode, contextSetting } from "../data/context.js";
import { hasContext, type Input, inputsOf, type SourceRows, unreadContextNote } from "../data/input.js";
import { readDataFile } from "../data/read-file.js";
import type { Reading } from "../data/read-options.js";
import { LANGUAGES } from "../languages/languages.js";
import { TINY } from "../model/prepare-encoder.js";
import type { CostEstimate } from "../records/cost-estimate.js";
import { modelIdentity } from "../records/migrate.js";
import type { ModelRecord } from "../records/model-record.js";
import { runFiles } from "../records/run-record.js";
import type { ScanModel } from "../records/scan.js";
import { studyFiles } from "../records/study-record.js";
import { applyTuning, asWritten, calibratedMargins } from "../records/tuning.js";
import { resolveSettings } from "../settings/resolve-settings.js";
import type { GivenSettings } from "../settings/settings.js";
import { TRAINING_FREE_NAMES } from "../settings/training-free-settings.js";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { ask, askInputs, type Detector, isLoaded, type Predicted, type SavedModel, withDetector } from "./detector.js";
import type { Environment, LoadOptions, SingleUse, TrainingFreeKind } from "./kind.js";
import { checkFlags, isTrainingFree, KINDS, kindOf, planRuns } from "./kinds.js";

/** What every command that asks a model takes. */
export const ASKING_SETTINGS = [
  "context",
  "precision",
  "device",
  "threads",
  "microBatchTokens",
  ...TRAINING_FREE_NAMES,
] as const;
export const PREDICT_SETTINGS = [
  "reading",
  "text",
  "prefix",
  "maxLength",
  "commitContext",
  ...ASKING_SETTINGS,
] as const;

export type ModelOptions = Pick<GivenSettings, (typeof PREDICT_SETTINGS)[number]> & {
  /** The training file that a prompt's examples come from. */
  trainData?: string;
  /** How to read that file. */
  read?: Reading;
  onProgress?: OnProgress;
};

/** The folder of a run stands for the model that it kept. */
function modelFolderOf(model: string): string {
  if ((!kindOf(model).usesEngine || model === TINY) && !existsSync(model)) {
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

export function single<Value>(flag: string, values: Value[] = []): Value | undefined {
  if (values.length > 1) throw new InputError(`--${flag} takes one value here.`);
  return values[0];
}

/** An LLM, an analyser or a program. */
async function loadTrainingFree(
  kind: TrainingFreeKind,
  model: string,
  use: SingleUse & Environment & Pick<ModelOptions, "read">,
): Promise<Detector> {
  const { settings, trainData, read, onProgress } = use;
  const planned = (await kind.planOne?.(model, use)) ?? (await planRuns(model, settings))[0];
  const run = { ...planned, ...contextSetting(settings.context[0]) };
  const { fit, ...detector } = (await kind.prepare([run], use)).detectorOf(run, use);
  if (trainData && !fit) throw new InputError("--train-data is for a prompt with examples, such as --prompt few-shot.");
  const train = trainData ? await readDataFile(trainData, { ...read, onProgress }) : null;
  if (train) await fit?.(train, train);
  const identity = train ? [detector.identity, train.sha256] : detector.identity;
  return { ...detector, identity, languages: detector.languages ?? LANGUAGES.map(({ name }) => name) };
}

/**
 * Whatever `--model` names, or a program's own detector. A saved model answers as it was calibrated, and keeps its
 * engine running until it is closed.
 */
export async function loadModel(
  model: string | Detector,
  { onProgress, trainData, read, ...flags }: ModelOptions = {},
  {
    foreignReading,
    ...use
  }: Pick<LoadOptions & SingleUse & Environment, "foreignReading" | "needsLines" | "isOwnCode"> = {},
): Promise<SavedModel> {
  const { settings, given } = await resolveSettings(flags);
  const context = single("context", given.context);
  if (typeof model !== "string") return checked(isLoaded(model) ? model : asUntrained(model, context), context);
  checkFlags(given, [model]);
  const named = kindOf(model);
  if (isTrainingFree(named)) {
    const detector = await loadTrainingFree(named, model, { ...use, settings, given, trainData, read, onProgress });
    return checked(asUntrained(detector, named.readsContext && context), context);
  }
  const input = {
    reading: single("reading", given.reading),
    text: single("text", given.text),
    prefix: single("prefix", given.prefix),
    maxLength: single("max-length", given.maxLength),
    commitContext: given.commitContext,
  };
  const options = { ...settings, input: { ...input, context }, foreignReading, onProgress };
  const source = modelFolderOf(model);
  for (const kind of Object.values(KINDS)) {
    const saved = await kind.load?.(source, options);
    if (!saved) continue;
    if (!saved.input && Object.values(input).some(Boolean)) {
      const message = `The ${saved.name} model reads the whole raw function, so the flags that say how to read it have no effect.`;
      onProgress?.({ type: "warning", message });
    }
    const { record } = saved;
    const loaded: SavedModel = {
      ...saved,
      context: saved.input?.context ?? "none",
      identity: modelIdentity(saved.identity, record),
      languages: record?.languages,
      predict: async (file) => asCalibrated(await ask(saved, file, saved.input ?? {}), record),
    };
    return checked(loaded, context);
  }
  throw new InputError(`${model} holds no model.`);
}

function checked(model: SavedModel, asked: ContextMode = model.context): SavedModel {
  if (asked === model.context) return model;
  const reads = model.context === "none" ? "the function alone" : `${model.context} context`;
  throw new InputError(`${model.name} reads ${reads}. Leave out --context ${asked}.`);
}

/** A detector that vulnassay did not train. Its methods are bound, since a class's would not survive a spread. */
function asUntrained(detector: Detector, context: ContextMode = "none"): SavedModel {
  const { name, identity, languages, asksOnce } = detector;
  return {
    name,
    identity,
    languages,
    asksOnce,
    record: null,
    input: null,
    context,
    asTrained: true,
    open: detector.open?.bind(detector),
    fit: detector.fit?.bind(detector),
    predict: (file) => ask(detector, file, { context }),
    estimateCost: detector.estimateCost?.bind(detector),
    fingerprints: detector.fingerprints?.bind(detector),
    save: detector.save?.bind(detector),
    close: detector.close?.bind(detector),
  };
}

function asCalibrated(raw: Predicted, record: ModelRecord | null): Predicted {
  if (!record || raw.kind === "hard") return raw;
  const scores = calibratedMargins(raw.scores, record.calibration);
  return { kind: "logit", scores, flags: applyTuning(raw, record).flags, cut: raw.cut, lines: raw.lines };
}

function flagsBy({ kind, flags }: Predicted): ScanModel["flagsBy"] {
  return flags || kind === "hard" ? "own-rule" : kind === "any-scale" ? null : "threshold";
}

/** What a model reads of a file's rows. */
export function inputsFor({ input, context }: SavedModel, file: SourceRows, onProgress?: OnProgress): Input[] {
  if (input?.commitContext) checkCommitContext(file);
  if (context === "none" && hasContext(file)) onProgress?.({ type: "note", message: unreadContextNote(file.path) });
  return inputsOf(file, { commitContext: input?.commitContext, context });
}

/** Opens a model, asks it about a file, and passes on what it says that a reader must know. */
export function askModel(model: SavedModel, file: SourceRows, onProgress?: OnProgress): Promise<Predicted> {
  return askModelInputs(model, inputsFor(model, file, onProgress), onProgress);
}

/** Like `askModel`, for inputs that `inputsFor` made. */
export async function askModelInputs(
  model: SavedModel,
  inputs: readonly Input[],
  onProgress?: OnProgress,
): Promise<Predicted> {
  const predicted = await withDetector(model, () => askInputs(model, inputs));
  for (const note of predicted.notes ?? []) onProgress?.({ type: "warning", message: `${model.name}: ${note}` });
  return predicted;
}

/**
 * A model's predictions for a file, as probabilities if it has any. `ranking` holds the raw scores, which still differ
 * where probabilities round to 1.
 */
export async function scoreFile(model: SavedModel, file: SourceRows, onProgress?: OnProgress) {
  const predicted = await askModel(model, file, onProgress);
  const cut = predicted.cut?.filter(Boolean).length ?? 0;
  return { ...asWritten(predicted), ranking: predicted.scores, cut, flagsBy: flagsBy(predicted) };
}

/** `rows` are the inputs that the model would be asked about, where those are not simply the file's. */
export function estimateCost(
  model: SavedModel,
  file: SourceRows,
  rows = inputsFor(model, file),
): Promise<CostEstimate> {
  if (model.estimateCost) return model.estimateCost({ rows });
  throw new InputError(`--dry-run counts the requests to an LLM, and ${model.name} sends none.`);
}
