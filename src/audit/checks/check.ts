import { groupBy, groupKnown } from "../../support/group-by.js";
import { type Corpus, type Entry, inKnownLanguage, PARTS, type Pair, type Part } from "../corpus.js";

/** A finding, before its rows are named. */
export interface Flag {
  detail: string;
  entries: Entry[];
  /** For what two parts share: those parts, in the order of `PARTS`. */
  between?: readonly [Part, Part];
  /** For a finding about one pair. */
  pair?: Pair;
  /** For two entries that look like a pair, and were not read as one. */
  likelyPair?: true;
}

export interface Check {
  /** Whether a finding is a guess that someone should read. */
  heuristic: boolean;
  /** Whether it reads tokens, and so passes over unknown languages. */
  readsCode?: boolean;
  /** Why the check cannot run, or null when it can. */
  lacks?(corpus: Corpus): string | null;
  find(corpus: Corpus): Flag[];
  /** For a check of copies, of which cleaning keeps one: whether two entries of a finding copy each other. */
  copies?(a: Entry, b: Entry): boolean;
}

export function lacksPairs(corpus: Corpus): string | null {
  return corpus.pairs.length === 0 ? "the dataset has no paired file" : null;
}

/** A flag for each pair in a known language that `describe` has words for. */
export function flagPairs(corpus: Corpus, describe: (pair: Pair) => string | null): Flag[] {
  return corpus.pairs.filter(inKnownLanguage).flatMap((pair) => {
    const detail = describe(pair);
    return detail === null ? [] : [{ detail, entries: [pair.vulnerable, pair.fixed], pair }];
  });
}

/** A flag for each two parts that hold some of `group`. */
export function flagBetweenParts(group: readonly Entry[], detail: string): Flag[] {
  const byPart = groupBy(group, (entry) => entry.part);
  const parts = PARTS.filter((part) => byPart.has(part));
  return parts.flatMap((first, i) =>
    parts.slice(i + 1).map((second) => ({
      detail,
      entries: [first, second].flatMap((part) => byPart.get(part) ?? []),
      between: [first, second] as const,
    })),
  );
}

/** The groups of two or more entries with the same code apart from whitespace and comments. */
export function sameCode(entries: readonly Entry[]): Entry[][] {
  return [...groupKnown(entries, (entry) => entry.code).values()].filter((group) => group.length > 1);
}
