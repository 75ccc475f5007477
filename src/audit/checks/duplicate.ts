import { groupKnown } from "../../support/group-by.js";
import type { Entry } from "../corpus.js";
import { type Check, type Flag, flagBetweenParts, sameCode } from "./check.js";

/** The same code in two splits, or twice with one label in one split. Both labels in one split are a conflict. */
export const duplicate: Check = {
  heuristic: false,
  find: (corpus) => sameCode(corpus.entries).flatMap(flagCopies),
  copies: () => true,
};

function flagCopies(group: Entry[]): Flag[] {
  const alike = groupKnown(group, (entry) => (entry.part === "other" ? null : `${entry.part} ${entry.row.label}`));
  const within = [...alike.values()].filter((entries) => entries.length > 1).map((entries) => ({ entries }));
  return [...flagBetweenParts(group, ""), ...within].map((flag) => ({ ...flag, detail: describe(flag.entries) }));
}

function describe(copies: readonly Entry[]): string {
  const verbatim = copies.every((entry) => entry.row.func === copies[0].row.func);
  return verbatim ? "the same text" : "the same code apart from whitespace and comments";
}
