import type { ContextItem } from "../data/context.js";
import type { ContextCounts, Lack } from "./context.js";

export const FUNCTIONS_FILE = "functions.jsonl";
export const PAIRS_FILE = "functions_paired.jsonl";

/** Why a function is labelled vulnerable. The first that holds is recorded. */
export const LABEL_RULES = ["only-function", "named-function", "named-file", "doubtful"] as const;
export type LabelRule = (typeof LABEL_RULES)[number];

/** What became of a commit, in the order in which each is decided. */
export const OUTCOMES = [
  ...["mined", "withdrawn", "no-commit", "unknown", "ambiguous", "release", "range-end", "old-link"],
  ...["series", "revert", "merge", "root"],
  ...["parent-missing", "objects-missing", "no-source", "tests-only", "unparsed", "no-function", "cosmetic"],
  ...["several-functions", "other-changes", "repeat"],
] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Why a function of a mined commit's source files has no row. */
export const OMISSIONS = ["copy", "later-vulnerable", "unlabelled", "added", "cosmetic"] as const;
export type Omission = (typeof OMISSIONS)[number];

/** A line of either file. Only `target`, `label_rule` and `lines` tell the classes apart. */
export interface MinedRow {
  /** A hash, so that it says nothing of the label, and rows from several repositories keep distinct ids. */
  idx: number;
  project: string;
  commit_id: string;
  commit_date: string;
  commit_message: string;
  cve: string[];
  cwe: string[];
  /** As the fix leaves it, in both halves of a pair. */
  file_name: string;
  func_name: string;
  language: string;
  func: string;
  target: 0 | 1;
  /** A fixed function has its vulnerable half's rule. */
  label_rule: LabelRule | "unchanged";
  /** The lines that the fix changes, from 1. Empty in a benign function, and in one that the fix deletes. */
  lines: number[];
  /** Under `context`. Empty where none was found. */
  context?: ContextItem[];
}

/** A function that a commit changes or deletes, other than cosmetically. */
export interface ChangeAccount {
  /** Both as they were before the commit. */
  file: string;
  name: string;
  /** Null where no rule labels it. */
  rule: LabelRule | null;
  /** Its rows, where it has them. */
  vulnerableIdx?: number;
  fixedIdx?: number;
  /** Why a labelled function lacks one of its rows, or both. */
  note?: string;
}

export interface CommitAccount {
  /** In full, or null where the repository has none such. */
  commit: string | null;
  /** How the list names it, each time that it does. */
  given: string[];
  cve: string[];
  outcome: Outcome;
  detail?: string;
  changes: ChangeAccount[];
}

/** What `mine` made, and what became of each commit. */
export interface MineManifest {
  tool: "vulnassay mine";
  formatVersion: number;
  project: string;
  /** The files and folders that named the fixes, with the columns that were read from each table. */
  fixes: { path: string; columns?: string[] }[];
  grep: string | null;
  doubtful: boolean;
  counts: {
    /** How often a commit was named, or an entry named none. It exceeds the commits where entries share one. */
    listed: number;
    /** Commits that had an advisory's text, without which only the first rule can hold. */
    described: number;
    vulnerable: number;
    benign: number;
    pairs: number;
    rules: Record<LabelRule, number>;
    outcomes: Record<Outcome, number>;
    omitted: Record<Omission, number>;
  };
  /** Under `context`, with each row that has none. */
  context?: ContextCounts & { without: { idx: number; reason: Lack }[] };
  /** From the oldest, after the entries that name no commit of the repository. */
  commits: CommitAccount[];
}
