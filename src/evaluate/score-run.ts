import type { Answers } from "../metrics/answers.js";
import { sigmoid } from "../metrics/calibration.js";
import { bestThreshold, flagsAt } from "../metrics/confusion.js";
import { pairOutcomes } from "../metrics/pairs.js";
import { bootstrapOptionsSchema } from "../records/judgement.js";
import { type Logits, margins } from "../records/logits.js";
import type { ScoredRows } from "../records/scored-rows.js";
import type { RunScores, ScoringOptions, SetScores } from "../records/scores.js";
import { RunError } from "../support/errors.js";
import { testSet } from "./basis.js";
import { judgeBeyondLength } from "./beyond-length.js";
import { calibrate, calibratedProbabilities } from "./calibrate.js";
import { atValidationBudget, measure, truthOf } from "./measure.js";

/** The set that calibrates `set`: paired validation for a paired one, where there is such a file. */
export function validationOf(set: string, rows: Record<string, ScoredRows>): string {
  return set !== "valid" && rows[set].paired && "valid-paired" in rows ? "valid-paired" : "valid";
}

/** The margins of a set's logits, which must be finite and one for each row. */
export function checkedMargins(set: string, rows: ScoredRows, logits: Logits): Float64Array {
  const scores = margins(logits);
  if (scores.length !== rows.label.length) {
    throw new RunError(`The set ${set} has ${rows.label.length} rows, but the run has logits for ${scores.length}.`);
  }
  const bad = scores.findIndex((score) => !Number.isFinite(score));
  if (bad >= 0) throw new RunError(`The logits of row ${bad} of ${set} are not finite. Try a lower rate, or fp32.`);
  return scores;
}

/** All that a validation set decides. */
function fit(labels: ArrayLike<number>, scores: Float64Array, options: ScoringOptions) {
  const rawThreshold = bestThreshold(labels, scores.map(sigmoid), options.thresholdRule);
  return { labels, scores, rawThreshold, ...calibrate(labels, scores, options) };
}
type Fit = ReturnType<typeof fit>;

function scoreSet(rows: ScoredRows, scores: Float64Array, own: Fit, full: Fit, fprBudget: number) {
  const truth = truthOf(rows);
  const view = (probabilities: Float64Array, threshold: number) => ({
    threshold,
    ...measure(truth, { flags: flagsAt(probabilities, threshold), scores, probabilities }, fprBudget),
  });
  const raw = scores.map(sigmoid);
  const calibrated = calibratedProbabilities(scores, own.calibration);
  return {
    calibration: own.calibration,
    threshold: own.threshold,
    views: {
      raw: view(raw, 0.5),
      rawTuned: view(raw, own.rawThreshold),
      calibrated: view(calibrated, 0.5),
      calibratedTuned: view(calibrated, own.threshold),
    },
    atValidationBudget: atValidationBudget(own, { labels: truth.labels, scores }, fprBudget),
    pairsAtFullThreshold:
      own === full
        ? null
        : pairOutcomes(truth.pairs, flagsAt(calibratedProbabilities(scores, full.calibration), full.threshold)),
  };
}

/** Scores each set of `rows` in the four views. Only validation labels reach a calibration or a threshold. */
export function scoreViews(
  rows: Record<string, ScoredRows>,
  logits: Record<string, Logits>,
  options: ScoringOptions,
): RunScores {
  const scoresOf = (set: string) => checkedMargins(set, rows[set], logits[set]);
  const fits: Record<string, Fit> = { valid: fit(rows.valid.label, scoresOf("valid"), options) };
  const sets: Record<string, SetScores> = {};
  for (const set of Object.keys(rows)) {
    const fittedOn = validationOf(set, rows);
    fits[fittedOn] ??= fit(rows[fittedOn].label, scoresOf(fittedOn), options);
    sets[set] = { fittedOn, ...scoreSet(rows[set], scoresOf(set), fits[fittedOn], fits.valid, options.fprBudget) };
  }
  return { options, sets };
}

/** A run's answers as the tables take them: calibrated and at τ*. */
export function tunedAnswers(scores: Float64Array, { calibration, threshold }: SetScores): Answers {
  const probabilities = calibratedProbabilities(scores, calibration);
  return { scores, probabilities, flags: flagsAt(probabilities, threshold) };
}

/** The scores of a run's record: its views, and on each paired test set its leads beyond length. */
export function scoreRun(
  rows: Record<string, ScoredRows>,
  logits: Record<string, Logits>,
  options: ScoringOptions,
): RunScores {
  const scored = scoreViews(rows, logits, options);
  for (const [name, scores] of Object.entries(scored.sets)) {
    if (!rows[name].paired || name === scores.fittedOn) continue;
    const set = testSet(rows[name], { ...bootstrapOptionsSchema.parse({}), ...options });
    const run = { name, runs: [tunedAnswers(margins(logits[name]), scores)] };
    scores.beyondLength = judgeBeyondLength(set, [run])?.of(run);
  }
  return scored;
}
