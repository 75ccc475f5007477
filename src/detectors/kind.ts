import type { InputRows } from "../data/input.js";
import type { DataFile } from "../data/row.js";
import type { CostEstimate } from "../records/cost-estimate.js";
import type { InputFile, RunRecord } from "../records/run-record.js";
import type { Precision, RunSettings } from "../records/run-settings.js";
import type { ResolvedSettings } from "../settings/resolve-settings.js";
import type { Settings } from "../settings/settings.js";
import type { OnProgress } from "../support/progress.js";
import type { ReadyWorker, WorkerSettings } from "../train/workers.js";
import type { Awaitable, Detector, SavedModel } from "./detector.js";
import type { InputBuilder, InputSettings } from "./network/input-builder.js";

/** What one run of a study gives its detector to work with. */
export interface RunContext {
  /** Starts the engine, if need be. */
  worker(): Promise<ReadyWorker>;
  /** Where, and how often, to save the state that an interrupted run resumes from. */
  state: { path: string; everySeconds: number };
  onProgress: OnProgress;
}

/** What one command shares among all its detectors. */
export interface Environment {
  settings: Settings;
  /** Set when scanning a source tree. The language is then known, and suppression comments are honoured. */
  isOwnCode?: boolean;
  onProgress?: OnProgress;
}

export interface PrepareOptions extends Environment {
  train: DataFile;
  /** The paired view of a full training file, where the dataset has one. */
  trainPairs?: DataFile;
  /** The commit to take each hub model at, by its id. */
  revisions: Record<string, string>;
  /** The detectors that a program passed. */
  own: readonly Detector[];
}

/** A model of a study, fetched and checked once for all its runs. */
export interface PreparedModel<Context = RunContext> {
  /** The hub commit or hash that identifies it in a run's id, in place of its name. */
  revision: string | null;
  /** Set if there is no way to tell whether it has changed. Its stored runs are then never reused. */
  unversioned?: boolean;
  /** The tokenized inputs, for a model that reads tokens. */
  inputs?: InputBuilder;
  detectorOf(settings: RunSettings, context: Context): Detector;
}

export interface LoadOptions extends WorkerSettings {
  precision: Precision | "auto";
  /** Overrides how the model was trained to read. */
  input: Partial<InputSettings>;
  /** For a checkpoint that another tool trained. */
  foreignReading?: InputSettings["reading"];
  onProgress?: OnProgress;
}

/** What a finished run predicted for the rows of all its sets. */
export interface FinishedRun extends InputRows {
  record: RunRecord;
  scores: number[];
  responses: (string | null | undefined)[];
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
  /** It has a run for each value of `--context`. Any other kind reads the function alone. */
  readsContext?: true;
  /** Whether a name that `--model` gives is one of its models. */
  takes(model: string): boolean;
  /** Refuses flags of its own that make no sense for a command. `models` are all that were named, of any kind. */
  checkFlags?(given: Partial<Settings>, models: readonly string[]): void;
  /** The runs of a model in a grid that has one value of `context`. */
  plan(model: string, grid: Settings, lengthOf: LengthOf): Awaitable<RunSettings[]>;
  /**
   * The canonical form of a run's settings, and its folder's name. A setting that is added later must be listed in
   * `unhashed` while it is at its default, so that existing ids do not change.
   */
  identify?(settings: RunSettings, train: InputFile): { settings: RunSettings; name: string; unhashed: string[] };
  /** `cells` are the runs of one model. */
  prepare(cells: readonly RunSettings[], options: PrepareOptions): Promise<PreparedModel>;
  /** For one that is paid by the request: what a run would take. It sends nothing. */
  estimateCost?(run: RunSettings, settings: Settings, train: DataFile, inputs: InputRows): Promise<CostEstimate>;
  /** For one whose answers are stored outside the run: whether they have changed or gone since it finished. */
  isStale?(run: RunSettings, settings: Settings, train: DataFile, finished: FinishedRun): Promise<boolean>;
  /** How the runs of one model were done, for a paper's methods section. */
  describe?(records: readonly RunRecord[]): string;
  /** Opens what its detectors save; null where `source` holds something else. */
  load?(source: string, options: LoadOptions): Promise<Omit<SavedModel, "context"> | null>;
}

/** What `predict`, `scan` or `probe` wants of a model. */
export interface SingleUse extends ResolvedSettings {
  /** It must name each function's most suspect lines. */
  needsLines?: boolean;
  /** The file to fit it on. */
  trainData?: string;
}

/** A kind that needs no training, so that `predict`, `scan` and `probe` take its models by their names. */
export interface TrainingFreeKind extends Kind {
  isTrainingFree: true;
  /** The run that those commands use. By default the first that `plan` gives. */
  planOne?(model: string, use: SingleUse): Promise<RunSettings>;
  prepare(
    cells: readonly RunSettings[],
    environment: Environment,
  ): Promise<PreparedModel<Pick<Environment, "onProgress">>>;
}
