import type { Predictions } from "../data/predictions/options.js";
import type { DataFile, Row } from "../data/row.js";
import type { Origin } from "../records/judgement.js";
import type { Logits } from "../records/logits.js";
import { margins } from "../records/logits.js";
import type { ModelRecord } from "../records/model-record.js";
import type { InputFile, RunRecord } from "../records/run-record.js";
import type { Precision, RunSettings } from "../records/run-settings.js";
import type { Settings } from "../settings/settings.js";
import { InputError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import type { OnProgress } from "../support/progress.js";
import type { ReadyWorker, WorkerSettings } from "../train/workers.js";
import type { InputBuilder, InputSettings } from "./network/input-builder.js";

/** A score, a flag, or null for "unanswered". */
export type Prediction = number | boolean | null;

/** What the built-in kinds add to their predictions. */
export interface Predicted extends Predictions {
  /** Both logits of each row, where it has two. */
  logits?: Logits;
  /** How many rows were too long to be read whole. */
  cut?: number;
  origin?: Origin;
}

/** What a run's record says of its training. */
export type FitFacts = Partial<
  Pick<RunRecord, "training" | "device" | "versions" | "architecture"> & { losses: number[] }
>;

type Awaitable<Value> = Value | Promise<Value>;

/** Anything that turns functions into predictions. A command opens it once, fits it, asks it many times and closes it. */
export interface Detector {
  name: string;
  /** All that its predictions depend on besides the data, as JSON. A study reuses a stored run only if this is the same. */
  identity?: unknown;
  /** What its numbers are. By default probabilities, or flags if all are 0 or 1. */
  scores?: Predictions["kind"];
  open?(): Awaitable<void>;
  // biome-ignore lint/suspicious/noConfusingVoidType: most detectors have nothing to say of their training
  fit?(train: DataFile, valid: DataFile): Awaitable<FitFacts | void>;
  /** One prediction for each of the file's rows, in their order. */
  predict(file: DataFile<Row>): Awaitable<ArrayLike<Prediction> | Predicted>;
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

function fromValues(values: ArrayLike<Prediction>, stated: Detector["scores"]): Predictions {
  const scores = Float64Array.from(values, (value) =>
    typeof value === "number" || typeof value === "boolean" ? Number(value) : value === null ? Number.NaN : Infinity,
  );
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

/** A detector's predictions for a file, checked. */
export async function ask(detector: Detector, file: DataFile<Row>): Promise<Predicted> {
  const given = await detector.predict(file);
  const predicted = "kind" in given ? given : fromValues(given, detector.scores);
  const { kind, scores } = predicted;
  if (scores.length !== file.rows.length) {
    throw new InputError(`${detector.name} gave ${scores.length} predictions for ${file.rows.length} rows.`);
  }
  const stray = scores.findIndex((score) => !Number.isNaN(score) && !FITS[kind](score));
  if (stray < 0) return predicted;
  throw new InputError(
    `A prediction of ${detector.name}, ${scores[stray]}, does not fit the kind "${kind}". Each must be a finite number, ` +
      'a boolean or null. For numbers outside 0 to 1, set `scores` to "logit", "percent" or "any-scale".',
  );
}

/** Fits an open detector, if it learns, and asks it about each of some named sets. */
export async function fitAndAsk(detector: Detector, train: DataFile | undefined, sets: Record<string, DataFile>) {
  const facts: FitFacts = (train && (await detector.fit?.(train, sets.valid))) || {};
  const predictions: Record<string, Predicted> = {};
  for (const [set, file] of Object.entries(sets)) predictions[set] = await ask(detector, file);
  return { facts, predictions };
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

/** What one run of a study lends its detector. */
export interface RunContext {
  /** Starts the engine, if need be. */
  worker(): Promise<ReadyWorker>;
  /** Where, and how often, to save the state that an interrupted run resumes from. */
  state: { path: string; everySeconds: number };
  onProgress: OnProgress;
}

export interface PrepareOptions {
  train: DataFile;
  /** The commit to take each hub model at, by its id. */
  revisions: Record<string, string>;
  /** The detectors that a program passed. */
  own: readonly Detector[];
  onProgress?: OnProgress;
}

/** A model of a study, fetched and checked once for all its runs. */
export interface PreparedModel {
  /** Stands for its name in a run's id: a hub commit, or a hash. */
  revision: string | null;
  /** Nothing tells whether it has changed, so no stored run may stand for it. */
  unversioned?: boolean;
  /** Null unless it reads tokens. */
  inputs: InputBuilder | null;
  detectorOf(settings: RunSettings, context: RunContext): Detector;
}

export interface LoadOptions extends WorkerSettings {
  precision: Precision | "auto";
  /** Overrides how the model was trained to read. */
  input: Partial<InputSettings>;
  /** For a checkpoint that another tool trained. */
  foreignReading?: InputSettings["reading"];
  onProgress?: OnProgress;
}

/** A trained detector. */
export interface SavedModel extends Detector {
  /** Null unless vulnassay trained it. */
  record: ModelRecord | null;
  /** Null for one that reads the whole raw function. */
  input: InputSettings | null;
  /** Whether it reads as it did when its figures were measured. */
  asTrained: boolean;
  /** For one that may not receive all of a function: a key for each row, the same for rows that reach it alike. */
  fingerprints?(file: DataFile<Row>): Promise<string[]>;
}

/** Gives the input length of a model in a grid that names none. */
export type LengthOf = (model: string) => Promise<number>;

/** A kind of detector that a study can run. */
export interface Kind {
  role: "detector" | "baseline";
  /** Raise it with any change that alters what its runs compute, so that no older result is reused. */
  version: number;
  /** Its runs need a device, and have a precision. */
  usesEngine?: true;
  /** The runs of a model in a grid, or null for a model of another kind. */
  plan(model: string | Detector, grid: Settings, lengthOf: LengthOf): Awaitable<RunSettings[] | null>;
  /**
   * The settings in the one form that equal runs share, and their folder's name. A setting that is added later must be
   * `unhashed` at its default, which leaves every id as it is.
   */
  identify?(settings: RunSettings, train: InputFile): { settings: RunSettings; name: string; unhashed: string[] };
  /** `cells` are the runs of one model. */
  prepare(cells: readonly RunSettings[], options: PrepareOptions): Promise<PreparedModel>;
  /** Opens what its detectors save; null where `source` holds something else. */
  load?(source: string, options: LoadOptions): Promise<SavedModel | null>;
}
