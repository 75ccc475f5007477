import { ownEntries } from "../corpus.js";
import type { Check } from "./check.js";

export const brokenFunction: Check = {
  heuristic: true,
  readsCode: true,
  find: (corpus) =>
    ownEntries(corpus).flatMap((entry) => {
      if (entry.code === null) return [{ detail: "empty: it has no code", entries: [entry] }];
      const detail = entry.language?.describeBreak(entry.row.func) ?? null;
      return detail === null ? [] : [{ detail, entries: [entry] }];
    }),
};
