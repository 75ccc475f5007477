import type { DataFile } from "../data/row.js";
import type { ModelRecord } from "../records/model-record.js";
import type { InputFile } from "../records/run-record.js";
import type { Precision, RunSettings } from "../records/run-settings.js";
import type { Settings } from "../settings/settings.js";
import type { OnProgress } from "../support/progress.js";
import type { ReadyWorker, WorkerSettings } from "../train/workers.js";
import type { Detector } from "./detector.js";
import type { InputBuilder, InputSettings } from "./network/input-builder.js";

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
}

/** A kind of detector that a study can run. */
export interface Kind {
  role: "detector" | "baseline";
  /** Raise it with any change that alters what its runs compute, so that no older result is reused. */
  version: number;
  /** Its runs need a device, and have a precision. */
  usesEngine?: true;
  /** The runs of a model in a grid, or null for a model of another kind. */
  plan(model: string | Detector, grid: Settings): RunSettings[] | null;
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
