import { fitPlatt, fitTemperature, isConstant, sigmoid } from "../metrics/calibration.js";
import { bestThreshold } from "../metrics/confusion.js";
import type { Calibration, ScoringOptions } from "../records/scores.js";
import { InputError } from "../support/errors.js";

export function calibratedProbabilities(margins: Float64Array, { temperature, bias }: Calibration): Float64Array {
  return margins.map((margin) => sigmoid(margin / temperature + bias));
}

/** Fits the calibration, then τ* on the calibrated probabilities, to a validation set. */
export function calibrate(
  labels: ArrayLike<number>,
  margins: Float64Array,
  { calibration: method, thresholdRule }: ScoringOptions,
): { calibration: Calibration; threshold: number } {
  if (isConstant(labels)) {
    throw new InputError("The validation rows all have one label, so they cannot set a threshold. Give both classes.");
  }
  const calibration = { method, ...(method === "platt" ? fitPlatt : fitTemperature)(labels, margins) };
  return {
    calibration,
    threshold: bestThreshold(labels, calibratedProbabilities(margins, calibration), thresholdRule),
  };
}
