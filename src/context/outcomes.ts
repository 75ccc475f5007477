import type { ContextItem } from "../data/context.js";
import { quantile } from "../metrics/statistics.js";
import { type ContextCounts, LACKS, type Lack } from "../records/context.js";
import { recordOf } from "../support/group-by.js";
import type { Chosen, ContextLimits } from "./choose-context.js";

/** A function's context, or why it has none. */
export type Outcome = Chosen | Lack;

export const itemsOf = (outcome: Outcome): ContextItem[] => (typeof outcome === "string" ? [] : outcome.items);

export function accountFor(
  outcomes: readonly Outcome[],
  { depth, contextSize }: Required<ContextLimits>,
  unparsedFiles: ReadonlySet<string>,
): ContextCounts {
  const found = outcomes.filter((outcome) => typeof outcome !== "string");
  const medianOf = (sizeOf: (items: ContextItem[]) => number) =>
    found.length > 0 ? quantile(Float64Array.from(found, ({ items }) => sizeOf(items)).sort(), 0.5) : null;
  return {
    depth,
    contextSize,
    rows: outcomes.length,
    found: found.length,
    lacking: recordOf(LACKS, (lack) => outcomes.filter((outcome) => outcome === lack).length),
    cut: found.filter(({ isCut }) => isCut).length,
    medianItems: medianOf((items) => items.length),
    medianCharacters: medianOf((items) => items.reduce((sum, { text }) => sum + text.length, 0)),
    names: recordOf(["resolved", "ambiguous", "unknown"], (key) =>
      found.reduce((sum, { names }) => sum + names[key], 0),
    ),
    unparsedFiles: [...unparsedFiles].sort(),
  };
}
