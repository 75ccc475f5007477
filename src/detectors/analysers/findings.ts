import { linesOf } from "../../data/changed-lines.js";
import type { Input } from "../../data/input.js";
import type { ToolFinding } from "../../data/predictions/remarks.js";
import { groupBy } from "../../support/group-by.js";
import type { Predicted } from "../detector.js";

/** `cwes` is used only by `--match-cwe`, and is not stored with a prediction. */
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
export interface Analysis {
  findings: readonly Finding[];
  unparsed: boolean;
}

export function analysesOf(report: ToolReport, names: readonly string[]): Analysis[] {
  const byFile = groupBy(report.findings, ({ file }) => file);
  const unparsed = new Set(report.unparsed);
  return names.map((name) => ({
    findings: (byFile.get(name) ?? []).map(({ file, ...finding }) => finding),
    unparsed: unparsed.has(name),
  }));
}

/** Merges two attempts at one function. A finding that both made counts once. */
export function joinAnalyses(first: Analysis, second: Analysis): Analysis {
  const isNew = ({ rule, line }: ToolFinding) => !first.findings.some((old) => old.rule === rule && old.line === line);
  return {
    findings: [...first.findings, ...second.findings.filter(isNew)],
    unparsed: first.unparsed && second.unparsed,
  };
}

/**
 * A row is flagged if it has a finding, and its score is the highest severity. A row that the tool could not parse
 * keeps the findings that it did get, since those are all that the tool's user would see.
 */
export function scoreFindings(analyses: readonly Analysis[], rows: readonly Input[]): Predicted {
  const findings = analyses.map((analysis) =>
    analysis.findings
      .map(({ cwes, ...finding }) => finding)
      .sort(
        (a, b) =>
          b.severity - a.severity || (a.line ?? 0) - (b.line ?? 0) || Number(a.rule > b.rule) - Number(a.rule < b.rule),
      ),
  );
  const unparsed = analyses.map((analysis) => analysis.unparsed);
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
