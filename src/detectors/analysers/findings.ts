import { linesOf } from "../../data/changed-lines.js";
import type { Input } from "../../data/input.js";
import type { ToolFinding } from "../../data/predictions/remarks.js";
import { groupBy } from "../../support/group-by.js";
import type { Predicted } from "../detector.js";

/** Its `cwes` serve to choose findings, and are no part of a prediction. */
type Finding = ToolFinding & { cwes?: readonly string[] };

/** What a tool said of some functions' files, by their names. */
export interface ToolReport {
  findings: (Finding & { file: string })[];
  /** The files that it could not parse, in whole or in part. */
  unparsed: string[];
}

export function joinReports(reports: readonly ToolReport[]): ToolReport {
  return {
    findings: reports.flatMap(({ findings }) => findings),
    unparsed: reports.flatMap(({ unparsed }) => unparsed),
  };
}

/** What a tool said of one function. */
export interface Reading {
  findings: readonly Finding[];
  unparsed: boolean;
}

export function readingsOf(report: ToolReport, names: readonly string[]): Reading[] {
  const byFile = groupBy(report.findings, ({ file }) => file);
  const unparsed = new Set(report.unparsed);
  return names.map((name) => ({
    findings: (byFile.get(name) ?? []).map(({ file, ...finding }) => finding),
    unparsed: unparsed.has(name),
  }));
}

/** All that two tries at one function found, with a finding of both counted once. */
export function joinReadings(first: Reading, second: Reading): Reading {
  const isNew = ({ rule, line }: ToolFinding) => !first.findings.some((old) => old.rule === rule && old.line === line);
  return {
    findings: [...first.findings, ...second.findings.filter(isNew)],
    unparsed: first.unparsed && second.unparsed,
  };
}

/**
 * A row is flagged if it has a finding, and scores as its most severe one. One that the tool could not parse has what
 * findings it did give, since those are all that its user would see.
 */
export function scoreFindings(readings: readonly Reading[], rows: readonly Input[]): Predicted {
  const findings = readings.map((reading) =>
    reading.findings
      .map(({ cwes, ...finding }) => finding)
      .sort(
        (a, b) =>
          b.severity - a.severity || (a.line ?? 0) - (b.line ?? 0) || Number(a.rule > b.rule) - Number(a.rule < b.rule),
      ),
  );
  const unparsed = readings.map((reading) => reading.unparsed);
  const linesIn = (own: ToolFinding[], row: number) =>
    [...new Set(own.flatMap(({ line }) => line ?? []))].filter((line) => line <= linesOf(rows[row].func).length);
  const unread = unparsed.filter(Boolean).length;
  const note = `It could not parse ${unread} of ${rows.length} functions, or has no rule for their language. They count with what findings it gave.`;
  return {
    notes: unread > 0 ? [note] : [],
    kind: "any-scale",
    scores: Float64Array.from(findings, (own) => own[0]?.severity ?? 0),
    flags: Uint8Array.from(findings, (own) => Number(own.length > 0)),
    lines: findings.map(linesIn),
    findings,
    unparsed,
  };
}
