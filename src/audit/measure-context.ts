import { contextText } from "../data/context.js";
import { ALPHA } from "../metrics/inference.js";
import { signTest } from "../metrics/pairs.js";
import { holm, quantile } from "../metrics/statistics.js";
import type { Audit, ContextLean } from "../records/audit.js";
import { withoutWhitespace } from "../support/text.js";
import { sameCode } from "./checks/check.js";
import { type Corpus, type Entry, nameRow, ownEntries, type Pair } from "./corpus.js";
import { countOf } from "./distribution.js";
import { byContext, contextOf, differsInContext, hasBothLabels } from "./same-context.js";
import { CONTEXT_TRAITS } from "./shortcuts/context-traits.js";

/** A function from its name on, since datasets often lack the return type. */
const fromName = (code: string) => withoutWhitespace(code.slice(Math.max(0, code.search(/\b\w+\s*\(/))));

/** The validation and test functions that are also a definition in the context of a training row. */
function inTrainingContext(entries: readonly Entry[]) {
  const training = entries.filter(({ part }) => part === "train");
  const ownerOfText = new Map(training.flatMap((entry) => contextOf(entry).map(({ text }) => [text, entry])));
  const owners = new Map([...ownerOfText].map(([text, entry]) => [fromName(text), entry]));
  return entries.flatMap((entry) => {
    const owner = entry.part !== "train" && owners.get(fromName(entry.row.func));
    return owner ? [{ row: nameRow(entry), trainingRow: nameRow(owner) }] : [];
  });
}

/**
 * A sign test for each trait, over the pairs whose halves differ in it, with Holm's correction. It finds small gaps that
 * ROC-AUC would miss.
 */
function leansOf(pairs: readonly Pair[]): ContextLean[] {
  const leans = CONTEXT_TRAITS.map(({ high, low, isGiven, of }) => {
    const gaps = pairs.map(({ vulnerable, fixed }) => of(contextOf(vulnerable)) - of(contextOf(fixed)));
    const [higher, lower] = [countOf(gaps, (gap) => gap > 0), countOf(gaps, (gap) => gap < 0)];
    const [right, wrong] = [Math.max(higher, lower), Math.min(higher, lower)];
    return { rule: `${higher >= lower ? high : low} means vulnerable`, isGiven, right, wrong };
  });
  const adjusted = holm(leans.map(({ right, wrong }) => signTest(right, wrong)));
  return leans.map((lean, place) => ({ ...lean, beyondChance: adjusted[place] < ALPHA }));
}

/** Undefined for a dataset without context. */
export function measureContext(corpus: Corpus): Audit["context"] {
  const entries = ownEntries(corpus);
  const sizes = Float64Array.from(entries, (entry) => contextText(contextOf(entry)).length).filter(Boolean);
  if (sizes.length === 0) return undefined;
  const toldApart = sameCode(entries)
    .filter(hasBothLabels)
    .flatMap((group) => byContext(group).filter((alike) => !hasBothLabels(alike)));
  return {
    rows: entries.length,
    withContext: sizes.length,
    medianSize: quantile(sizes.sort(), 0.5),
    toldApart: toldApart.flat().length,
    pairs: corpus.pairs.length,
    differingPairs: countOf(corpus.pairs, differsInContext),
    leans: corpus.pairs.length > 0 ? leansOf(corpus.pairs) : [],
    inTraining: inTrainingContext(entries),
  };
}
