import type { Test } from "../metrics/inference.js";
import type { MetricName, Metrics } from "../metrics/metric-table.js";
import type { Spread } from "../metrics/statistics.js";
import type { Difference, Judgement } from "./judgement.js";
import type { RunState } from "./run-record.js";
import type { RemedyName, RunSettings } from "./run-settings.js";
import { LEAD_KINDS, type PairLeads } from "./scores.js";
import type { StudyRecord } from "./study-record.js";
import type { Tuning } from "./tuning.js";

/** A detector in the configuration that did best on validation. */
export interface ChosenDetector {
  /** Unique in the study, such as `codebert focal` or `codebert focal +windows`. */
  name: string;
  model: string;
  strategy: RunSettings["strategy"];
  /** All but the seed. */
  settings: RunSettings;
  /** The folders under `runs/` that it is the mean of. */
  runs: string[];
  /** The finished seeds, in the order of `runs`, and the planned ones that are not. */
  seeds: number[];
  missingSeeds: number[];
  /** How many configurations this detector has, and how many of them have finished every seed. */
  configurations: { planned: number; finished: number };
  /** The name of an earlier detector that is the very same runs, and stands for it in the judgements. */
  sameAs: string | null;
  valid: Record<MetricName, Spread>;
}

/** Each finished run's figures on each set, by the run's folder. */
export type RunFigures = Map<string, Record<string, Tuning & { metrics: Metrics }>>;

export interface RunSummary {
  run: string;
  settings: RunSettings;
  role: "detector" | "baseline";
  state: RunState["state"];
  cause: string | null;
  /** An earlier cell of the grid names the same run. */
  repeat: boolean;
  /** Whether it is one of the runs of a detector in `best`. */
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

/** What real context must beat: the function alone, and the function with another's context. */
export const CONTROLS = ["none", "shuffled"] as const;
export type Control = (typeof CONTROLS)[number];

/** On the rows of one set that the verdicts rest on, a detector with real context minus each control that was run. */
export interface ContextChange extends Record<Control, Difference | null> {
  /** Whether both differences are clearly above 0, after Holm's correction over all the study's contrasts. */
  beatsBoth: boolean;
}

export interface ContextEffect {
  /** The name of the detector of `best` that reads real context. */
  row: string;
  sets: Record<string, ContextChange>;
}

/** The run that charts show for a detector or baseline: the one with the median validation MCC. */
export interface DrawnRun {
  name: string;
  run: string;
  /** The mean training loss of the steps up to each `step`. Null unless it was trained in steps. */
  loss: { step: number[]; loss: number[] } | null;
}

/** The judgement of each of a study's test sets, and how its detectors were chosen. */
export interface StudyResults extends Pick<StudyRecord, "preset" | "data" | "scoring" | "tableColumns"> {
  judgements: Record<string, Judgement>;
  /** Without the baselines. `done`, `failed` and `pending` count its distinct runs. */
  plan: Record<"runs" | "distinct" | RunState["state"], number>;
  /** What a reader must know: the study's notes, what marks the results, and what is missing. */
  notes: string[];
  /** Table 1: the best configuration of each model, strategy, LoRA rank and choice of remedies that has a finished run. */
  best: ChosenDetector[];
  effects: Effect[];
  /** For each two detectors that differ in one remedy alone. */
  remedies: RemedyEffect[];
  /** For each detector that reads real context and has a control. Absent where there is none. */
  context?: ContextEffect[];
  /** Every planned run, baselines included. */
  runs: RunSummary[];
  curves: DrawnRun[];
}
