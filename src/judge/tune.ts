import { z } from "zod";
import { INVALID_RULES, type PredictionOptions, type Predictions } from "../data/predictions/options.js";
import { unreadRows } from "../data/predictions/unread.js";
import { fitPlatt, fitTemperature, isConstant } from "../metrics/calibration.js";
import { bestAmongScores, bestOnGrid } from "../metrics/confusion.js";
import type { Outputs } from "../metrics/measure.js";
import type { RunResult, SetFacts } from "../records/judgement.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { cutoffSchema, type ScoringOptions, scoringOptionsSchema } from "../records/scores.js";
import type { Calibration, FittedTuning, Tuning } from "../records/tuning.js";
import { AT_ONE_HALF, applyTuning, marginsOf, untuned } from "../records/tuning.js";
import { InputError } from "../support/errors.js";
import { agree, yesOrNo } from "./yes-no.js";

/** Each key is also a flag of `evaluate`. */
export const judgeOptionsSchema = z.object({
  threshold: z
    .number()
    .optional()
    .describe("flag a row at this probability or above; for percentages and scores on any scale, at this score"),
  ...scoringOptionsSchema.shape,
  cutoff: cutoffSchema,
  resamples: z
    .int()
    .max(1_000_000)
    .refine((count) => count === 0 || count >= 100, "expected 0, or at least 100")
    .default(2000)
    .describe("how many bootstrap resamples to draw; 0 gives the figures alone, with no interval or verdict"),
  seed: z.int().default(1).describe("the seed of the resampling"),
});
export type JudgeOptions = z.output<typeof judgeOptionsSchema> &
  Pick<PredictionOptions, "invalid"> &
  Pick<SetFacts, "groupBy">;

type TuneOptions = Omit<ScoringOptions, "invalid">;

/** One run of a detector, such as one seed. */
export interface Run {
  test: Predictions;
  /** Its predictions for the validation rows. */
  valid?: Predictions;
  /** The stored result of `tune` on those predictions, if there is one. */
  tuning?: Tuning;
  /** For a paired set that is tuned on validation pairs, the result of `tune` on the full validation set. */
  fullTuning?: Tuning;
}

/** A run whose scores have become flags. */
export interface TunedRun extends Outputs {
  given: Run;
  tuning: Tuning & Pick<RunResult, "thresholdSource">;
  /** Its outputs under another calibration and threshold. */
  under(tuning: Tuning): Outputs;
  /** The answered validation rows, where it has scores for them. */
  valid: { labels: readonly number[]; scores: Float64Array } | null;
  /** The rows without a prediction. `unread` lists those among them whose response may hold a verdict. */
  unanswered: number[];
  unread: number[];
}

export function answeredRows(labels: readonly number[], { scores }: Predictions): NonNullable<TunedRun["valid"]> {
  const isAnswered = (_: number, row: number) => !Number.isNaN(scores[row]);
  if (!scores.includes(Number.NaN)) return { labels, scores };
  return { labels: labels.filter(isAnswered), scores: scores.filter(isAnswered) };
}

/** The threshold with the best metric on the answered validation rows, under a calibration or without one. */
export function chooseThreshold(
  validLabels: readonly number[],
  valid: Predictions,
  calibration: Calibration | null,
  { thresholds, thresholdRule }: TuneOptions,
): Omit<FittedTuning, "calibration"> {
  const { labels, scores } = answeredRows(validLabels, valid);
  const probabilities = applyTuning({ ...valid, scores }, { ...AT_ONE_HALF, calibration }).probabilities ?? scores;
  if (thresholds === "grid" && !valid.findings)
    return { threshold: bestOnGrid(labels, probabilities, thresholdRule).threshold, cutoff: null };
  const cutoff = bestAmongScores(labels, scores, thresholdRule).threshold;
  // An analyser never flags a function in which it found nothing, which scores 0.
  return {
    threshold: probabilities[scores.indexOf(cutoff)],
    cutoff: valid.findings ? Math.max(cutoff, Number.MIN_VALUE) : cutoff,
  };
}

/** Fits the calibration and the threshold to the answered validation rows. */
export function tune(validLabels: readonly number[], valid: Predictions, options: TuneOptions): FittedTuning {
  const { labels, scores } = answeredRows(validLabels, valid);
  if (isConstant(labels)) {
    throw new InputError("The validation rows all have one label, so they cannot set a threshold. Give both classes.");
  }
  // Temperature scaling reads a score of 0 as even odds, which is true only of log-odds.
  const method = valid.kind === "any-scale" ? "platt" : options.calibration;
  const fit = method === "platt" ? fitPlatt : fitTemperature;
  const calibration = { method, ...fit(labels, marginsOf({ ...valid, scores })) };
  return { calibration, ...chooseThreshold(validLabels, valid, calibration, options) };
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

/** Chooses the threshold: `--threshold` if given, else the fitted one, else the detector's own flags, else 0.5. */
function tuningOf(test: Predictions, fitted: Tuning | null, threshold: number | undefined): TunedRun["tuning"] {
  const calibration = fitted?.calibration ?? null;
  if (threshold !== undefined) return { calibration, ...atOption(threshold, test), thresholdSource: "option" };
  if (fitted) return { calibration, threshold: fitted.threshold, cutoff: fitted.cutoff, thresholdSource: "validation" };
  const tuning = untuned(test);
  return { ...tuning, thresholdSource: tuning.threshold === null ? "file" : "default" };
}

/** Gives each unanswered row the surest answer of the class that `invalid` names. */
export function withStandIns(
  outputs: Outputs,
  rows: readonly number[],
  labels: readonly number[],
  invalid: JudgeOptions["invalid"],
) {
  if (rows.length === 0) return outputs;
  const { flags, scores, probabilities } = outputs;
  const filled = {
    flags: flags.slice(),
    scores: scores?.slice() ?? null,
    probabilities: probabilities?.slice() ?? null,
  };
  for (const row of rows) {
    const flag = invalid === "wrong" ? 1 - labels[row] : Number(invalid === "vulnerable");
    filled.flags[row] = flag;
    if (filled.scores) filled.scores[row] = flag ? Number.MAX_VALUE : -Number.MAX_VALUE;
    if (filled.probabilities) filled.probabilities[row] = flag;
  }
  return filled;
}

export interface TuningRows<Rows = ScoredRows> {
  test: Rows;
  valid: Rows | null;
}

/**
 * Turns a run's scores into flags. The test labels are used only to fill in unanswered rows under `--invalid wrong`.
 */
export function tuneRun(
  given: Run,
  isYesNo: boolean,
  rows: TuningRows<Pick<ScoredRows, "label">>,
  options: JudgeOptions,
): TunedRun {
  const answers = isYesNo ? yesOrNo(given) : null;
  const test = { ...given.test, flags: answers ?? given.test.flags };
  const rowsToCheck = test.scores.includes(Number.NaN) ? [...test.scores.keys()] : [];
  const unanswered = rowsToCheck.filter((row) => Number.isNaN(test.scores[row]));
  if (unanswered.length > 0 && !options.invalid) {
    throw new InputError(
      `Row ${unanswered[0] + 1} is unanswered. Say how such rows count with --invalid ${INVALID_RULES.join(", ")}.`,
    );
  }
  const labels = rows.valid?.label;
  const valid = labels && given.valid && test.kind !== "hard" ? given.valid : null;
  const fitted = labels && valid ? (given.tuning ?? tune(labels, valid, options)) : null;
  // A tuned threshold is dropped if it would turn a yes into a no, or a no into a yes.
  const keepsAnswers = !answers || (fitted && agree(test, answers, applyTuning(test, fitted).flags));
  const tuning = keepsAnswers
    ? tuningOf(test, fitted, answers ? undefined : options.threshold)
    : { calibration: fitted?.calibration ?? null, threshold: null, cutoff: null, thresholdSource: "file" as const };
  const under = (at: Tuning) => withStandIns(applyTuning(test, at), unanswered, rows.test.label, options.invalid);
  return {
    ...under(tuning),
    given,
    tuning,
    under,
    valid: labels && valid ? answeredRows(labels, valid) : null,
    unanswered,
    unread: unreadRows(test),
  };
}

/** A calibrated run's outputs before calibration, at 0.5. Null if nothing was fitted, or its scores only rank. */
export function uncalibrated({ tuning, given, under }: TunedRun): Outputs | null {
  return tuning.calibration && given.test.kind !== "any-scale" ? under(AT_ONE_HALF) : null;
}
