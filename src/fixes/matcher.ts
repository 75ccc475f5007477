import { languageOf } from "../languages/languages.js";
import { groupBy, groupKnown } from "../support/group-by.js";
import { type Code, codeOf, type Lexed } from "./code.js";
import { anchorsOf, indexOf } from "./fix-index.js";
import { likenessTo, signatureOf } from "./signature.js";
import { Suspect } from "./suspect.js";

/** A signature that fits the fixed code of this many functions with other names describes an idiom, and no flaw. */
const COMMON = 3;

/** Why a pair is not used, in words that follow a count of pairs. */
export const DROP_REASONS = {
  cosmetic: "with a cosmetic fix",
  traceless: "with no trace to match",
  undone: "that another pair undoes",
  common: "whose code is too common",
};
type DropReason = keyof typeof DROP_REASONS;

interface LexedPair {
  vulnerable: Lexed;
  fixed: Lexed;
  commit: string | null;
  isCosmetic: boolean;
}

/** A fix that a function lacks. `pair` is its index among the learnt pairs, and `lines` are those that it would change. */
export interface Lack {
  pair: number;
  lines: number[];
}

export interface Matcher {
  /** For each pair, why it is not used, or null. */
  dropped: (DropReason | null)[];
  /** The fix of the most similar function comes first. */
  lackedBy(source: Lexed): Lack[];
}

const nameOf = (source: Lexed) => languageOf(source)?.functionName(source.func) ?? source.func;

export function learnFixes(pairs: readonly LexedPair[]): Matcher {
  const byCommit = groupKnown(pairs, ({ commit, isCosmetic }) => (isCosmetic ? null : commit));
  const signatures = pairs.map(({ vulnerable, fixed, commit }) => {
    // A dataset may hold one pair twice.
    const isOneOfSeveral = byCommit.get(commit)?.some((other) => other.vulnerable.func !== vulnerable.func) ?? false;
    return signatureOf(codeOf(vulnerable), codeOf(fixed), isOneOfSeveral);
  });
  const anchors = anchorsOf(signatures);
  const candidatesFor = indexOf(anchors);
  const dropped = pairs.map(({ isCosmetic }, pair): DropReason | null => {
    const { lost, halves } = signatures[pair];
    if (isCosmetic) return "cosmetic";
    if (lost.length === 0 || halves[0].shapes.length === 0) return "traceless";
    return anchors[pair].length > 0 ? null : "common";
  });
  const matchesOf = (source: Lexed, code: Code, own?: number) => {
    let suspect: Suspect | undefined;
    return candidatesFor(code.shapes).flatMap((pair) => {
      if (pair === own || dropped[pair]) return [];
      suspect ??= new Suspect(source, code);
      const likeness = likenessTo(signatures[pair], suspect);
      return likeness ? [{ pair, ...likeness }] : [];
    });
  };

  // Some signatures match another pair's fixed half. That alone does not drop them, since a function may be fixed twice.
  const inFixedCode = pairs.flatMap(({ fixed }, other) =>
    matchesOf(fixed, signatures[other].halves[1], other).map(({ pair }) => ({ pair, other })),
  );
  for (const [pair, fits] of groupBy(inFixedCode, (fit) => fit.pair)) {
    const [vulnerable, fixed] = signatures[pair].halves;
    const undoing = signatureOf(fixed, vulnerable, false);
    const hadFix = (other: number) =>
      likenessTo(undoing, new Suspect(pairs[other].vulnerable, signatures[other].halves[0]));
    const names = new Set([pairs[pair].vulnerable, ...fits.map(({ other }) => pairs[other].fixed)].map(nameOf));
    if (fits.some(({ other }) => hadFix(other))) dropped[pair] = "undone";
    else if (names.size > COMMON) dropped[pair] = "common";
  }
  return {
    dropped,
    lackedBy: (source) =>
      matchesOf(source, codeOf(source))
        .sort((a, b) => b.share - a.share || a.pair - b.pair)
        .map(({ pair, lines }) => ({ pair, lines: lines() })),
  };
}
