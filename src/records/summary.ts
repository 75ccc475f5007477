import type { MetricName } from "../metrics/metric-names.js";
import type { Spread } from "../metrics/statistics.js";
import type { Curves, Figures, Judgement, MeanPairs, Result, SetFacts, Verdict, WrongPair } from "./judgement.js";
import type { RunState } from "./run-record.js";
import type { RemedyName, RunSettings } from "./run-settings.js";
import type { Metrics, OperatingPoint, PairLeads, Test } from "./scores.js";
import { LEAD_KINDS } from "./scores.js";
import type { StudyRecord } from "./study-record.js";

export type MetricSpreads = Record<MetricName, Spread>;

/** One detector on one set, calibrated and at τ*: its `Result`, with each metric as a mean and its spread. */
export interface SetResult
  extends Pick<Figures, "undefinedMetrics" | "intervals" | "pairs" | "beyondLength" | "overBaselines">,
    Pick<Result, "verdict" | "warnings" | "slices" | "lines" | "rules" | "ownFlags" | "periods"> {
  /** The mean number of rows that its runs left unanswered, where they left any. */
  unanswered?: number;
  metrics: MetricSpreads;
  threshold: Spread;
  temperature: Spread;
  atValidationBudget: Record<keyof OperatingPoint, Spread>;
  pairsAtFullThreshold: MeanPairs | null;
}

export interface DetectorSummary {
  /** Unique in the summary, such as `codebert focal`, `codebert focal +windows` or `length`. */
  name: string;
  model: string;
  /** The folders under `runs/` that it is the mean of. None for a constant answer. */
  runs: string[];
  /** The metrics and verdict of `sets.test`. */
  test: MetricSpreads;
  verdict: Verdict;
  /** Each of the summary's `sets`. */
  sets: Record<string, SetResult>;
}

export interface BestDetector extends DetectorSummary {
  strategy: RunSettings["strategy"];
  /** All but the seed. */
  settings: RunSettings;
  /** The finished seeds, in the order of `runs`, and the planned ones that are not. */
  seeds: number[];
  missingSeeds: number[];
  /** Of this detector: all, and those whose every seed has finished. */
  configurations: { planned: number; finished: number };
  /** The name of an earlier detector that is the very same runs. */
  sameAs: string | null;
  valid: MetricSpreads;
}

export interface RunSummary {
  run: string;
  settings: RunSettings;
  role: "detector" | "baseline";
  state: RunState["state"];
  cause: string | null;
  /** An earlier cell of the grid names the same run. */
  repeat: boolean;
  /** It is behind a detector of `best`. */
  chosen: boolean;
  seconds: number | null;
  valid: Pick<Metrics, "f1" | "mcc" | "rocAuc" | "vdScore"> | null;
  test: RunSummary["valid"];
}

/** A model's distinct finished runs with one value of a setting that the grid varies, all else being equal. */
export interface Effect {
  model: string;
  setting: string;
  value: RunSettings[keyof RunSettings];
  runs: number;
  validMcc: Spread;
  testMcc: Spread;
  testRocAuc: Spread;
}

/** What a remedy is tested on: ROC-AUC, and on pairs the two balanced leads. */
export const REMEDY_FIGURES = ["rocAuc", ...LEAD_KINDS] as const;

/** On the rows of one set that the verdicts rest on, a detector with a remedy minus the one without it. */
export interface RemedyChange {
  /** Null on a set with one class. */
  rocAuc: Test | null;
  pairs: PairLeads | null;
  /** The figures that clearly changed, after Holm's correction. */
  raised: (typeof REMEDY_FIGURES)[number][];
  lowered: RemedyChange["raised"];
}

export interface RemedyEffect {
  /** Such as `reading` and `windows`. */
  remedy: RemedyName | "strategy";
  value: string;
  /** The names of the detectors of `best` with it and without it. */
  row: string;
  against: string;
  sets: Record<string, RemedyChange>;
}

/** Of a detector's run with the median validation MCC. */
export interface DetectorCurves {
  name: string;
  run: string;
  /** The mean training loss of the steps up to each `step`. Null unless it was trained in steps. */
  loss: { step: number[]; loss: number[] } | null;
  /** A set with one class has none. */
  sets: Record<string, Curves>;
  wrongPairs: Record<string, WrongPair[]>;
}

/** What `summary.json` holds. */
export interface Summary extends Pick<StudyRecord, "formatVersion" | "preset" | "data" | "scoring"> {
  /** Without the baselines. `done`, `failed` and `pending` count its distinct runs. */
  plan: Record<"runs" | "distinct" | RunState["state"], number>;
  /** What a reader must know: the study's notes, what marks the results, and what is missing. */
  notes: string[];
  /**
   * `test`, then `test-paired` and each `extra-<name>`, with the validation set that calibrates each. A set with copies
   * of training rows is followed by `<set>.unseen`, the rest of it.
   */
  sets: Record<string, SetFacts & { fittedOn: string; partOf?: string }>;
  /** Table 1: the best configuration of each model, strategy, LoRA rank and choice of remedies that has a finished run. */
  best: BestDetector[];
  /** The fitted baselines, then `flag-everything` and `prevalence`. */
  baselines: DetectorSummary[];
  effects: Effect[];
  /** For each two detectors that differ in one remedy alone. */
  remedies: RemedyEffect[];
  /** Every planned run, baselines included. */
  runs: RunSummary[];
  /** For figures. A detector with `sameAs` has those of the one it names. */
  curves: DetectorCurves[];
}

/** A summary, with the judgement of each test set that it was made from. */
export interface JudgedStudy extends Summary {
  judgements: Record<string, Judgement>;
}
