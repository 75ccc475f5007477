import type { PredictionOptions, Predictions } from "../data/predictions/options.js";
import type { PredictionsFile } from "../data/read-predictions.js";
import { readPredictions } from "../data/read-predictions.js";
import type { DataFile } from "../data/row.js";
import { isSarifName, readSarif } from "./analysers/sarif.js";
import { blinded } from "./custom.js";
import type { Detector, Predicted, Prediction } from "./detector.js";
import { isDetector } from "./detector.js";

/** One run of a detector: a predictions file, a prediction for each row, or a detector to ask. */
export type RunSource = string | ArrayLike<Prediction> | Predictions | Detector;

/** The runs of one detector, given as one or as a list. */
export function runSources(given: RunSource | readonly RunSource[]): RunSource[] {
  const isList =
    Array.isArray(given) && given.every((run) => typeof run === "string" || (run && typeof run === "object"));
  return isList ? given : [given as RunSource];
}

/** Predictions that were made earlier answer for the one data file that they are of. */
export function detectorOf(name: string, source: RunSource, format: PredictionOptions = {}): Detector {
  if (isDetector(source)) return blinded(source);
  if (typeof source !== "string") {
    const scores = format.scores === "confidence" ? undefined : format.scores;
    return { name, scores, predict: () => source };
  }
  if (isSarifName(source)) return { name: source, predict: (file) => readSarif(source, file) };
  return {
    name: source,
    predict: async (file) => withOrigin(source, await readPredictions(source, file as DataFile, format)),
  };
}

export function withOrigin(
  file: string,
  { matchedBy, columns, invalid, notes, ...predictions }: PredictionsFile,
): Predicted {
  return { ...predictions, origin: { file, kind: predictions.kind, matchedBy, columns, invalid, notes } };
}
