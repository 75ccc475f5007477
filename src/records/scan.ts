import type { ContextMode } from "../data/context.js";
import type { FixMatch, ToolFinding } from "../data/predictions/remarks.js";
import type { ContextCounts } from "./context.js";
import type { Budget, MeasuredFigures } from "./model-record.js";
import type { Remedies } from "./run-settings.js";
import type { Calibration } from "./tuning.js";

/** Lines and columns count from 1. Columns are in UTF-16 units, and `endColumn` is the one after the function. */
export interface FunctionPlace {
  /** With its namespaces and classes. */
  name: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export interface RankedFunction extends FunctionPlace {
  /** From 1, among all that were scored. */
  rank: number;
  /** From the scan's root. */
  file: string;
  language: string;
  /** Null where `score` is no probability, as an analyser's severity is not. */
  probability: number | null;
  score: number;
  /** Whether it reaches the model's own threshold. */
  flagged: boolean;
  /** Stays the same while the function keeps its file and its name. */
  fingerprint: string;
  /** The first few lines that the model names, in the file's numbering and the most suspect first. */
  lines: number[];
  /** The first of all that it names. Under `since`, the first that changed, or else the first changed line. */
  topLine: number | null;
  /** Under `since`, its score before the change. Null if it is new, or got no answer then. */
  scoreBefore?: number | null;
  /** An LLM's own words, an analyser's findings, and the known fixes that it lacks. Under `since`, only the new ones. */
  response?: string;
  findings?: ToolFinding[];
  matches?: FixMatch[];
}

export interface SourceFault {
  /** Under `partly-parsed` the functions that were found are still scored. Under any other cause, none are. */
  cause: "binary" | "unreadable" | "too-large" | "link" | "timeout" | "syntax" | "partly-parsed";
  detail: string;
}

export interface UnparsedFile extends SourceFault {
  file: string;
}

export interface ScanModel {
  /** As the user named it, without the folders of an absolute path. */
  name: string;
  /** The model or baseline that was trained, with any `+lora8`. Null, as is `calibration`, unless vulnassay trained it. */
  trainedAs: string | null;
  calibration: Calibration | null;
  /** That of `budget`, else τ*, or 0.5 without a calibration. */
  threshold: number;
  /** Null unless the model was saved with thresholds for false-positive budgets. */
  budget: Budget | null;
  /** Null for one that only ranks, and flags nothing. */
  flagsBy: "threshold" | "own-rule" | null;
  /** The languages that it was trained on, or that it reads. */
  languages: readonly string[];
  /** How this scan read functions, and how the model did when it was measured. Null where that doesn't apply. */
  reading: Remedies["reading"] | null;
  measuredReading: Remedies["reading"] | null;
  /** The same for what it read beside them. */
  context: ContextMode;
  measuredContext: ContextMode | null;
  /** At `threshold`. Null where its figures for this way of reading are unknown. */
  measured: MeasuredFigures | null;
}

export interface Scan {
  tool: "vulnassay scan";
  formatVersion: number;
  /** `summary` holds the sentences that the other formats open with. */
  model: ScanModel & { summary: string[] };
  /** The repository that holds the scanned path, else that path's own folder. It is never an absolute path. */
  root: string;
  /** The languages whose files were searched for. */
  languages: string[];
  since: { ref: string; commit: string } | null;
  /** How much context the functions got. Null where the model reads none. */
  context: ContextCounts | null;
  /** A function is listed if it reaches `threshold` and is among the `top`. */
  listing: { threshold: number; top: number | null };
  counts: {
    files: number;
    /** Source files and folders that ignore files left out. */
    ignored: number;
    excluded: number;
    scored: number;
    flagged: number;
    /** The scored functions that the change did not make worse. They are neither flagged nor listed. */
    noWorse: number;
    /** The scored functions that were too long to be read whole. */
    cut: number;
    /** The scored functions that are not listed, by the reason. */
    belowThreshold: number;
    beyondTop: number;
  };
  functions: RankedFunction[];
  /** The functions that an LLM or a program gave no answer for, or that an analyser could not parse. */
  unanswered: Pick<RankedFunction, "file" | "name" | "line">[];
  unparsed: UnparsedFile[];
  /** Under `since`, the first line of each change outside the functions. A `removed` one has the number that it had. */
  unscored: { file: string; line: number; text: string; removed: boolean }[];
}

/** The files whose functions, if they hold any, were all missed. A link's target is no part of the scanned path. */
export function unreadFiles({ unparsed }: Scan): UnparsedFile[] {
  return unparsed.filter(({ cause }) => cause !== "partly-parsed" && cause !== "link");
}

/** Whether the model answered for all the code. Only then does a scan without flags mean that it found nothing. */
export function isComplete(scan: Scan): boolean {
  return scan.unanswered.length === 0 && unreadFiles(scan).length === 0;
}

/** What `--fail-on` takes, each with how many of them a scan has. */
export const SCAN_FAILURES = {
  flagged: ({ counts }: Scan) => counts.flagged,
  listed: ({ functions }: Scan) => functions.length,
  unanswered: ({ unanswered }: Scan) => unanswered.length,
  unparsed: ({ unparsed }: Scan) => unparsed.length,
};
