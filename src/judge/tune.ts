import { z } from "zod";
import type { PredictionOptions, Predictions } from "../data/predictions/options.js";
import { INVALID_RULES } from "../data/predictions/options.js";
import type { Outputs } from "../metrics/bootstrap.js";
import { fitPlatt, fitTemperature, isConstant } from "../metrics/calibration.js";
import { bestAmongScores, bestOnGrid, flagsAt } from "../metrics/confusion.js";
import { pointWithin, rocCurve } from "../metrics/ranking.js";
import type { RunResult } from "../records/judgement.js";
import type { ScoredRows } from "../records/scored-rows.js";
import type { ScoringOptions } from "../records/scores.js";
import { cutoffSchema, scoringOptionsSchema } from "../records/scores.js";
import type { Calibration, FittedTuning, Tuning } from "../records/tuning.js";
import { AT_ONE_HALF, applyTuning, marginsOf, untuned } from "../records/tuning.js";
import { InputError } from "../support/errors.js";

/** Each key is also a flag of `evaluate`. */
export const judgeOptionsSchema = z.object({
  threshold: z
    .number()
    .optional()
    .describe("flag a row at this probability or above; for percentages and scores on any scale, at this score"),
  ...scoringOptionsSchema.shape,
  cutoff: cutoffSchema,
  resamples: z.int().min(100).max(1_000_000).default(2000).describe("how many bootstrap resamples to draw"),
  seed: z.int().default(1).describe("the seed of the resampling"),
});
export type JudgeOptions = z.output<typeof judgeOptionsSchema> & Pick<PredictionOptions, "invalid">;

type TuneOptions = Omit<ScoringOptions, "invalid">;

/** One run of a detector, such as one seed. */
export interface Run {
  test: Predictions;
  /** Its predictions for the validation rows. */
  valid?: Predictions;
  /** What `tune` gave for those, where that is on record. */
  tuning?: FittedTuning;
}

/** A run whose scores have become flags. */
export interface TunedRun extends Outputs {
  tuning: Tuning & Pick<RunResult, "thresholdSource">;
  /** Before calibration and at 0.5, where there was a calibration. */
  raw: Outputs | null;
  /** The answered validation rows, where it has scores for them, and its flags at their false-positive budget. */
  valid: { labels: number[]; scores: Float64Array } | null;
  budgetFlags: Uint8Array | null;
  unanswered: number[];
}

/** The threshold with the best validation metric, under a calibration or without one. */
export function chooseThreshold(
  labels: ArrayLike<number>,
  valid: Predictions,
  calibration: Calibration | null,
  { thresholds, thresholdRule }: TuneOptions,
): Omit<FittedTuning, "calibration"> {
  const probabilities = applyTuning(valid, { ...AT_ONE_HALF, calibration }).probabilities ?? valid.scores;
  if (thresholds === "grid" && !valid.findings)
    return { threshold: bestOnGrid(labels, probabilities, thresholdRule).threshold, cutoff: null };
  const cutoff = bestAmongScores(labels, valid.scores, thresholdRule).threshold;
  // An analyser never flags a function in which it found nothing, which scores 0.
  return {
    threshold: probabilities[valid.scores.indexOf(cutoff)],
    cutoff: valid.findings ? Math.max(cutoff, Number.MIN_VALUE) : cutoff,
  };
}

/** Fits the calibration and the threshold to a validation set. */
export function tune(labels: ArrayLike<number>, valid: Predictions, options: TuneOptions): FittedTuning {
  if (isConstant(labels)) {
    throw new InputError("The validation rows all have one label, so they cannot set a threshold. Give both classes.");
  }
  // A temperature takes a score of 0 for even odds, which holds only of log-odds.
  const method = valid.kind === "any-scale" ? "platt" : options.calibration;
  const calibration = { method, ...(method === "platt" ? fitPlatt : fitTemperature)(labels, marginsOf(valid)) };
  return { calibration, ...chooseThreshold(labels, valid, calibration, options) };
}

function atOption(threshold: number, { kind }: Predictions): Omit<Tuning, "calibration"> {
  if (kind === "percent" && threshold > 0 && threshold < 1) {
    throw new InputError(
      `--threshold ${threshold} could be a probability, but the scores are percentages. For ${100 * threshold}%, give ` +
        `--threshold ${100 * threshold}; for ${threshold}%, add --scores any-scale.`,
    );
  }
  if (kind === "percent" || kind === "any-scale") return { threshold, cutoff: threshold };
  if (threshold >= 0 && threshold <= 1) return { threshold, cutoff: null };
  throw new InputError("--threshold: expected a probability, from 0 to 1. For a score, add --scores any-scale.");
}

/** The first that there is of the option, validation, the detector's own flags and 0.5. */
function tuningOf(test: Predictions, fitted: FittedTuning | null, { threshold }: JudgeOptions): TunedRun["tuning"] {
  const calibration = fitted?.calibration ?? null;
  if (threshold !== undefined && test.kind !== "hard") {
    return { calibration, ...atOption(threshold, test), thresholdSource: "option" };
  }
  if (fitted) return { calibration, threshold: fitted.threshold, cutoff: fitted.cutoff, thresholdSource: "validation" };
  const tuning = untuned(test);
  return { ...tuning, thresholdSource: tuning.threshold === null ? "file" : "default" };
}

/** The flags at the lowest threshold that keeps validation within the false-positive budget. */
export function flagsWithinBudget(valid: NonNullable<TunedRun["valid"]>, scores: Float64Array, budget: number) {
  const curve = rocCurve(valid.labels, valid.scores);
  return flagsAt(scores, curve.thresholds[pointWithin(curve, budget)]);
}

export function answeredRows(labels: readonly number[], { scores }: Predictions): NonNullable<TunedRun["valid"]> {
  const isAnswered = (_: number, row: number) => !Number.isNaN(scores[row]);
  return { labels: labels.filter(isAnswered), scores: scores.filter(isAnswered) };
}

const unansweredIn = ({ scores }: Predictions) => [...scores.keys()].filter((row) => Number.isNaN(scores[row]));

/** A run's outputs, where each unanswered row has the surest answer of the class that `invalid` names. */
export function outputsUnder(
  predictions: Predictions,
  tuning: Tuning,
  labels: readonly number[],
  invalid: JudgeOptions["invalid"],
): Outputs {
  const { flags, scores, probabilities } = applyTuning(predictions, tuning);
  const unanswered = unansweredIn(predictions);
  if (unanswered.length === 0) return { flags, scores, probabilities };
  const filled = {
    flags: flags.slice(),
    scores: scores?.slice() ?? null,
    probabilities: probabilities?.slice() ?? null,
  };
  for (const row of unanswered) {
    const flag = invalid === "wrong" ? 1 - labels[row] : Number(invalid === "vulnerable");
    filled.flags[row] = flag;
    if (filled.scores) filled.scores[row] = flag ? Number.MAX_VALUE : -Number.MAX_VALUE;
    if (filled.probabilities) filled.probabilities[row] = flag;
  }
  return filled;
}

/** Turns a run's scores into flags. Test labels reach only the stand-ins of `--invalid wrong`. */
export function tuneRun(run: Run, test: ScoredRows, validRows: ScoredRows | null, options: JudgeOptions): TunedRun {
  const { kind } = run.test;
  const valid = run.valid && validRows && kind !== "hard" ? answeredRows(validRows.label, run.valid) : null;
  const fitted =
    valid && (run.tuning ?? tune(valid.labels, { ...run.valid, kind, scores: valid.scores, flags: null }, options));
  const tuning = tuningOf(run.test, fitted, options);
  const unanswered = unansweredIn(run.test);
  if (unanswered.length > 0 && !options.invalid) {
    throw new InputError(
      `Row ${unanswered[0] + 1} is unanswered. Say how such rows count with --invalid ${INVALID_RULES.join(", ")}.`,
    );
  }
  const under = (at: Tuning) => outputsUnder(run.test, at, test.label, options.invalid);
  const outputs = under(tuning);
  return {
    ...outputs,
    tuning,
    raw: fitted && kind !== "any-scale" ? under(AT_ONE_HALF) : null,
    valid,
    budgetFlags: valid && outputs.scores && flagsWithinBudget(valid, outputs.scores, options.fprBudget),
    unanswered,
  };
}

/** A run's outputs for some of its rows. */
export function outputsAt({ flags, scores, probabilities }: Outputs, rows: readonly number[]): Outputs {
  const some = (column: Float64Array | null) => column && Float64Array.from(rows, (row) => column[row]);
  return {
    flags: Uint8Array.from(rows, (row) => flags[row]),
    scores: some(scores),
    probabilities: some(probabilities),
  };
}
