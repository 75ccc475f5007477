import { learnFixes } from "../../fixes/matcher.js";
import { counted, listOf } from "../../support/text.js";
import { type Corpus, type Entry, ownEntries, type Pair } from "../corpus.js";
import { describeCosmetic } from "../trivial-changes.js";
import type { RawFinding } from "./check.js";
import { describeMismatch } from "./mismatched-pair.js";

const lexed = ({ row, language, tokens }: Entry) => ({ func: row.func, language: language?.name, tokens });

const nameOf = ({ row, language }: Entry) => language?.functionName(row.func);

/** Ignores fixes that shorten the code. Many are reversed or damaged pairs, which would blame sound functions. */
const isTrusted = (pair: Pair) =>
  pair.fixed.tokens.length >= pair.vulnerable.tokens.length && describeMismatch(pair) === null;

/**
 * A finding for each benign function that lacks one of the dataset's own fixes, naming the closest fix. The function
 * must have the same name as the fixed one, since a similar sibling may well be sound.
 */
export function findMissingFixes(corpus: Corpus): RawFinding[] {
  const pairs = corpus.pairs.filter(isTrusted);
  const { lackedBy } = learnFixes(
    pairs.map((pair) => ({
      vulnerable: lexed(pair.vulnerable),
      fixed: lexed(pair.fixed),
      commit: pair.vulnerable.commit ?? pair.fixed.commit,
      isCosmetic: describeCosmetic(pair) !== null,
    })),
  );
  const names = new Set(pairs.map(({ vulnerable }) => nameOf(vulnerable)));
  return ownEntries(corpus).flatMap((entry) => {
    const lacks = entry.row.label === 0 && names.has(nameOf(entry)) ? lackedBy(lexed(entry)) : [];
    const [closest, ...others] = lacks.filter(({ pair }) => nameOf(pairs[pair].vulnerable) === nameOf(entry));
    if (!closest) return [];
    const lackedFix = pairs[closest.pair];
    const fix = lackedFix.vulnerable.row.cves ? `the fix of ${listOf(lackedFix.vulnerable.row.cves)}` : "a fix";
    const more = others.length > 0 ? `, and ${counted(others.length, "other")}` : "";
    return [{ detail: `it lacks ${fix} at line ${closest.lines[0]}${more}`, entries: [entry], lackedFix }];
  });
}
