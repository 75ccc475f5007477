import type { Audit } from "../records/audit.js";
import { editDistance } from "../support/edit-distance.js";
import { runTask, type ThreadOptions } from "../support/pool.js";
import { inKnownLanguage, nameRow, type Pair } from "./corpus.js";
import { countOf, distribution, doublingEdges } from "./distribution.js";
import { PAIR_SIMILARITIES } from "./pair-similarity.js";
import { trivialChanges } from "./trivial-changes.js";

const HUNDREDTHS = Array.from({ length: 101 }, (_, i) => i / 100);

export async function measureSimilarity(pairs: readonly Pair[], options: ThreadOptions): Promise<Audit["similarity"]> {
  if (pairs.length === 0) return null;
  const texts = pairs.map(({ vulnerable, fixed }) => [vulnerable.row.func, fixed.row.func] as const);
  const size = texts.flat().reduce((sum, { length }) => sum + length, 0);
  const similarities = await runTask(PAIR_SIMILARITIES, texts, { ...options, size: 4 * size });
  const above = (bound: number) => countOf(similarities, (similarity) => similarity > bound) / pairs.length;
  const { histogram, ...quartiles } = distribution(similarities, HUNDREDTHS);
  return { pairs: pairs.length, ...quartiles, above90: above(0.9), above95: above(0.95), histogram };
}

export function measureFixes(pairs: readonly Pair[]): Audit["fixes"] {
  if (pairs.length === 0) return null;
  const lines = pairs.map(({ vulnerable, fixed }) =>
    editDistance(linesOf(vulnerable.row.func), linesOf(fixed.row.func)),
  );
  const known = pairs.filter(inKnownLanguage);
  const tokens = known.map(({ vulnerable, fixed }) => editDistance(vulnerable.tokens, fixed.tokens));
  const growth = pairs.map(({ vulnerable, fixed }) => fixed.row.func.length - vulnerable.row.func.length);
  const constantOnly = known.filter((pair) => trivialChanges(pair)?.includes("constants"));
  return {
    pairs: pairs.length,
    lines: distribution(lines, doublingEdges(9)),
    tokens: known.length > 0 ? distribution(tokens, doublingEdges(12)) : null,
    fixLonger: countOf(growth, (characters) => characters > 0) / pairs.length,
    fixShorter: countOf(growth, (characters) => characters < 0) / pairs.length,
    constantOnly: constantOnly.map((pair) => nameRow(pair.vulnerable, "paired")),
  };
}

/** Without blank lines or indentation, which datasets made from patches often alter. */
function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}
