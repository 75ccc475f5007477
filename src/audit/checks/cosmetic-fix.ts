import type { Pair } from "../corpus.js";
import { trivialChanges } from "../trivial-changes.js";
import { type Check, flagPairs, lacksPairs } from "./check.js";

export const cosmeticFix: Check = {
  heuristic: true,
  readsCode: true,
  lacks: lacksPairs,
  find: (corpus) => flagPairs(corpus, describeCosmetic),
};

function describeCosmetic(pair: Pair): string | null {
  if (pair.vulnerable.row.func === pair.fixed.row.func) return "nothing changed";
  const changes = trivialChanges(pair);
  if (changes === null || changes.includes("constants")) return null;
  return `only ${changes.join(" and ")} changed`;
}
