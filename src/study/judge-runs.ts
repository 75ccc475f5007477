import type { Predictions } from "../data/predictions/options.js";
import { judgeGroups } from "../judge/groups.js";
import { type Entrant, judge, judgeRun, type RowsToJudge } from "../judge/judge.js";
import { answeredRows, type JudgeOptions, judgeOptionsSchema, tune } from "../judge/tune.js";
import type { Judgement } from "../records/judgement.js";
import type { RunRecord } from "../records/run-record.js";
import type { ScoredRows } from "../records/scored-rows.js";
import type { ScoringOptions } from "../records/scores.js";
import { validationOf } from "../records/study-record.js";
import type { Tuning } from "../records/tuning.js";
import { RunError } from "../support/errors.js";
import { recordOf } from "../support/group-by.js";

/** The sets that a study scores, and its rules for scoring them. */
export interface ScoredSets {
  rows: Record<string, ScoredRows>;
  scoring: ScoringOptions;
}

/** A run as a study judges it. Stored `tunings` are used as they are. */
export interface PredictedRun {
  predictions: Record<string, Predictions>;
  tunings?: Record<string, Tuning>;
}

export type StudyEntrant = Omit<Entrant, "runs"> & { runs: readonly PredictedRun[] };

function optionsOf(scoring: ScoringOptions): JudgeOptions {
  return { ...judgeOptionsSchema.parse(scoring), invalid: scoring.invalid ?? "benign" };
}

const validationSets = (rows: ScoredSets["rows"]) => Object.keys(rows).filter((set) => validationOf(set, rows) === set);

/** Refuses a run that answered too few validation rows to be tuned. `notes` say why it left rows unanswered. */
export function requireAnswers(
  name: string,
  { rows }: ScoredSets,
  { predictions }: PredictedRun,
  notes: readonly string[],
): void {
  for (const set of validationSets(rows)) {
    const { labels } = answeredRows(rows[set].label, predictions[set]);
    if (new Set(labels).size === 2 || labels.length === rows[set].label.length) continue;
    const fault = `${name} answered ${labels.length} of the ${rows[set].label.length} rows of ${set}, too few to set a threshold.`;
    throw new RunError([fault, ...notes].join(" "));
  }
}

function runOn(set: string, tunedOn: string, { predictions, tunings }: PredictedRun): Entrant["runs"][number] {
  const fullTuning = tunedOn === "valid" ? undefined : tunings?.valid;
  return { test: predictions[set], valid: predictions[tunedOn], tuning: tunings?.[tunedOn], fullTuning };
}

/** One run's figures on one of a study's sets. */
export function figuresOn(set: string, { rows, scoring }: ScoredSets, run: PredictedRun) {
  const tunedOn = validationOf(set, rows);
  return judgeRun({ test: rows[set], valid: rows[tunedOn] }, runOn(set, tunedOn, run), optionsOf(scoring));
}

/** All that validation decides of a run: its calibrations and thresholds, and the figure that selects it. */
export function tuneOnValidation(
  sets: ScoredSets,
  predictions: PredictedRun["predictions"],
): Pick<RunRecord, "scoring" | "tunings" | "validMcc"> {
  const { rows, scoring } = sets;
  const tunings = recordOf(validationSets(rows), (set) => tune(rows[set].label, predictions[set], scoring));
  return { scoring, tunings, validMcc: figuresOn("valid", sets, { predictions, tunings }).metrics.mcc };
}

/** Only a study's summary sets `inGroups`. A single run and its saved model are always judged on functions. */
type SetOptions = Pick<RowsToJudge, "contrasts"> & { tunedOn?: string; inGroups?: boolean };

/** Judges some runs on one of a study's sets. */
export function judgeOn(
  set: string,
  { rows, scoring }: ScoredSets,
  entrants: readonly StudyEntrant[],
  { contrasts = [], tunedOn = validationOf(set, rows), inGroups }: SetOptions = {},
): Judgement {
  const onSet = entrants.map((entrant) => ({ ...entrant, runs: entrant.runs.map((run) => runOn(set, tunedOn, run)) }));
  return (inGroups ? judgeGroups : judge)(
    { test: rows[set], valid: rows[tunedOn], contrasts },
    onSet,
    optionsOf(scoring),
  ).judgement;
}
