import type { Label } from "../../data/row.js";
import type { Telltale } from "../../records/audit.js";
import { CHECKS } from "../checks/checks.js";
import { type Corpus, type Entry, mainFiles, nameRow } from "../corpus.js";
import { countOf } from "../distribution.js";
import { evenSample } from "../examples.js";
import type { CheckedFinding } from "../run-checks.js";
import { describeFeature, type Feature, finderOf, indexFeatures, type Occurrences } from "./features.js";
import { MatchedSample, type Shares } from "./matched-sample.js";

/** A tell-tale marks at least this share of one class, and this many times its share of the other. */
const MIN_SHARE = 0.05;
const MIN_RATIO = 4;
/** The chance of naming any feature at all, if none is related to the label. */
const ALPHA = 0.05;
/** Rarer features can pass no test, so they do not count as tried. */
const MIN_ROWS = 5;
/** A feature is merged into a stronger one of its class if this share of its rows have that one too. */
const SAME_ROWS = 0.8;
const MAX_NAMED = 6;
const MAX_ALIKE = 5;
const EXAMPLES = 3;
const EXAMPLE_WIDTH = 120;

interface Candidate extends Feature {
  /** Whether it is the feature's absence that marks the class. `rows` and `shares` then describe the absence. */
  absent: boolean;
  rows: number[];
  shares: Shares;
  marks: Label;
}

/** The tokens, parts of names, words and marks of layout that give the label away in the first split, strongest first. */
export function findTelltales(corpus: Corpus, findings: readonly CheckedFinding[]): Telltale[] {
  const splits = mainFiles(corpus.files).map((file) => ({
    split: file.split,
    entries: corpus.entries.filter(({ places }) => places[0].file === file),
  }));
  const copies = findings.filter(({ check }) => CHECKS[check].groupsAlike).map(({ entries }) => entries);
  const [searched, ...others] = splits;
  const named = mergeAlike(search(new MatchedSample(searched?.entries ?? [], copies)));
  const test = named.length > 0 && others.find(({ split }) => split === "test");
  const inTest = test && new MatchedSample(test.entries, copies);

  return named.flatMap(([candidate, ...alike]) => {
    const { kind, text, absent, marks } = candidate;
    const find = finderOf(candidate);
    const marked = new Set(splits.flatMap(({ entries }) => entries.filter((entry) => find(entry) >= 0 !== absent)));
    const sharesIn = (entries: readonly Entry[]) =>
      [0, 1].map((label) => {
        const own = entries.filter(({ row }) => row.label === label);
        return own.length > 0 ? countOf(own, (entry) => marked.has(entry)) / own.length : null;
      });
    const plain = sharesIn(searched.entries);
    // A gap that shows only within strata tells a model nothing by itself.
    if ((plain[marks] ?? 0) < 2 * (plain[1 - marks] ?? 0)) return [];
    const examples = evenSample(
      searched.entries.filter((entry) => entry.row.label === marks && marked.has(entry)),
      EXAMPLES,
    );
    const isForm = kind === "layout" || kind === "comment-word";
    return {
      feature: describeFeature(candidate, absent),
      kind,
      text: text.toWellFormed(),
      absent,
      marks: marks === 1 ? "vulnerable" : "benign",
      splits: Object.fromEntries(
        splits.map(({ split, entries }) => {
          const [benign, vulnerable] = sharesIn(entries);
          return [split, { vulnerable, benign }];
        }),
      ),
      matched: { vulnerable: candidate.shares[1], benign: candidate.shares[0] },
      inTest: inTest ? judgeInTest(candidate, inTest, marked) : null,
      removedByCompact: isForm && examples.every(({ language }) => language !== null),
      alike: alike
        .filter((one) => one.text !== text.toLowerCase())
        .slice(0, MAX_ALIKE)
        .map((one) => describeFeature(one, one.absent)),
      examples: examples.map((entry) => ({ row: nameRow(entry), ...lineAt(entry.row.func, find(entry)) })),
    };
  });
}

function gapOf({ shares, marks }: Pick<Candidate, "shares" | "marks">): number {
  return shares[marks] - shares[1 - marks];
}

/** Bonferroni's correction on the bound P(|z| ≥ t) ≤ 2 exp(−t² / 2), which holds for few groups too. */
function search(sample: MatchedSample): Candidate[] {
  const tried = indexFeatures(sample.entries).filter(({ rows }) => rows.length >= MIN_ROWS);
  const threshold = Math.sqrt(2 * Math.log((2 * tried.length) / ALPHA));
  return tried
    .flatMap((feature) => asCandidate(feature, sample) ?? [])
    .filter((candidate) => gapOf(candidate) > threshold * sample.standardError(candidate.rows));
}

/** The feature, or else its absence, if that is common in one class and rare in the other. */
function asCandidate({ kind, text, rows }: Occurrences, sample: MatchedSample): Candidate | null {
  const present = sample.shares(rows);
  for (const absent of [false, true]) {
    const shares: Shares = absent ? [1 - present[0], 1 - present[1]] : present;
    const marks = shares[1] > shares[0] ? 1 : 0;
    if (shares[marks] < Math.max(MIN_SHARE, MIN_RATIO * shares[1 - marks])) continue;
    const having = new Set(rows);
    const marked = [...sample.entries.keys()].filter((place) => having.has(place) !== absent);
    return { kind, text, absent, rows: marked, shares, marks };
  }
  return null;
}

/** Each of the strongest candidates, followed by the weaker ones that mark mostly the same rows. */
function mergeAlike(candidates: readonly Candidate[]): Candidate[][] {
  const strength = (candidate: Candidate) => Math.round(1e6 * gapOf(candidate));
  const merged: { rows: Set<number>; members: Candidate[] }[] = [];
  for (const candidate of candidates.toSorted((a, b) => strength(b) - strength(a) || b.marks - a.marks)) {
    const stronger = merged.find(
      ({ rows, members }) =>
        members[0].marks === candidate.marks &&
        countOf(candidate.rows, (place) => rows.has(place)) >= SAME_ROWS * candidate.rows.length,
    );
    if (stronger) stronger.members.push(candidate);
    else if (merged.length < MAX_NAMED) merged.push({ rows: new Set(candidate.rows), members: [candidate] });
  }
  return merged.map(({ members }) => members);
}

/**
 * A tell-tale holds if its gap in test is two standard errors above 0. It fades if the gap is two standard errors below
 * half the gap in training. That test uses at least the error that the training shares imply, since a feature that
 * never occurs in test has an error of 0.
 */
function judgeInTest(candidate: Candidate, test: MatchedSample, marked: ReadonlySet<Entry>): Telltale["inTest"] {
  if (test.entries.length === 0) return "unclear";
  const rows = [...test.entries.keys()].filter((place) => marked.has(test.entries[place]));
  const gap = gapOf({ shares: test.shares(rows), marks: candidate.marks });
  const error = test.standardError(rows);
  const share = (candidate.shares[0] + candidate.shares[1]) / 2;
  const leastError = Math.sqrt((share * (1 - share)) / test.weight);
  if (gap + 2 * Math.max(error, leastError) < gapOf(candidate) / 2) return "fades";
  return gap > 2 * error + 1e-9 ? "holds" : "unclear";
}

/** The line at an offset, or the first line where that is −1. A long one is cut around the offset. */
function lineAt(text: string, offset: number): { line: number; text: string } {
  const at = Math.max(0, offset);
  const before = text.slice(0, at).split("\n");
  const start = at - Math.min(before[before.length - 1].length, EXAMPLE_WIDTH / 2);
  const [line] = text.slice(start, start + EXAMPLE_WIDTH).split("\n");
  return { line: before.length, text: line.toWellFormed() };
}
