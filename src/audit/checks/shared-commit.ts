import { groupKnown } from "../../support/group-by.js";
import { type Check, flagBetweenParts } from "./check.js";

export const sharedCommit: Check = {
  heuristic: false,
  lacks({ entries }) {
    const parts = groupKnown(entries, (entry) => (entry.commit === null ? null : entry.part)).size;
    if (parts === 0) return "no row names its commit";
    return parts === 1 ? "only one split names commits" : null;
  },
  find: ({ entries }) =>
    [...groupKnown(entries, (entry) => entry.commit)].flatMap(([commit, group]) =>
      flagBetweenParts(group, `commit ${commit}`),
    ),
};
