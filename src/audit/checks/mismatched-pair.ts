import type { Pair } from "../corpus.js";
import { resemblance } from "../similar-sets.js";
import { trivialChanges } from "../trivial-changes.js";

/** If a half has no name, the halves are different functions when they share less than this of their 5-grams. */
const MIN_RESEMBLANCE_UNNAMED = 0.05;
const MIN_RESEMBLANCE_MOVED = 0.4;
const INNER_AFFIX = /^_+|(?:_(?:impl|internal|ex)|Impl|Internal|Ex)$/g;

/** Why a pair's halves seem to be two different functions, or null. */
export function describeMismatch(pair: Pair): string | null {
  const { vulnerable, fixed } = pair;
  if (vulnerable.code === null || fixed.code === null || vulnerable.code === fixed.code) return null;
  const [before, after] = [vulnerable, fixed].map(({ language, row }) => language?.functionName(row.func) ?? null);
  if (before === null || after === null) {
    const unrelated = resemblance(vulnerable.tokens, fixed.tokens) < MIN_RESEMBLANCE_UNNAMED;
    return unrelated ? "the function and its fix share almost no code" : null;
  }
  if (sameName(before, after) || wasRenamed(pair, before, after)) return null;
  return `${before} is paired with ${after}`;
}

/** Only names changed, or the body moved behind a wrapper that took its name. */
function wasRenamed(pair: Pair, before: string, after: string): boolean {
  if (trivialChanges(pair)?.every((change) => change === "names")) return true;
  const moved = before.replace(INNER_AFFIX, "") === after.replace(INNER_AFFIX, "");
  return moved && resemblance(pair.vulnerable.tokens, pair.fixed.tokens) >= MIN_RESEMBLANCE_MOVED;
}

/** A method may have moved into or out of its class's definition. */
function sameName(a: string, b: string): boolean {
  return a === b || a.endsWith(`::${b}`) || b.endsWith(`::${a}`);
}
