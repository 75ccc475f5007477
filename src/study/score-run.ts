import type { Predictions } from "../data/predictions/options.js";
import { judgeBeyondLength } from "../judge/beyond-length.js";
import type { Entrant, JudgedRows } from "../judge/judge.js";
import { judge } from "../judge/judge.js";
import { measure, operatingPoint, testSet, truthOf } from "../judge/measure.js";
import {
  answeredRows,
  chooseThreshold,
  flagsWithinBudget,
  judgeOptionsSchema,
  outputsUnder,
  tune,
} from "../judge/tune.js";
import type { Judgement } from "../records/judgement.js";
import { margins } from "../records/logits.js";
import type { RunRecord } from "../records/run-record.js";
import { readRunLogits, readRunRemarks, runFiles } from "../records/run-record.js";
import type { ScoredRows } from "../records/scored-rows.js";
import type { RunScores, ScoringOptions, SetScores } from "../records/scores.js";
import { isTestSet } from "../records/study-record.js";
import type { Tuning } from "../records/tuning.js";
import { AT_ONE_HALF, applyTuning } from "../records/tuning.js";
import { DamageError, RunError } from "../support/errors.js";
import { mapValues, recordOf } from "../support/group-by.js";

/** The set that calibrates `set`: paired validation for a paired one, where there is such a file. */
export function validationOf(set: string, rows: Record<string, ScoredRows>): string {
  return set !== "valid" && rows[set].paired && "valid-paired" in rows ? "valid-paired" : "valid";
}

const UNANSWERED_COUNT_AS = "benign";

const validationSets = (rows: Record<string, ScoredRows>) => [
  ...new Set(["valid", ...Object.keys(rows).map((set) => validationOf(set, rows))]),
];

/** Only the rows that a run answered can tune it. `notes` say why it left any. */
export function requireAnswers(
  name: string,
  rows: Record<string, ScoredRows>,
  predictions: Record<string, Predictions>,
  notes: readonly string[],
): void {
  for (const set of validationSets(rows)) {
    const { labels } = answeredRows(rows[set].label, predictions[set]);
    if (new Set(labels).size === 2 || labels.length === rows[set].label.length) continue;
    throw new RunError(
      [
        `${name} answered ${labels.length} of the ${rows[set].label.length} rows of ${set}, too few to set a threshold.`,
        ...notes,
      ].join(" "),
    );
  }
}

/**
 * A run's metrics on each set in the four views. Only validation labels reach a calibration or a threshold. Scores on
 * any scale have no probabilities of their own, so their raw views are calibrated too.
 */
export function scoreViews(
  rows: Record<string, ScoredRows>,
  predictions: Record<string, Predictions>,
  options: ScoringOptions,
): RunScores {
  const { invalid = UNANSWERED_COUNT_AS } = options;
  const fits = recordOf(validationSets(rows), (set) => {
    const valid = answeredRows(rows[set].label, predictions[set]);
    const answered = { ...predictions[set], scores: valid.scores, flags: null };
    const tuned = tune(valid.labels, answered, options);
    const calibration = answered.kind === "any-scale" ? tuned.calibration : null;
    return {
      valid,
      tuned,
      rawTuned: { calibration, ...chooseThreshold(valid.labels, answered, calibration, options) },
    };
  });
  const sets = mapValues(rows, (own, set): SetScores => {
    const [truth, fittedOn] = [truthOf(own), validationOf(set, rows)];
    const { valid, tuned, rawTuned } = fits[fittedOn];
    const under = (tuning: Tuning) => outputsUnder(predictions[set], tuning, own.label, invalid);
    const view = (tuning: Tuning) => ({
      threshold: tuning.threshold ?? 0.5,
      ...measure(truth, under(tuning), options.fprBudget),
    });
    return {
      fittedOn,
      ...tuned,
      views: {
        raw: view({ ...AT_ONE_HALF, calibration: rawTuned.calibration }),
        rawTuned: view(rawTuned),
        calibrated: view({ ...AT_ONE_HALF, calibration: tuned.calibration }),
        calibratedTuned: view(tuned),
      },
      atValidationBudget: operatingPoint(
        own.label,
        flagsWithinBudget(valid, under(tuned).scores ?? Float64Array.from(under(tuned).flags), options.fprBudget),
      ),
      pairsAtFullThreshold: fittedOn === "valid" ? null : view(fits.valid.tuned).pairs,
    };
  });
  return { options, sets };
}

/** The scores of a run's record: its views, and on each paired test set its leads beyond length. */
export function scoreRun(...[rows, predictions, options]: Parameters<typeof scoreViews>): RunScores {
  const scored = scoreViews(rows, predictions, options);
  for (const [name, scores] of Object.entries(scored.sets)) {
    if (!rows[name].paired || !isTestSet(name)) continue;
    const run = {
      name,
      runs: [outputsUnder(predictions[name], scores, rows[name].label, options.invalid ?? UNANSWERED_COUNT_AS)],
    };
    scores.beyondLength = judgeBeyondLength(testSet(rows[name], judgeOptionsSchema.parse(options)), [run])?.of(run);
  }
  return scored;
}

/** What a finished run predicted for each set, checked against its record. */
export async function readRunPredictions(
  folder: string,
  record: RunRecord,
  rows: Record<string, ScoredRows>,
): Promise<Record<string, Predictions>> {
  const predictions: Record<string, Predictions> = {};
  const kind = record.hardLabels ? "hard" : record.anyScale ? "any-scale" : "logit";
  for (const set of Object.keys(rows)) {
    const scores = margins(await readRunLogits(folder, record, set));
    predictions[set] = { kind, scores, flags: null, ...(await readRunRemarks(folder, record, set)) };
    if (!record.checksums && !givesFigures(predictions[set], rows[set], record.scores, set)) {
      throw new DamageError(runFiles(folder).logits(set), "it no longer gives the figures that run.json recorded");
    }
  }
  return predictions;
}

/** Stands in for a checksum. The Brier score moves with any probability, and ROC-AUC with the order of extreme ones. */
function givesFigures(predictions: Predictions, rows: ScoredRows, { sets, options }: RunScores, set: string): boolean {
  if (predictions.scores.some(Number.isNaN)) return false;
  const { metrics } = measure(truthOf(rows), applyTuning(predictions, AT_ONE_HALF), options.fprBudget);
  return (["brier", "rocAuc", "accuracy"] as const).every((name) => {
    const [now, then] = [metrics[name], sets[set].views.raw.metrics[name]];
    return now === null || then === null || Math.abs(now - then) < 1e-12;
  });
}

/** A run as a study's judgements take it. Where it has `scores`, their calibrations and thresholds stand. */
interface ScoredRun {
  predictions: Record<string, Predictions>;
  scores?: RunScores;
}

export type StudyEntrant = Omit<Entrant, "runs"> & { runs: readonly ScoredRun[] };

/** Judges some runs on one of a study's sets. */
export function judgeOn(
  set: string,
  { rows, scoring }: { rows: Record<string, ScoredRows>; scoring: ScoringOptions },
  entrants: readonly StudyEntrant[],
  { contrasts = [], tunedOn = validationOf(set, rows) }: Pick<JudgedRows, "contrasts"> & { tunedOn?: string } = {},
): Judgement {
  const onSet = entrants.map(({ runs, ...entrant }) => ({
    ...entrant,
    runs: runs.map(({ predictions, scores }) => ({
      test: predictions[set],
      valid: predictions[tunedOn],
      tuning: scores?.sets[tunedOn],
    })),
  }));
  const options = { ...judgeOptionsSchema.parse(scoring), invalid: scoring.invalid ?? UNANSWERED_COUNT_AS };
  return judge({ test: rows[set], valid: rows[tunedOn], contrasts }, onSet, options);
}
