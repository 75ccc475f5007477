import { InputError } from "../support/errors.js";
import { type Audit, CHECK_NAMES, type CheckName, type Finding } from "./audit.js";

/** What findings are chosen by: a check's name, a scope, or `all`. */
export const FINDING_KINDS = [...CHECK_NAMES, "leak", "overlap", "all"] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

/** What an audit can fail on. `all` does not include `time-order`, since that is not a fault of any row. */
export const GATE_KINDS = [...FINDING_KINDS, "time-order"] as const;
export type GateKind = (typeof GATE_KINDS)[number];

/** A finding, or splits that are out of time order, which names no rows. */
export type Failure = Omit<Finding, "check"> & { check: CheckName | "time-order" };

export function parseKinds<Kind extends GateKind>(names: readonly string[], kinds: readonly Kind[]): Kind[] {
  if (names.length === 0) throw new InputError(`Name some kinds of finding: ${kinds.join(", ")}.`);
  return [...new Set(names)].map((name) => {
    const kind = kinds.find((known) => known === name);
    if (!kind) throw new InputError(`"${name}" is no kind of finding. Choose from ${kinds.join(", ")}.`);
    return kind;
  });
}

export function isOfKind({ check, scope }: Pick<Finding, "check" | "scope">, kinds: readonly GateKind[]): boolean {
  return kinds.some((kind) => kind === "all" || kind === check || kind === scope);
}

/** The findings that fail a gate on `kinds`. A kind that the audit had to skip is an error, never a pass. */
export function failingFindings(audit: Audit, kinds: readonly FindingKind[]): Finding[];
export function failingFindings(audit: Audit, kinds: readonly GateKind[]): Failure[];
export function failingFindings(audit: Audit, kinds: readonly GateKind[]): Failure[] {
  const chosen = parseKinds(kinds, GATE_KINDS);
  const skip = audit.skipped.find(({ check, partly }) => !partly && chosen.some((kind) => kind === check));
  if (skip) throw new InputError(`Cannot fail on ${skip.check}, which was skipped: ${skip.reason}.`);
  const unknown = CHECK_NAMES.find(
    (name) => chosen.includes(name) && !audit.checks.some(({ check }) => check === name),
  );
  if (unknown)
    throw new InputError(`Cannot fail on ${unknown}: this audit is older than that check. Audit the data again.`);
  const findings = audit.findings.filter((finding) => isOfKind(finding, chosen));
  return [...findings, ...(chosen.includes("time-order") ? timeOrderFailures(audit) : [])];
}

function timeOrderFailures({ timeOrder, splits }: Audit): Failure[] {
  const ranges = timeOrder?.ranges ?? [];
  const undated = Object.keys(splits).find((split) => !ranges.some((range) => range.split === split));
  if (undated) throw new InputError(`Cannot fail on time-order: no row of ${undated} has a date.`);
  return ranges.slice(1).flatMap(({ split, first }, i) => {
    const detail = `${split} starts at ${first}, before ${ranges[i].split} ends at ${ranges[i].last}`;
    return first < ranges[i].last ? [{ check: "time-order" as const, detail, rows: [] }] : [];
  });
}
