import type { LabelledRow } from "../data/row.js";
import { type Audit, CHECK_NAMES, type CheckName } from "../records/audit.js";
import { betweenParts } from "./checks/check.js";
import { CHECKS } from "./checks/checks.js";
import type { Corpus, Part } from "./corpus.js";
import { tally } from "./distribution.js";
import type { CheckedFinding } from "./run-checks.js";

/** The distinct rows that the findings name, in the parts for which `holds` is true. */
export function rowsOf(findings: readonly CheckedFinding[], holds: (part: Part) => boolean): LabelledRow[] {
  const entries = new Set(findings.flatMap(({ entries }) => entries.filter(({ part }) => holds(part))));
  return Array.from(entries, ({ row }) => row);
}

export function countChecks(findings: readonly CheckedFinding[], skipped: Audit["skipped"]): Audit["checks"] {
  const countRows = (some: CheckedFinding[]) => rowsOf(some, (part) => part !== "other").length;
  return CHECK_NAMES.map((check) => {
    const own = findings.filter((finding) => finding.check === check);
    const unfound = skipped.some((skip) => skip.check === check && !skip.partly) ? "skipped" : "passed";
    return {
      check,
      heuristic: CHECKS[check].heuristic,
      status: own.length > 0 ? "found" : unfound,
      findings: own.length,
      rows: countRows(own),
      rowsBesidesLeaks: countRows(own.filter((finding) => !finding.scope)),
    };
  });
}

/** For each two parts, how many rows of the later split are shared. Against the other dataset, our split is counted. */
export function countLeaks(corpus: Corpus, findings: readonly CheckedFinding[]): Audit["leaks"] {
  const namesCommits = new Set(corpus.entries.flatMap(({ part, commit }) => (commit === null ? [] : part)));
  return betweenParts(corpus.entries).flatMap(({ entries, between: [first, second] }) => {
    const [split, source] = second === "other" ? [first, second] : [second, first];
    if (split === "other") return [];
    const shared = findings.filter(({ between }) => between?.[0] === first && between[1] === second);
    const foundBy = (isCounted: (check: CheckName) => boolean) => {
      const counted = shared.filter(({ check }) => isCounted(check));
      return tally(rowsOf(counted, (part) => part === split));
    };
    const hasCommits = namesCommits.has(first) && namesCommits.has(second);
    return {
      split,
      source,
      of: tally(entries.filter(({ part }) => part === split).map(({ row }) => row)),
      code: foundBy((check) => CHECKS[check].leaks === "code"),
      exactCode: foundBy((check) => check === "duplicate"),
      commit: hasCommits ? foundBy((check) => CHECKS[check].leaks === "commit") : null,
    };
  });
}
