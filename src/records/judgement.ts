import type { PredictionOptions, Predictions } from "../data/predictions/options.js";
import type { PredictionsFile } from "../data/read-predictions.js";
import type { ReliabilityBin } from "../metrics/calibration.js";
import type { Estimate } from "../metrics/inference.js";
import type { MetricName, Metrics } from "../metrics/metric-table.js";
import type { Pair, PairOutcomes } from "../metrics/pairs.js";
import type { Units } from "../metrics/units.js";
import type { PairExcerpt } from "./excerpt.js";
import type { Figures, MeanPairs, Measurement, OperatingPoint } from "./figures.js";
import type { FindingKind } from "./finding-kinds.js";
import type { JudgedRows } from "./judged-rows.js";
import type { LineResult } from "./lines.js";
import type { Note } from "./notes.js";
import type { NoiseEffect } from "./review-estimate.js";
import type { PairLeads, ScoringOptions } from "./scores.js";
import type { Periods, Shift, Slices } from "./slices.js";
import type { Tuning } from "./tuning.js";
import type { Verdict } from "./verdict.js";

/** What some labelled rows can support, whatever the detector. */
export interface SetFacts {
  rows: number;
  vulnerable: number;
  pairs: number;
  /** What the bootstrap draws whole, and how many of them there are. */
  unit: Units["kind"];
  units: number;
  resamples: number;
  seed: number;
  fprBudget: number;
  allowedFalsePositives: number;
  /** The share of the lines that `recallAtEffort` reads, and the prevalence of `precisionAtPrevalence`. */
  effort: number;
  prevalence?: number;
  /** Where each row is a group of functions, the columns that made the groups. */
  groupBy?: string[];
  /** The columns that the user named to slice by, and whether they named an effort. A terminal shows only those. */
  asked?: { slices: string[]; effort: boolean };
  /** The rule "the shorter one is vulnerable": the share of pairs it gets right, and that with ties as a half. */
  shorterIsVulnerable: { right: number; pairRanking: number } | null;
}

/** Where a run's predictions came from, and how they were read. */
export interface Origin {
  file: string;
  kind: Predictions["kind"];
  matchedBy: string;
  columns: PredictionsFile["columns"];
  /** How many rows are unanswered or unread. */
  invalid: number;
  notes: string[];
}

/** One run of a detector on the whole set. */
export interface RunResult extends Tuning, Measurement {
  thresholdSource: "option" | "validation" | "file" | "default";
  /** These three are null without validation scores. `uncalibrated` is at 0.5. */
  temperature: number | null;
  atValidationBudget: OperatingPoint | null;
  uncalibrated: Metrics | null;
  predictions?: Origin;
}

/** What one rule of an analyser finds, or all its rules together. */
export interface RuleFigures {
  findings: number;
  /** The rows with a finding, and how many of them are vulnerable. */
  flagged: number;
  vulnerable: number;
  precision: number | null;
  /** The findings in the vulnerable halves of pairs, and how many of them the fix has too, by their rules. */
  beforeFix: number;
  afterFix: number;
  pairs: PairOutcomes | null;
}

export interface RulesResult {
  all: RuleFigures;
  /** Those that flag the most come first. */
  byRule: (RuleFigures & { rule: string })[];
  /** The positions of the rows that it could not parse. */
  unparsed: number[];
}

/** A detector by the flags that it gave itself, as means over its runs. */
export interface OwnFlags {
  metrics: Metrics;
  pairs: MeanPairs | null;
}

/** One detector or baseline. Its figures are of the whole set, and its verdict is of the unseen rows. */
export interface Result extends Figures {
  name: string;
  verdict: Verdict;
  /** On the rows with no copy in the training data. Null where that data is unknown, or those rows lack a class. */
  unseen: Figures | null;
  /** How many rows a run left unanswered, how many more were not read, and how many pairs have either, as means over the runs. */
  unanswered: number;
  unread: number;
  unansweredPairs: number;
  /** A constant answer has no slices and no runs. */
  slices: Slices | null;
  /** Where it names lines and the data has true ones. */
  lines?: LineResult;
  /** Of an analyser. */
  rules?: RulesResult;
  /** Of an LLM or an analyser whose flags came from a threshold. */
  ownFlags?: OwnFlags;
  /** With training data or a `cutoff`, for each of project, CWE and date that the rows have. */
  generalisation?: Shift[];
  /** With `cutoff`, on the dated ones of the rows that the verdict rests on. */
  periods?: Periods;
  /** Of the run that figures draw: the worst few, or for hard labels the first hundred reversed ones. */
  wrongPairs: WrongPair[];
  runs: RunResult[];
}

/** `a` minus `b`, on the same resamples of the rows that the verdicts rest on. */
export interface Difference extends Omit<Estimate, "p"> {
  a: string;
  b: string;
  metric: MetricName;
  /** Whether this metric says which of the two is better. */
  decides: boolean;
  /** Null where a test would mislead, and `reason` then says why. */
  p: number | null;
  adjustedP: number | null;
  reason: string | null;
  /** With the deciding metric on pairs, the differences of their figures beyond length. */
  beyondLength: PairLeads | null;
  /** Against yes-or-no answers: the detector with scores, the share of the rows that both flag, and its figure there. */
  matched?: { name: string; share: number; value: number };
}

/** What figures draw of one run of a detector, thinned and rounded. */
export interface Curves {
  name: string;
  rocAuc: number | null;
  /** On the histogram's probabilities. Null where the flags came from none. */
  threshold: number | null;
  /** From (0, 0) to (1, 1), densest at low false-positive rates. Join the points with straight lines. */
  roc: { fpr: number[]; tpr: number[] };
  /** By rising recall. Each precision holds back to the recall before it. */
  precisionRecall: { recall: number[]; precision: number[] };
  /** The share of the lines read, highest score first, and of the vulnerable rows found. Absent without line counts. */
  effort?: { read: number[]; found: number[] };
  /** `raw` is null for scores that were no probabilities, and `calibrated` where nothing was calibrated. */
  reliability: { raw: ReliabilityBin[] | null; calibrated: ReliabilityBin[] | null };
  /** The probabilities by class, or else the scores, over their own range. Bin i runs from `edges[i]` to `edges[i + 1]`. */
  histogram: { edges: number[]; benign: number[]; vulnerable: number[] };
}

/** A pair whose fix outscores its vulnerable half, by the rows' positions. */
export interface WrongPair extends Pair {
  /** Probabilities, where the run has them. Null for hard labels, which flag the fix alone. */
  scores: Record<keyof Pair, number> | null;
  excerpt?: PairExcerpt;
  /** The first lines that the run names in the vulnerable half. */
  named?: number[];
  /** An LLM's own words on each half. */
  responses?: Record<keyof Pair, string>;
}

/** A pair on which two detectors' flags differ. */
export interface DifferingPair extends Pair, Pick<WrongPair, "excerpt"> {
  /** Which of the two flags the vulnerable half alone. */
  correct: "a" | "b" | "neither";
  /** For each of the two, whether it flags the vulnerable half and the fix. */
  flagged: [vulnerable: boolean, fixed: boolean][];
}

/** What every command says of its detectors on one labelled set. */
export interface Judgement {
  data: SetFacts & {
    /** How many rows have a copy or near-copy in the training data. Null where that data is unknown. */
    copies: number | null;
    /** The rows that are left without those, and without the other halves of their pairs. */
    unseen: SetFacts | null;
  };
  scoring: ScoringOptions;
  /** What unanswered rows counted as, and how many rows that left out. Null where there were none. */
  invalid: { rule: NonNullable<PredictionOptions["invalid"]>; omitted: number } | null;
  detectors: Result[];
  /** The fitted ones, then the constant answers `flag-everything` and `prevalence`. */
  baselines: Result[];
  differences: Difference[];
  /** Where `evaluate` has two detectors and pairs. `pairs` lists only the first few of each of the `counts`. */
  differingPairs?: { counts: Record<DifferingPair["correct"], number>; pairs: DifferingPair[] };
  /** Where a part of the training data stood in for validation data. */
  validationSetAside?: true;
  /** Of the rows that the verdicts rest on. Hard labels have none. */
  curves: Curves[];
  messages: Note[];
}

/** What to call a detector's rows that have no prediction. */
export function missingWord({ unanswered, unread }: Pick<Result, "unanswered" | "unread">): string {
  return unread > 0 ? `${unanswered > 0 ? "unanswered or " : ""}unread` : "unanswered";
}

export function resultNamed({ detectors, baselines }: Judgement, name: string): Result {
  return [...detectors, ...baselines].find((result) => result.name === name) as Result;
}

/** The judgement of `evaluate`, with the file that it is of. */
export interface FileJudgement extends Judgement {
  data: Judgement["data"] & {
    file: string;
    sha256: string;
    /** The file's own name for each column that was read. */
    columns?: Record<string, string>;
  };
  /** What an audit left out. `rows` includes the other halves of flagged pairs. */
  without: { audit: string; checks: FindingKind[]; rows: number } | null;
  /** What the wrong labels that a review found mean for this set. */
  labelNoise?: NoiseEffect;
  /** The metrics that the user chose for the table to quote. */
  tableColumns?: MetricName[];
}

/** The judgement of each set that `evaluate` or `compare` was given, and the rows behind it where they are known. */
export interface Evaluated {
  command: "evaluate" | "compare";
  sets: Record<string, FileJudgement>;
  rows: Record<string, JudgedRows | undefined>;
}
