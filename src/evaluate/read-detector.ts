import { type PredictionsFile as Predictions, readPredictions } from "../data/read-predictions.js";
import type { DataFile, LabelledRow } from "../data/row.js";
import type { Answers } from "../metrics/answers.js";
import { logOdds, sigmoid } from "../metrics/calibration.js";
import { flagsAt } from "../metrics/confusion.js";
import type { Calibration, OperatingPoint } from "../records/scores.js";
import { InputError } from "../support/errors.js";
import { calibrate, calibratedProbabilities } from "./calibrate.js";
import { atValidationBudget } from "./measure.js";
import type { TestBench } from "./test-bench.js";

/** How a detector's scores became probabilities and flags. */
export interface Tuning {
  /** On the reported probabilities. Null when the flags are the file's own. */
  threshold: number | null;
  thresholdSource: "option" | "validation" | "file" | "default";
  /** Null without validation scores. */
  temperature: number | null;
  calibration: Calibration | null;
  atValidationBudget: OperatingPoint | null;
}

export interface TunedRun {
  answers: Answers;
  /** The probabilities before calibration, where there was one. */
  raw: Float64Array | null;
  tuning: Tuning;
}

export interface PredictionsFile extends Pick<Predictions, "kind" | "matchedBy" | "invalid" | "notes"> {
  file: string;
}

type Scores = Pick<Predictions, "kind" | "scores" | "flags">;

export const KINDS = {
  probability: "probabilities",
  percent: "percentages",
  logit: "logits",
  "any-scale": "scores",
  hard: "hard labels",
};

function marginsOf({ kind, scores }: Scores): Float64Array {
  return kind === "logit" ? scores : scores.map(logOdds);
}

export function labelsOf(rows: readonly LabelledRow[]): Uint8Array {
  return Uint8Array.from(rows, (row) => row.label);
}

function chooseThreshold(option: number | undefined, fitted: number | undefined, hasFlags: boolean) {
  if (option !== undefined) return { threshold: option, thresholdSource: "option" } as const;
  if (fitted !== undefined) return { threshold: fitted, thresholdSource: "validation" } as const;
  return hasFlags
    ? ({ threshold: null, thresholdSource: "file" } as const)
    : ({ threshold: 0.5, thresholdSource: "default" } as const);
}

/** Turns the scores of the bench's rows into answers. `valid` holds scores of the same kind. */
export function tune(
  test: Scores,
  valid: { labels: Uint8Array; scores: Float64Array } | null,
  { options, set }: Pick<TestBench, "options" | "set">,
): TunedRun {
  const untuned = { temperature: null, calibration: null, atValidationBudget: null };
  if (test.kind === "hard") {
    const answers = { flags: test.flags ?? Uint8Array.from(test.scores), scores: null, probabilities: null };
    return { answers, raw: null, tuning: { threshold: null, thresholdSource: "file", ...untuned } };
  }
  const { scores } = test;
  const raw = test.kind === "logit" ? scores.map(sigmoid) : scores;
  const fit = valid && calibrate(valid.labels, marginsOf({ ...test, scores: valid.scores }), options);
  const probabilities = fit ? calibratedProbabilities(marginsOf(test), fit.calibration) : raw;
  const choice = chooseThreshold(options.threshold, fit?.threshold, test.flags !== null);
  const flags = (choice.threshold === null && test.flags) || flagsAt(probabilities, choice.threshold ?? 0.5);
  const fitted = fit && {
    temperature: fit.calibration.temperature,
    calibration: fit.calibration,
    atValidationBudget: atValidationBudget(valid, { labels: set.truth.labels, scores }, options.fprBudget),
  };
  return { answers: { flags, scores, probabilities }, raw: fit && raw, tuning: { ...choice, ...(fitted ?? untuned) } };
}

function atRows({ kind, scores, flags }: Scores, rows: readonly LabelledRow[]): Scores {
  return {
    kind,
    scores: Float64Array.from(rows, (row) => scores[row.position]),
    flags: flags && Uint8Array.from(rows, (row) => flags[row.position]),
  };
}

async function readFilled(path: string, data: DataFile, { options: { format } }: TestBench): Promise<Predictions> {
  const read = await readPredictions(path, data, format);
  if (
    read.kind === "percent" ||
    read.kind === "any-scale" ||
    (read.invalid > 0 && (read.kind !== "hard" || format?.invalid === "omit"))
  ) {
    throw new InputError(`${path}: such predictions cannot be judged yet.`);
  }
  if (read.invalid === 0) return read;
  const standIn = (row: number) =>
    format?.invalid === "wrong" ? 1 - data.rows[row].label : +(format?.invalid === "vulnerable");
  const scores = read.scores.map((score, row) => (Number.isNaN(score) ? standIn(row) : score));
  return { ...read, scores, flags: Uint8Array.from(scores) };
}

async function readValidScores(bench: TestBench, path: string, kind: Predictions["kind"]) {
  if (!bench.valid) throw new InputError("Validation predictions need the rows that they are of: add --valid-data.");
  const valid = await readFilled(path, bench.valid, bench);
  if (valid.kind !== kind) {
    throw new InputError(
      `${path} holds ${KINDS[valid.kind]}, but the test predictions hold ${KINDS[kind]}. Give both in one form.`,
    );
  }
  return { labels: labelsOf(bench.valid.rows), scores: valid.scores, notes: valid.notes };
}

/** Reads one run's predictions, and tunes them on its validation predictions where there are some. */
export async function readDetector(
  bench: TestBench,
  path: string,
  validPath: string | undefined,
): Promise<TunedRun & { predictions: PredictionsFile }> {
  const test = await readFilled(path, bench.file, bench);
  const valid = validPath === undefined ? null : await readValidScores(bench, validPath, test.kind);
  const { kind, matchedBy, invalid } = test;
  const notes = [...test.notes, ...(valid?.notes ?? []).map((note) => `Validation: ${note}`)];
  if (kind === "hard" && (valid || bench.options.threshold !== undefined)) {
    notes.push("Hard labels have no threshold or calibration to set, so they are scored as they are.");
  }
  if (kind !== "hard" && !valid) {
    notes.push(
      "No calibration or threshold was fitted here: --calibration and --threshold-rule need validation predictions.",
    );
  }
  return {
    ...tune(atRows(test, bench.rows), valid, bench),
    predictions: { file: path, kind, matchedBy, invalid, notes },
  };
}
