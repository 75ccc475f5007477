import { existsSync, realpathSync, statSync } from "node:fs";
import { type ReadOptions, readRows } from "../data/read-file.js";
import { writePredictions } from "../data/write-predictions.js";
import { calibratedProbabilities } from "../evaluate/calibrate.js";
import { margins } from "../records/logits.js";
import type { Calibration } from "../records/scores.js";
import { InputError } from "../support/errors.js";
import { loadDetector } from "./load-detector.js";
import { resolveSettings } from "./resolve-settings.js";
import type { GivenSettings } from "./settings.js";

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

export interface PredictOptions extends ReadOptions, Pick<GivenSettings, (typeof PREDICT_SETTINGS)[number]> {
  /** A saved model, or any two-class RoBERTa or BERT checkpoint. */
  model: string;
  /** A file of functions, labelled or not. */
  data: string;
  /** The predictions file to write, if any. */
  out?: string;
  overwrite?: boolean;
}

export interface PredictResult {
  rows: number;
  flagged: number;
  threshold: number;
  /** Null for a checkpoint that another tool trained: its probabilities are raw, and its threshold is 0.5. */
  calibration: Calibration | null;
  /** In the data's row order. */
  probabilities: Float64Array;
}

const UNCALIBRATED: Calibration = { method: "temperature", temperature: 1, bias: 0, atBound: false };

/** Scores a file's functions with a trained detector, under its saved calibration and threshold. */
export async function predict(options: PredictOptions): Promise<PredictResult> {
  const { model, data, out, overwrite, paired, columns, onProgress, ...flags } = options;
  if (out && existsSync(out)) refuseOverwrite(out, data, overwrite);
  const { settings, given } = await resolveSettings(flags);
  const way = {
    reading: single("reading", given.reading),
    text: single("text", given.text),
    prefix: single("prefix", given.prefix),
    maxLength: single("max-length", given.maxLength),
    commitContext: given.commitContext,
  };
  const file = await readRows(data, { paired, columns, onProgress });
  const { record, score } = await loadDetector(model, { ...settings, ...way }, onProgress);
  if (record?.settings.kind === "baseline" && Object.values(way).some(Boolean)) {
    const message = "A baseline reads the whole raw function, so the flags that say how to read it have no effect.";
    onProgress?.({ type: "warning", message });
  }

  const probabilities = calibratedProbabilities(margins(await score(file)), record?.calibration ?? UNCALIBRATED);
  const threshold = record?.threshold ?? 0.5;
  const idx = file.rows.map((row) => row.idx);
  if (out) await writePredictions(out, idx, probabilities, threshold);
  const flagged = probabilities.filter((p) => p >= threshold).length;
  return { rows: idx.length, flagged, threshold, calibration: record?.calibration ?? null, probabilities };
}

function single<Value>(flag: string, values: Value[] = []): Value | undefined {
  if (values.length > 1) throw new InputError(`--${flag} takes one value here.`);
  return values[0];
}

function refuseOverwrite(out: string, data: string, overwrite = false): void {
  if (statSync(out).isDirectory()) throw new InputError(`${out} is a folder. Give --out a file's name.`);
  if (existsSync(data) && realpathSync(out) === realpathSync(data)) {
    throw new InputError(`${out} is the data itself. Choose another --out.`);
  }
  if (!overwrite) throw new InputError(`${out} exists. Choose another --out, or pass --overwrite.`);
}
