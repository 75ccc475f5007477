import { resemblance } from "../../audit/similar-sets.js";
import { groupBy } from "../../support/group-by.js";
import { withoutWhitespace } from "../../support/text.js";

/** A function as one commit has it. */
export interface Version {
  file: string;
  name: string;
  language: string;
  text: string;
  tokens: Int32Array;
  /** Equal for the same code apart from whitespace and comments, as in the audit. */
  code: number;
}

/** Shares of token 5-grams. Functions of one name in two files are often unrelated, and those of two names usually are. */
export const MIN_RESEMBLANCE_MOVED = 0.3;
export const MIN_RESEMBLANCE_RENAMED = 0.5;

const isAnonymous = ({ name }: Version) => name.endsWith("<anonymous>");
const place = ({ file, name }: Version) => `${file}\0${name}`;
const signature = ({ text }: Version) => withoutWhitespace(text.split(/\{|:[ \t]*\n/, 1)[0]);

/** From the surest. Each pairs functions that have the same key, and the least resemblance, the most alike first. */
const PASSES: readonly { key: (version: Version) => string | number; least?: number }[] = [
  { key: (version) => `${place(version)}\0${version.code}` },
  // Unchanged, in a file or a class of another name.
  { key: ({ code }) => code },
  // Overloads, and the definitions in the branches of an `#if`.
  { key: (version) => `${place(version)}\0${signature(version)}` },
  { key: place },
  { key: ({ name }) => name, least: MIN_RESEMBLANCE_MOVED },
  { key: ({ language }) => language, least: MIN_RESEMBLANCE_RENAMED },
];

/** Finds what became of each function that a commit's files held. One that is no key of the result was deleted. */
export function matchFunctions(before: readonly Version[], after: readonly Version[]): Map<Version, Version> {
  const matches = new Map<Version, Version>();
  const free = new Set(after);
  for (const { key, least = 0 } of PASSES) {
    const arrivals = groupBy(free, key);
    const candidates = before.flatMap((old) =>
      (matches.has(old) ? [] : (arrivals.get(key(old)) ?? [])).flatMap((current) => {
        const score = old.code === current.code ? 1 : resemblance(old.tokens, current.tokens);
        return score >= Math.max(least, isAnonymous(old) ? MIN_RESEMBLANCE_MOVED : 0) ? [{ old, current, score }] : [];
      }),
    );
    for (const { old, current } of candidates.sort((a, b) => b.score - a.score)) {
      if (!matches.has(old) && free.delete(current)) matches.set(old, current);
    }
  }
  return matches;
}
