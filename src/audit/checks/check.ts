import { groupBy, groupKnown } from "../../support/group-by.js";
import { type Corpus, type Entry, inKnownLanguage, PARTS, type Pair, type Part } from "../corpus.js";

/** A finding as a check returns it, before its rows are named. */
export interface RawFinding {
  detail: string;
  entries: Entry[];
  /** For a leak or an overlap, the two parts that it joins, in the order of `PARTS`. */
  between?: readonly [Part, Part];
  /** For a finding about one pair. */
  pair?: Pair;
  /** For a function that lacks a fix, the pair that shows the fix. */
  lackedFix?: Pair;
  /** For two entries that look like a pair, and were not read as one. */
  likelyPair?: true;
}

export interface Check {
  /** The heading above the list of its findings within a split. */
  heading: string;
  /** What one finding is. */
  unit: "group" | "commit" | "pair" | "function";
  /** The words after the count of its functions or pairs: `brief` in a list, and `text` in a sentence. */
  summary?: { brief: string; text(count: number): string };
  /** What the terminal lists as "not checked" when it is skipped. Set it if a reader might assume that it passed. */
  missed?: string;
  /** What an example shows besides a few rows' code: how two of them differ, or the last lines of each. */
  shows?: "difference" | "end";
  /** Whether a finding is a guess that someone should read. */
  heuristic: boolean;
  doubtsLabels?: true;
  /** Whether it reads tokens, and so passes over unknown languages. */
  readsCode?: true;
  /** What two parts share in a finding that joins them, if it has such findings. */
  leaks?: "code" | "commit";
  /** Whether a finding's rows have much the same code, and so are no independent observations. */
  groupsAlike?: true;
  /** Why the check cannot run, or null when it can. */
  lacks?(corpus: Corpus): string | null;
  find(corpus: Corpus): RawFinding[];
  /** For a check of copies, whether two entries of a finding copy each other. Cleaning keeps one of those. */
  copies?(a: Entry, b: Entry): boolean;
}

export function lacksPairs(corpus: Corpus): string | null {
  return corpus.pairs.length === 0 ? "the dataset has no paired file" : null;
}

/** A finding for each pair in a known language for which `describe` returns a text. */
export function findInPairs(corpus: Corpus, describe: (pair: Pair) => string | null): RawFinding[] {
  return corpus.pairs.filter(inKnownLanguage).flatMap((pair) => {
    const detail = describe(pair);
    return detail === null ? [] : [{ detail, entries: [pair.vulnerable, pair.fixed], pair }];
  });
}

/** For each two parts that hold entries of `group`, those entries. */
export function betweenParts(group: readonly Entry[]): Required<Pick<RawFinding, "entries" | "between">>[] {
  const byPart = groupBy(group, (entry) => entry.part);
  const parts = PARTS.filter((part) => byPart.has(part));
  return parts.flatMap((first, i) =>
    parts.slice(i + 1).map((second) => ({
      entries: [first, second].flatMap((part) => byPart.get(part) ?? []),
      between: [first, second] as const,
    })),
  );
}

/** The groups of two or more entries with the same code apart from whitespace and comments. */
export function sameCode(entries: readonly Entry[]): Entry[][] {
  return [...groupKnown(entries, (entry) => entry.code).values()].filter((group) => group.length > 1);
}
