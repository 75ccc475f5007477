import { type Audit, CHECK_NAMES, type CheckName, type Finding } from "../records/audit.js";
import { type FindingKind, isOfKind } from "../records/finding-kinds.js";
import type { OnProgress } from "../support/progress.js";
import type { RawFinding } from "./checks/check.js";
import { CHECKS } from "./checks/checks.js";
import { type Corpus, nameRow, ownEntries } from "./corpus.js";
import { countOf } from "./distribution.js";

export interface CheckedFinding extends RawFinding {
  check: CheckName;
  scope?: Finding["scope"];
}

/** The checks that can give a finding of these kinds. */
export function checksFor(kinds: readonly FindingKind[]): CheckName[] {
  const scoped = kinds.includes("leak") || kinds.includes("overlap");
  return CHECK_NAMES.filter((check) => isOfKind({ check }, kinds) || (scoped && CHECKS[check].leaks));
}

export function runChecks(corpus: Corpus, names: readonly CheckName[], onProgress?: OnProgress) {
  const findings: CheckedFinding[] = [];
  const skipped: Audit["skipped"] = [];
  names.forEach((check, i) => {
    onProgress?.({ type: "progress", task: "Checking", done: i, total: names.length, unit: "checks" });
    const reason = CHECKS[check].lacks?.(corpus);
    if (reason) skipped.push({ check, reason });
    else {
      if (CHECKS[check].readsCode) skipped.push(...skippedLanguages(corpus, check));
      for (const finding of CHECKS[check].find(corpus)) findings.push({ ...finding, check, scope: scopeOf(finding) });
    }
  });
  onProgress?.({ type: "progress", task: "Checking", done: names.length, total: names.length, unit: "checks" });
  return { findings, skipped };
}

/** Says which rows a check that reads tokens has passed over, if any. */
export function skippedLanguages(corpus: Corpus, check: string): Audit["skipped"] {
  const entries = ownEntries(corpus);
  const others = countOf(entries, (entry) => entry.language === null);
  if (others === 0) return [];
  const compared = "only as exact text";
  if (others === entries.length)
    return [{ check, reason: `the code is in an unknown language, and is compared ${compared}` }];
  const rows = `${others.toLocaleString("en")} of ${entries.length.toLocaleString("en")} rows`;
  return [{ check, reason: `for the ${rows} in an unknown language, which are compared ${compared}`, partly: true }];
}

function scopeOf({ between }: RawFinding): Finding["scope"] {
  return between && (between[1] === "other" ? "overlap" : "leak");
}

/** Why the dataset cannot have a leak or an overlap, for each that it cannot. */
export function skippedScopes({ files, entries }: Corpus): Audit["skipped"] {
  const skipped: Audit["skipped"] = [];
  if (new Set(files.map((file) => file.split)).size < 2) {
    skipped.push({ check: "leak", reason: "the dataset has one split" });
  }
  if (entries.at(-1)?.part !== "other") skipped.push({ check: "overlap", reason: "no --against dataset was given" });
  return skipped;
}

export function withRowNames(finding: CheckedFinding): Finding {
  const { check, scope, detail, entries, pair, likelyPair, lackedFix } = finding;
  // If any entry is only in a paired file, all are named there, so that the file is not taken for a copy of its split.
  const view = pair || entries.some((entry) => entry.places[0].file.data.paired) ? "paired" : "full";
  const named = (other: boolean) =>
    entries.filter((entry) => (entry.part === "other") === other).map((entry) => nameRow(entry, view));
  return {
    check,
    ...(scope && { scope }),
    detail,
    ...(likelyPair && { likelyPair }),
    rows: named(false),
    ...(lackedFix && { fixRows: [lackedFix.vulnerable, lackedFix.fixed].map((half) => nameRow(half, "paired")) }),
    ...(scope === "overlap" && { otherRows: named(true) }),
  };
}
