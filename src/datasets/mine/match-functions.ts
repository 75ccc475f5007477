import { resemblance, shingleSet } from "../../audit/similar-sets.js";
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

/** Unchanged code, in its own place, or else in a file or a class of another name. */
const SAME_CODE = [(version: Version) => `${place(version)}\0${version.code}`, ({ code }: Version) => String(code)];

/** From the surest. Each pairs functions that have the same key, and the least resemblance, the most alike first. */
const PASSES: readonly { key: (version: Version) => string; least?: number }[] = [
  // Overloads, and the definitions in the branches of an `#if`.
  { key: (version) => `${place(version)}\0${signature(version)}` },
  { key: place },
  { key: ({ name }) => name, least: MIN_RESEMBLANCE_MOVED },
  { key: ({ language }) => language, least: MIN_RESEMBLANCE_RENAMED },
];

/** How many functions one is compared with. It keeps the cost of a commit that rewrites a whole tree linear. */
const MOST_RIVALS = 32;

/** Gives a function's possible successors: all of a few, and of many those that share most of its rare 5-grams. */
function successorsAmong(arrivals: readonly Version[]): (old: Version) => readonly Version[] {
  if (arrivals.length <= MOST_RIVALS) return () => arrivals;
  const holders = groupBy(
    arrivals.flatMap((version) => Array.from(shingleSet(version.tokens), (shingle) => ({ shingle, version }))),
    ({ shingle }) => shingle,
  );
  return ({ tokens }) => {
    const sharing = Array.from(shingleSet(tokens), (shingle) => holders.get(shingle) ?? []);
    const votes = groupBy(sharing.filter(({ length }) => length <= MOST_RIVALS).flat(), ({ version }) => version);
    const ranked = [...votes].sort(([, a], [, b]) => b.length - a.length);
    return ranked.slice(0, MOST_RIVALS).map(([version]) => version);
  };
}

/** Finds what became of each function that a commit's files held. One that is no key of the result was deleted. */
export function matchFunctions(before: readonly Version[], after: readonly Version[]): Map<Version, Version> {
  const matches = new Map<Version, Version>();
  const free = new Set(after);
  const match = (old: Version, current?: Version) => {
    if (current && !matches.has(old) && free.delete(current)) matches.set(old, current);
  };
  const unmatched = () => before.filter((old) => !matches.has(old));
  for (const key of SAME_CODE) {
    const arrivals = groupBy([...free].reverse(), key);
    for (const old of unmatched()) match(old, arrivals.get(key(old))?.pop());
  }
  for (const { key, least = 0 } of PASSES) {
    const successors = new Map(Array.from(groupBy(free, key), ([own, group]) => [own, successorsAmong(group)]));
    const candidates = unmatched().flatMap((old) =>
      (successors.get(key(old))?.(old) ?? []).flatMap((current) => {
        const score = resemblance(old.tokens, current.tokens);
        return score >= Math.max(least, isAnonymous(old) ? MIN_RESEMBLANCE_MOVED : 0) ? [{ old, current, score }] : [];
      }),
    );
    for (const { old, current } of candidates.sort((a, b) => b.score - a.score)) match(old, current);
  }
  return matches;
}
