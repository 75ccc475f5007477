/** Why a row has no context, in the order in which each is decided. */
export const LACKS = [
  ...["other-language", "no-repository", "no-commit", "unknown-commit", "ambiguous-commit", "parent-missing"],
  ...["objects-missing", "not-found", "several-files", "other-half"],
] as const;
export type Lack = (typeof LACKS)[number];

/** What became of all rows. */
export interface ContextCounts {
  depth: number;
  /** The most characters of definitions that a row gets. */
  contextSize: number;
  rows: number;
  /** Rows whose function was found. It may still use nothing, and have no caller. */
  found: number;
  lacking: Record<Lack, number>;
  /** Found rows that had more context than fits. */
  cut: number;
  /** Over the found rows. Null without any. */
  medianItems: number | null;
  medianCharacters: number | null;
  /** The names that the found functions use. An unknown one has no definition in the repository, as the C library's. */
  names: { resolved: number; ambiguous: number; unknown: number };
  /** The paths of source files that were binary, too large or too slow to parse in some revision. */
  unparsedFiles: string[];
}

/** What `context` did. */
export interface ContextResult extends ContextCounts {
  /** Of the vulnerable rows and of the benign ones, how many there are and how many were found. */
  classes: Record<"vulnerable" | "benign", { rows: number; found: number }>;
  /** Each row without context, by its place among the rows, from 0. */
  without: { row: number; idx: string | null; project: string | null; reason: Lack }[];
  /** Sentences that count the rows which `where` and `pairBy` left out. */
  leftOut: string[];
}
