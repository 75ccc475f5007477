import { groupKnown } from "../../support/group-by.js";
import { type Corpus, ownEntries } from "../corpus.js";
import type { Check } from "./check.js";

const MIN_FUNCTIONS = 5;

function vulnerableByCommit(corpus: Corpus) {
  return groupKnown(ownEntries(corpus), (entry) => (entry.row.label === 1 ? entry.commit : null));
}

/** A commit that changes many functions seldom mends a flaw in each: some only follow a changed signature or name. */
export const tangledCommit: Check = {
  heuristic: true,
  lacks: (corpus) => (vulnerableByCommit(corpus).size === 0 ? "no vulnerable row names its commit" : null),
  find: (corpus) =>
    [...vulnerableByCommit(corpus)].flatMap(([commit, entries]) => {
      const functions = new Set(entries.map((entry) => entry.code)).size;
      if (functions < MIN_FUNCTIONS) return [];
      return [{ detail: `commit ${commit} labels ${functions} functions vulnerable`, entries }];
    }),
};
