import { InputError } from "../support/errors.js";
import type { Audit, Finding } from "./audit.js";
import { CHECK_NAMES, type CheckName } from "./audit.js";

/** What findings are chosen by: a check's name, a scope, or `all`. */
export const FINDING_KINDS = [...CHECK_NAMES, "leak", "overlap", "all"] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

export function parseKinds(names: readonly string[]): FindingKind[] {
  if (names.length === 0) throw new InputError(`Name some kinds of finding: ${FINDING_KINDS.join(", ")}.`);
  return [...new Set(names)].map((name) => {
    const kind = FINDING_KINDS.find((known) => known === name);
    if (!kind) throw new InputError(`"${name}" is no kind of finding. Choose from ${FINDING_KINDS.join(", ")}.`);
    return kind;
  });
}

export function isOfKind({ check, scope }: Pick<Finding, "check" | "scope">, kinds: readonly FindingKind[]): boolean {
  return kinds.some((kind) => kind === "all" || kind === check || kind === scope);
}

/** The checks that can give a finding of these kinds. */
export function checksFor(kinds: readonly FindingKind[]): CheckName[] {
  const joining: CheckName[] = ["duplicate", "near-duplicate", "shared-commit"];
  const scoped = kinds.includes("leak") || kinds.includes("overlap");
  return CHECK_NAMES.filter((check) => isOfKind({ check }, kinds) || (scoped && joining.includes(check)));
}

/** The findings that fail a gate on `kinds`. A kind that the audit had to skip is an error, never a pass. */
export function failingFindings(audit: Audit, kinds: readonly FindingKind[]): Finding[] {
  const chosen = parseKinds(kinds);
  const skip = audit.skipped.find(({ check, partly }) => !partly && chosen.some((kind) => kind === check));
  if (skip) throw new InputError(`Cannot fail on ${skip.check}, which was skipped: ${skip.reason}.`);
  return audit.findings.filter((finding) => isOfKind(finding, chosen));
}
