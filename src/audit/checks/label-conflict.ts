import { ownEntries } from "../corpus.js";
import { type Check, sameCode } from "./check.js";

export const labelConflict: Check = {
  heuristic: false,
  find: (corpus) =>
    sameCode(ownEntries(corpus)).flatMap((entries) => {
      const vulnerable = entries.filter((entry) => entry.row.label === 1).length;
      const benign = entries.length - vulnerable;
      if (vulnerable === 0 || benign === 0) return [];
      return [
        {
          detail: `the same code is labelled vulnerable in ${vulnerable} of its rows and benign in ${benign}`,
          entries,
        },
      ];
    }),
};
