import type { CheckName } from "../../records/audit.js";
import { groupKnown } from "../../support/group-by.js";
import { agreeing } from "../../support/text.js";
import { type Corpus, type Entry, ownEntries, type Pair } from "../corpus.js";
import { byContext, differsInContext, hasBothLabels } from "../same-context.js";
import { describeCosmetic } from "../trivial-changes.js";
import { betweenParts, type Check, findInPairs, lacksPairs, type RawFinding, sameCode } from "./check.js";
import { describeMismatch } from "./mismatched-pair.js";
import { findMissingFixes } from "./missing-fix.js";
import { areNearCopies, findNearCopies } from "./near-copies.js";

/** A commit that changes this many functions seldom fixes a flaw in each: some only follow a changed signature or name. */
const TANGLED_FUNCTIONS = 5;

/** Every check. Their names are also in `CHECK_NAMES`, which sets the order in which they run. */
export const CHECKS: Record<CheckName, Check> = {
  duplicate: {
    heading: "Copies within a split",
    unit: "group",
    summary: {
      brief: "repeated within a split",
      text: () => "are exact copies within a split, so their code counts more than once.",
    },
    heuristic: false,
    leaks: "code",
    groupsAlike: true,
    find: (corpus) => sameCode(corpus.entries).flatMap(findCopies),
    copies: () => true,
  },

  "near-duplicate": {
    heading: "Near-copies within a split",
    unit: "group",
    summary: {
      brief: "with a near-copy in their split",
      text: () => "have a near-copy in their own split, so it is less varied than its size suggests.",
    },
    missed: "near-copies of code in an unknown language",
    shows: "difference",
    heuristic: false,
    readsCode: true,
    leaks: "code",
    groupsAlike: true,
    find: ({ entries }) => findNearCopies(entries),
    copies: areNearCopies,
  },

  "label-conflict": {
    heading: "Code with both labels",
    unit: "group",
    summary: {
      brief: "with conflicting labels",
      text: () => "have the same code as one with the opposite label, so some of those labels are wrong.",
    },
    heuristic: false,
    doubtsLabels: true,
    groupsAlike: true,
    find: (corpus) =>
      sameCode(ownEntries(corpus))
        .flatMap(byContext)
        .filter(hasBothLabels)
        .map((entries) => {
          const vulnerable = entries.filter((entry) => entry.row.label === 1).length;
          const benign = entries.length - vulnerable;
          const detail = `the same code is labelled vulnerable in ${vulnerable} of its rows and benign in ${benign}`;
          return { detail, entries };
        }),
  },

  "shared-commit": {
    heading: "Shared commits",
    unit: "commit",
    heuristic: false,
    leaks: "commit",
    lacks({ entries }) {
      const parts = groupKnown(entries, (entry) => (entry.commit === null ? null : entry.part)).size;
      if (parts === 0) return "no row names its commit";
      return parts === 1 ? "only one split names commits" : null;
    },
    find: ({ entries }) =>
      [...groupKnown(entries, (entry) => entry.commit)].flatMap(([commit, group]) =>
        betweenParts(group).map((shared) => ({ ...shared, detail: `commit ${commit}` })),
      ),
  },

  "cosmetic-fix": {
    heading: "Fixes that look cosmetic",
    unit: "pair",
    summary: {
      brief: "with a cosmetic fix",
      text: (count) => `${agreeing(count, "has", "have")} a fix that looks cosmetic, so the label is doubtful.`,
    },
    heuristic: true,
    doubtsLabels: true,
    readsCode: true,
    lacks: lacksPairs,
    find: (corpus) => findInPairs(corpus, (pair) => (isFixedInContext(pair) ? null : describeCosmetic(pair))),
  },

  "tangled-commit": {
    heading: "Commits that label many functions vulnerable",
    unit: "commit",
    summary: {
      brief: "from very large commits",
      text: () => "come from commits that label many functions vulnerable at once, so some may have no flaw.",
    },
    heuristic: true,
    lacks: (corpus) => (vulnerableByCommit(corpus).size === 0 ? "no vulnerable row names its commit" : null),
    find: (corpus) =>
      [...vulnerableByCommit(corpus)].flatMap(([commit, entries]) => {
        const functions = new Set(entries.map((entry) => entry.code)).size;
        if (functions < TANGLED_FUNCTIONS) return [];
        return [{ detail: `commit ${commit} labels ${functions} functions vulnerable`, entries }];
      }),
  },

  "mismatched-pair": {
    heading: "Pairs of unrelated functions",
    unit: "pair",
    summary: {
      brief: "of unrelated functions",
      text: (count) =>
        `${agreeing(count, "seems", "seem")} to hold two different functions, not a function and its fix.`,
    },
    heuristic: true,
    doubtsLabels: true,
    readsCode: true,
    lacks: lacksPairs,
    find: (corpus) => findInPairs(corpus, describeMismatch),
  },

  "broken-function": {
    heading: "Functions that look empty, cut off or unbalanced",
    unit: "function",
    summary: {
      brief: "with broken code",
      text: (count) =>
        `${agreeing(count, "looks", "look")} empty, cut off or unbalanced, and a model may learn to spot that damage.`,
    },
    shows: "end",
    heuristic: true,
    readsCode: true,
    find: (corpus) =>
      ownEntries(corpus).flatMap((entry) => {
        if (entry.bracketsMatch) return [];
        const detail = entry.code === null ? "empty: it has no code" : entry.language?.describeBreak(entry.row.func);
        return detail ? [{ detail, entries: [entry] }] : [];
      }),
  },

  "missing-fix": {
    heading: "Benign functions that lack one of the dataset's fixes",
    unit: "function",
    summary: {
      brief: "benign but without a known fix",
      text: (count) =>
        `${agreeing(count, "is", "are")} labelled benign but ${agreeing(count, "seems", "seem")} to lack a fix that a pair makes, so the label or that pair is doubtful.`,
    },
    heuristic: true,
    doubtsLabels: true,
    readsCode: true,
    lacks: lacksPairs,
    find: findMissingFixes,
  },
};

/** The same code in two splits, or twice with one label in one split. Both labels in one split are a conflict. */
function findCopies(group: Entry[]): RawFinding[] {
  const alike = groupKnown(group, (entry) => (entry.part === "other" ? null : `${entry.part} ${entry.row.label}`));
  const within = [...alike.values()].filter((entries) => entries.length > 1).map((entries) => ({ entries }));
  return [...betweenParts(group), ...within].map((copies) => {
    const verbatim = copies.entries.every(({ row }) => row.func === copies.entries[0].row.func);
    return { ...copies, detail: verbatim ? "the same text" : "the same code apart from whitespace and comments" };
  });
}

function isFixedInContext(pair: Pair): boolean {
  return pair.vulnerable.row.func === pair.fixed.row.func && differsInContext(pair);
}

function vulnerableByCommit(corpus: Corpus) {
  return groupKnown(ownEntries(corpus), (entry) => (entry.row.label === 1 ? entry.commit : null));
}
