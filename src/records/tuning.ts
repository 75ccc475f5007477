import { z } from "zod";
import type { Predictions } from "../data/predictions/options.js";
import type { Written } from "../data/write-predictions.js";
import { logOdds, sigmoid } from "../metrics/calibration.js";
import { flagsAt } from "../metrics/confusion.js";
import type { Outputs } from "../metrics/measure.js";
import { InputError } from "../support/errors.js";

/** p = sigmoid(margin / temperature + bias). Only Platt scaling has a bias. */
const calibrationSchema = z.object({
  method: z.enum(["temperature", "platt"]),
  temperature: z.number().positive(),
  bias: z.number(),
  /** The fit ended on a bound of the temperature. */
  atBound: z.boolean(),
});
export type Calibration = z.infer<typeof calibrationSchema>;

/** All that a validation set decides. */
export const fittedTuningSchema = z.object({
  calibration: calibrationSchema,
  /** τ* on the calibrated probabilities. */
  threshold: z.number(),
  /**
   * The raw score at τ*, if τ* was chosen among the scores. It decides the flags, since probabilities round to 0 and 1.
   */
  cutoff: z.number().nullable(),
});
export type FittedTuning = z.infer<typeof fittedTuningSchema>;

/** How a detector's scores become probabilities and flags. With no threshold, the flags are the detector's own. */
export interface Tuning {
  calibration: Calibration | null;
  threshold: number | null;
  cutoff: number | null;
}

export const AT_ONE_HALF: Tuning = { calibration: null, threshold: 0.5, cutoff: null };

/** The detector's own flags where it gives some, and else those at 0.5. */
export function untuned({ kind, flags }: Predictions): Tuning {
  return flags || kind === "hard" ? { ...AT_ONE_HALF, threshold: null } : AT_ONE_HALF;
}

/** What a calibration scales: the log-odds, or scores of any other scale as they are. */
export function marginsOf({ kind, scores }: Predictions): Float64Array {
  if (kind === "percent") return scores.map((percent) => logOdds(percent / 100));
  return kind === "probability" ? scores.map(logOdds) : scores;
}

export function calibratedMargins(margins: Float64Array, { temperature, bias }: Calibration): Float64Array {
  return margins.map((margin) => margin / temperature + bias);
}

function probabilitiesOf(predictions: Predictions, calibration: Calibration | null): Float64Array | null {
  const { kind, scores } = predictions;
  if (calibration) return calibratedMargins(marginsOf(predictions), calibration).map(sigmoid);
  if (kind === "any-scale") return null;
  if (kind === "percent") return scores.map((percent) => percent / 100);
  return kind === "logit" ? scores.map(sigmoid) : scores;
}

export function applyTuning(
  predictions: Predictions,
  { calibration, threshold, cutoff }: Tuning,
): Outputs & { flags: Uint8Array } {
  const { kind, scores, flags } = predictions;
  if (kind === "hard") return { flags: flagsAt(scores, 1), scores: null, probabilities: null };
  const probabilities = probabilitiesOf(predictions, calibration);
  if (cutoff !== null) return { scores, probabilities, flags: flagsAt(scores, cutoff) };
  if (threshold === null && flags) return { scores, probabilities, flags };
  if (threshold !== null && probabilities) return { scores, probabilities, flags: flagsAt(probabilities, threshold) };
  throw new InputError(
    "Scores on any scale need a threshold: add --threshold on that scale, or validation predictions.",
  );
}

/** A detector's own predictions, in the form that a file holds. */
export function asWritten(predictions: Predictions): Written {
  const { kind, scores } = predictions;
  if (kind === "any-scale") return { ...predictions, kind };
  const { flags, probabilities } = applyTuning(predictions, untuned(predictions));
  return { ...predictions, kind: probabilities ? "probability" : "hard", scores: probabilities ?? scores, flags };
}
