import { hash } from "node:crypto";
import { checkCommitContext } from "../data/commit-context.js";
import type { ContextMode } from "../data/context.js";
import {
  type Beside,
  checkContext,
  type Input,
  type InputRows,
  inputsOf,
  type SourceRows,
  withContext,
} from "../data/input.js";
import { type ClassScores, fromClassScores } from "../data/predictions/class-scores.js";
import type { Predictions } from "../data/predictions/options.js";
import { remarksFrom, remarksOn } from "../data/predictions/remarks.js";
import type { DataFile, Row } from "../data/row.js";
import { covariance } from "../metrics/statistics.js";
import type { CostEstimate } from "../records/cost-estimate.js";
import type { Origin } from "../records/judgement.js";
import { type Logits, margins } from "../records/logits.js";
import type { ModelRecord } from "../records/model-record.js";
import type { RunRecord } from "../records/run-record.js";
import { InputError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import type { InputSettings } from "./network/input-builder.js";

/** A score, a flag, or null for "unanswered". */
export type Prediction = number | boolean | null;

/** A prediction for each row, or the scores of both classes. */
export type GivenPredictions = ArrayLike<Prediction> | ClassScores;

/** What the built-in kinds add to their predictions. */
export interface Predicted extends Predictions {
  /** Both logits of each row, where it has two. */
  logits?: Logits;
  /** Whether each row was too long to be read whole. */
  cut?: readonly boolean[];
  origin?: Origin;
  /** What a reader of these predictions must know, in sentences. */
  notes?: string[];
  /** Of the model or tool that answered, by its name. */
  versions?: Record<string, string>;
}

/** The predictions for some of the rows, in this order. */
export function predictionsAt(predicted: Predicted, rows: readonly number[]): Predicted {
  const { kind, scores, flags, logits, cut, notes, versions } = predicted;
  return {
    kind,
    scores: Float64Array.from(rows, (row) => scores[row]),
    flags: flags && Uint8Array.from(rows, (row) => flags[row]),
    ...remarksFrom(rows.map((row) => remarksOn(predicted, row))),
    logits: logits && Float64Array.from(rows.flatMap((row) => [logits[2 * row], logits[2 * row + 1]])),
    cut: cut && rows.map((row) => cut[row]),
    notes,
    versions,
  };
}

/** What a run's record says of its training. */
export type FitFacts = Partial<
  Pick<RunRecord, "training" | "device" | "versions" | "architecture"> & { losses: number[] }
>;

export type Awaitable<Value> = Value | Promise<Value>;

/** Anything that turns functions into predictions. A command opens it once, fits it, asks it many times and closes it. */
export interface Detector {
  name: string;
  /** All that its predictions depend on besides the data, as JSON. A study reuses a stored run only if this is the same. */
  identity?: unknown;
  /** What its numbers are. By default probabilities, or flags if all are 0 or 1. */
  scores?: Predictions["kind"];
  /** The languages whose files `scan` takes for it. By default C and C++. */
  languages?: readonly string[];
  /** If set, a command asks it about the rows of all sets in one call. */
  asksOnce?: boolean;
  open?(): Awaitable<void>;
  // biome-ignore lint/suspicious/noConfusingVoidType: most detectors have nothing to say of their training
  fit?(train: DataFile, valid: DataFile): Awaitable<FitFacts | void>;
  /** One prediction for each of the file's rows, in their order. Commands call it through `ask` alone. */
  predict(file: InputRows): Awaitable<GivenPredictions | Predicted>;
  /** For one that is paid by the request: what `predict` would take. */
  estimateCost?(file: InputRows): Promise<CostEstimate>;
  /** For a detector that may cut its input: a key for each row, which is equal for rows that it sees as the same. */
  fingerprints?(file: InputRows): Promise<string[]>;
  /** Writes what it has learnt in a folder. */
  save?(folder: string): Awaitable<void>;
  close?(): Awaitable<void>;
}

export function isDetector(value: unknown): value is Detector {
  return typeof value === "object" && value !== null && "predict" in value;
}

export async function withDetector<T>(detector: Detector, work: () => Promise<T>): Promise<T> {
  await detector.open?.();
  try {
    return await work();
  } finally {
    await detector.close?.();
  }
}

function scoreOf(value: Prediction): number {
  return typeof value === "number" || typeof value === "boolean"
    ? Number(value)
    : value === null
      ? Number.NaN
      : Infinity;
}

function fromValues(
  values: GivenPredictions,
  { name, scores: stated }: Pick<Detector, "name" | "scores">,
): Predictions {
  if ("vulnerable" in values) {
    const { kind, scores, total, misfit } = fromClassScores(values, stated);
    // Two runs' scores are positively correlated, and two classes' logits seldom are.
    const mayBeRuns = !stated && kind === "logit" && covariance(values.benign, values.vulnerable) > 0;
    if (misfit < 0 && !mayBeRuns) return { kind, scores, flags: null };
    throw new InputError(
      `The two scores that ${name} gave a row do not sum to ${total}. If they are two runs, give a list of two arrays. ` +
        'If each has a sigmoid of its own, give the second alone. If they are the classes\' logits, set `scores` to "logit".',
    );
  }
  const scores = values instanceof Float64Array ? values : Float64Array.from(values, scoreOf);
  const areFlags = scores.every((score) => score === 0 || score === 1 || Number.isNaN(score));
  return { kind: stated ?? (areFlags ? "hard" : "probability"), scores, flags: null };
}

const FITS: Record<Predictions["kind"], (score: number) => boolean> = {
  hard: (score) => score === 0 || score === 1,
  probability: (score) => score >= 0 && score <= 1,
  percent: (score) => score >= 0 && score <= 100,
  logit: Number.isFinite,
  "any-scale": Number.isFinite,
};

/** Checks that a detector or a caller gave one prediction for each row, each valid for its kind. */
export function checkedPredictions(
  detector: Pick<Detector, "name" | "scores">,
  given: GivenPredictions | Predicted,
  rows: number,
): Predicted {
  const predicted = "kind" in given ? given : fromValues(given, detector);
  const { kind, scores } = predicted;
  if (scores.length !== rows) {
    throw new InputError(`${detector.name} gave ${scores.length} predictions for ${rows} rows.`);
  }
  const stray = scores.findIndex((score) => !Number.isNaN(score) && !FITS[kind](score));
  if (stray < 0) return predicted;
  throw new InputError(
    `A prediction of ${detector.name}, ${scores[stray]}, does not fit the kind "${kind}". Each must be a finite number, ` +
      'a boolean or null. For numbers outside 0 to 1, set `scores` to "logit", "percent" or "any-scale".',
  );
}

/**
 * Removes repeated inputs and sorts the rest by hash. `places` gives each original input's index in the result. Order
 * and repeats can both reveal a label: a paired file repeats most vulnerable functions of the full one.
 */
function distinctInputs(inputs: readonly Input[]): { rows: Input[]; places: number[] } {
  // `hashOf` would write each function as JSON first, which takes several times as long.
  const keys = inputs.map(({ func, language, message, context = [] }) =>
    hash("sha256", JSON.stringify([language, message, ...context]) + func),
  );
  const inputOf = new Map(keys.map((key, row) => [key, inputs[row]]));
  const order = [...inputOf.keys()].sort();
  const placeOf = new Map(order.map((key, place) => [key, place]));
  return { rows: order.map((key) => inputOf.get(key) as Input), places: keys.map((key) => placeOf.get(key) as number) };
}

/** The inputs that `askInputs` made. A loaded model passes them to `ask` again, which must not prepare them twice. */
const madeByAsk = new WeakSet<SourceRows>();

/** An open detector's predictions for inputs that `inputsOf` made. */
export async function askInputs(detector: Detector, inputs: readonly Input[]): Promise<Predicted> {
  const { rows, places } = distinctInputs(inputs);
  const distinct = { rows };
  madeByAsk.add(distinct);
  return predictionsAt(checkedPredictions(detector, await detector.predict(distinct), rows.length), places);
}

export function isLoaded(detector: Detector): detector is SavedModel {
  return "asTrained" in detector;
}

/** A loaded model knows whether it reads context and commit messages. */
function usualBeside(detector: Detector): Beside {
  return isLoaded(detector) ? { context: detector.context, commitContext: detector.input?.commitContext } : {};
}

/**
 * An open detector's predictions for each row of a file. Every question goes through here or `askInputs`, so that no
 * detector sees more than its inputs. Commit messages and context are among those only where `beside` says so.
 */
export async function ask(detector: Detector, file: SourceRows, beside = usualBeside(detector)): Promise<Predicted> {
  if (beside.commitContext) checkCommitContext(file);
  checkContext(file, beside.context);
  if (madeByAsk.has(file)) return checkedPredictions(detector, await detector.predict(file), file.rows.length);
  return askInputs(detector, inputsOf(file, beside));
}

async function askAll(detector: Detector, files: readonly DataFile[], beside: Beside): Promise<Predicted[]> {
  const predictions: Predicted[] = [];
  if (!detector.asksOnce) {
    for (const file of files) predictions.push(await ask(detector, file, beside));
    return predictions;
  }
  // Inputs are made file by file, since each file numbers its own pairs and shuffles its own context.
  const all = await askInputs(
    detector,
    files.flatMap((file) => inputsOf(file, beside)),
  );
  let next = 0;
  const placesInAll = ({ rows }: DataFile) => rows.map(() => next++);
  return files.map((file) => predictionsAt(all, placesInAll(file)));
}

/** Fits an open detector, if it learns, and asks it about each of some named sets. */
export async function fitAndAsk(
  detector: Detector,
  train: DataFile | undefined,
  sets: Record<string, DataFile>,
  beside = usualBeside(detector),
) {
  const given = (file: DataFile) => withContext(file, beside.context);
  const facts: FitFacts = (train && (await detector.fit?.(given(train), given(sets.valid)))) || {};
  const predictions = await askAll(detector, Object.values(sets), beside);
  return { facts, predictions: Object.fromEntries(Object.keys(sets).map((set, place) => [set, predictions[place]])) };
}

export function fromLogits(logits: Logits): Predicted {
  return { kind: "logit", scores: margins(logits), flags: null, logits };
}

/** Rows that hold their code and nothing else. */
export function fileOfCode(path: string, functions: readonly string[]): DataFile<Row> {
  const unknown = { idx: null, label: null, pair: null, commit: null, project: null, message: null, date: null };
  const rows = functions.map((func, position) => ({ ...unknown, cwe: [], fields: [], position, func }));
  return { path, sha256: hashOf(functions.map(hashOf)), layout: "source", paired: false, rows };
}

/** A detector that is ready to be asked. */
export interface SavedModel extends Detector {
  /** Null unless vulnassay trained it. */
  record: ModelRecord | null;
  /** How it turns a function into tokens. Null for a model that reads the whole raw function. */
  input: InputSettings | null;
  /** What it reads beside each function. Unless that is `none`, the rows that it is asked about need a `context`. */
  context: ContextMode;
  /** Whether it reads as it did when its figures were measured. */
  asTrained: boolean;
}
