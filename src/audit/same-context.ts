import { contextText, type Definition } from "../data/context.js";
import { groupBy } from "../support/group-by.js";
import { withoutWhitespace } from "../support/text.js";
import type { Entry, Pair } from "./corpus.js";

export const contextOf = ({ places }: Entry): readonly Definition[] =>
  places.find(({ row }) => row.context)?.row.context ?? [];

/** Equal for contexts that differ only in whitespace, files and line numbers. */
const contextKey = (entry: Entry) => withoutWhitespace(contextText(contextOf(entry)));

export const differsInContext = ({ vulnerable, fixed }: Pair) => contextKey(vulnerable) !== contextKey(fixed);

export const hasBothLabels = (entries: readonly Entry[]) => new Set(entries.map(({ row }) => row.label)).size > 1;

/** Splits entries that have the same code into groups that also have the same context. */
export const byContext = (entries: readonly Entry[]) => [...groupBy(entries, contextKey).values()];
