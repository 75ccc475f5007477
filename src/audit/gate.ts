import type { Audit, Finding } from "../records/audit.js";
import { type FindingKind, isOfKind, parseKinds } from "../records/finding-kinds.js";
import { InputError } from "../support/errors.js";

/** The findings that fail a gate on `kinds`. A kind that the audit had to skip is an error, never a pass. */
export function failingFindings(audit: Audit, kinds: readonly FindingKind[]): Finding[] {
  const chosen = parseKinds(kinds);
  const skip = audit.skipped.find(({ check }) => chosen.some((kind) => kind === check));
  if (skip) throw new InputError(`Cannot fail on ${skip.check}, which was skipped: ${skip.reason}.`);
  return audit.findings.filter((finding) => isOfKind(finding, chosen));
}
