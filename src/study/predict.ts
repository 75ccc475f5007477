import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import type { Predictions } from "../data/predictions/options.js";
import { readRows } from "../data/read-file.js";
import { type ReadOptions, splitReading } from "../data/read-options.js";
import { isJsonLinesName, looksLikePredictions, writePredictionsFile } from "../data/write-predictions.js";
import { type SampleOptions, takeSample } from "../datasets/take-sample.js";
import type { Detector } from "../detectors/detector.js";
import { estimateCost, loadModel, type ModelOptions, scoreFile } from "../detectors/load-model.js";
import type { CostEstimate } from "../records/cost-estimate.js";
import type { Calibration } from "../records/tuning.js";
import { resolveSettings } from "../settings/resolve-settings.js";
import { InputError, RunError } from "../support/errors.js";

export interface PredictOptions extends Omit<ReadOptions, "metadata">, Omit<ModelOptions, "read">, SampleOptions {
  /** A saved model, a two-class checkpoint, an LLM, an analyser, a program, or a detector of the caller's own. */
  model: string | Detector;
  /** A file of functions, labelled or not. */
  data: string;
  /** The predictions file to write, if any. */
  out?: string;
  overwrite?: boolean;
  /** Insist on each function's most suspect lines. An LLM is then asked for them, unless `prompt` is given. */
  lines?: boolean;
}

export interface PredictResult {
  rows: number;
  flagged: number;
  unanswered: number;
  /** Null where the flags are the detector's own, or it has none. */
  threshold: number | null;
  /** Null unless vulnassay trained the model: its probabilities are then raw. */
  calibration: Calibration | null;
  /** In the data's row order, and NaN where a row is unanswered. Flags or scores, for a detector that has only those. */
  probabilities: Float64Array;
  /** With their kind, their flags, and any lines, words or findings. */
  predictions: Predictions;
}

async function functionsOf({ data, sample, sampleSeed, ...read }: PredictOptions) {
  const { settings } = await resolveSettings({ sample, sampleSeed });
  return takeSample(await readRows(data, read), settings);
}

async function prepare(options: PredictOptions) {
  const [read, { model, data, out, overwrite, lines, paired, sample, sampleSeed, onProgress, ...flags }] =
    splitReading(options);
  if (lines && out && !isJsonLinesName(out))
    throw new InputError("Lines need a file of JSON lines: end --out in .jsonl.");
  const file = await functionsOf(options);
  const detector = await loadModel(model, { ...flags, read, onProgress }, { needsLines: lines });
  return { file, detector };
}

/** What `predict` would ask of an LLM. It sends nothing. */
export async function quotePredict(options: PredictOptions): Promise<CostEstimate> {
  const { file, detector } = await prepare(options);
  return estimateCost(detector, file);
}

/** Scores a file's functions. A trained model answers under its saved calibration and threshold. */
export async function predict(options: PredictOptions): Promise<PredictResult> {
  const { out, onProgress } = options;
  if (out) await refuseOverwrite(out, options);
  const { file, detector } = await prepare(options);
  const { ranking, cut, flagsBy, ...predictions } = await scoreFile(detector, file, onProgress);
  if (options.lines && !predictions.lines) {
    throw new InputError(
      `${detector.name} names no lines. Those that do are a trained "lines" model, a network trained with --objective lines, ` +
        "an analyser, and an LLM whose prompt has {numbered_code}.",
    );
  }
  const ids = file.rows.map((row) => row.idx);
  if (out) await writePredictionsFile(out, ids, predictions);
  const { scores, flags } = predictions;
  if (scores.every(Number.isNaN)) {
    throw new RunError(
      `${detector.name} answered none of the rows.${out && isJsonLinesName(out) ? ` What it said is in ${out}.` : ""}`,
    );
  }
  const { threshold = flagsBy === "threshold" ? 0.5 : null, calibration = null } = detector.record ?? {};
  return {
    rows: scores.length,
    flagged: scores.filter((score, row) => flags?.[row] && !Number.isNaN(score)).length,
    unanswered: scores.filter(Number.isNaN).length,
    threshold,
    calibration,
    probabilities: scores,
    predictions,
  };
}

async function refuseOverwrite(out: string, options: PredictOptions): Promise<void> {
  const { data, overwrite } = options;
  if (!existsSync(out)) return;
  if (statSync(out).isDirectory()) throw new InputError(`${out} is a folder. Give --out a file's name.`);
  if (existsSync(data) && realpathSync(out) === realpathSync(data)) {
    throw new InputError(`${out} is the data itself. Choose another --out.`);
  }
  // Writing replaces the name itself, which must not happen to a device or a link.
  if (!lstatSync(out).isFile()) throw new InputError(`${out} is not a plain file. Give --out a file's name.`);
  if (!(await looksLikePredictions(out, async () => (await functionsOf(options)).rows))) {
    throw new InputError(`${out} exists and does not hold predictions, so it is left alone. Choose another --out.`);
  }
  if (!overwrite) throw new InputError(`${out} exists. Choose another --out, or pass --overwrite.`);
}
