import { type Audit, CHECK_NAMES } from "../records/audit.js";
import { groupBy } from "../support/group-by.js";
import { CHECKS } from "./checks/checks.js";
import { type Corpus, type Entry, PARTS } from "./corpus.js";
import { countOf } from "./distribution.js";
import type { CheckedFlag } from "./run-checks.js";

export function entriesOf(flags: readonly CheckedFlag[], holds: (entry: Entry) => boolean): Set<Entry> {
  return new Set(flags.flatMap((flag) => flag.entries.filter(holds)));
}

export function tally(entries: Iterable<Entry>) {
  return { rows: countOf(entries, () => true), vulnerable: countOf(entries, (entry) => entry.row.label === 1) };
}

export function countChecks(flags: readonly CheckedFlag[], skipped: Audit["skipped"]): Audit["checks"] {
  const rowsOf = (some: CheckedFlag[]) => entriesOf(some, (entry) => entry.part !== "other").size;
  return CHECK_NAMES.map((check) => {
    const own = flags.filter((flag) => flag.check === check);
    const unfound = skipped.some((skip) => skip.check === check && !skip.partly) ? "skipped" : "passed";
    return {
      check,
      heuristic: CHECKS[check].heuristic,
      status: own.length > 0 ? "found" : unfound,
      findings: own.length,
      rows: rowsOf(own),
      rowsBesidesLeaks: rowsOf(own.filter((flag) => !flag.scope)),
    };
  });
}

/** For each two parts, how many rows of the later split, or of the split that meets the other dataset, are shared. */
export function countLeaks(corpus: Corpus, flags: readonly CheckedFlag[]): Audit["leaks"] {
  const byPart = groupBy(corpus.entries, (entry) => entry.part);
  const parts = PARTS.filter((part) => byPart.has(part));
  const namesCommits = (part: (typeof parts)[number]) => byPart.get(part)?.some((entry) => entry.commit !== null);
  return parts.flatMap((first, i) =>
    parts.slice(i + 1).flatMap((second) => {
      const [split, source] = second === "other" ? [first, second] : [second, first];
      if (split === "other") return [];
      const shared = flags.filter(({ between }) => between?.[0] === first && between[1] === second);
      const sharing = (...checks: string[]) => {
        const chosen = shared.filter((flag) => checks.includes(flag.check));
        return tally(entriesOf(chosen, (entry) => entry.part === split));
      };
      return {
        split,
        source,
        of: tally(byPart.get(split) ?? []),
        code: sharing("duplicate", "near-duplicate"),
        exactCode: sharing("duplicate"),
        commit: namesCommits(first) && namesCommits(second) ? sharing("shared-commit") : null,
      };
    }),
  );
}
