import { linesOf } from "../../data/changed-lines.js";
import type { Input } from "../../data/input.js";
import type { ToolFinding } from "../../data/predictions/remarks.js";
import { groupBy } from "../../support/group-by.js";
import type { Predicted } from "../detector.js";

/** What a tool said of some functions' files, by their names. */
export interface ToolReport {
  findings: (ToolFinding & { file: string })[];
  /** The files that it could not parse, in whole or in part. */
  unparsed: string[];
}

/**
 * A row is flagged if its file has a finding, and scores as its most severe one. One that the tool could not parse has
 * what findings it did give, since those are all that its user would see.
 */
export function scoreFindings(report: ToolReport, rows: readonly Input[], names: readonly string[]): Predicted {
  const byFile = groupBy(report.findings, ({ file }) => file);
  const unparsed = new Set(report.unparsed);
  const findings = names.map((name) =>
    (byFile.get(name) ?? [])
      .map(({ file, ...finding }) => finding)
      .sort(
        (a, b) =>
          b.severity - a.severity || (a.line ?? 0) - (b.line ?? 0) || Number(a.rule > b.rule) - Number(a.rule < b.rule),
      ),
  );
  const linesIn = (own: ToolFinding[], row: number) =>
    [...new Set(own.flatMap(({ line }) => line ?? []))].filter((line) => line <= linesOf(rows[row].func).length);
  const unread = names.filter((name) => unparsed.has(name)).length;
  const note = `It could not parse ${unread} of ${names.length} functions, or has no rule for their language. They count with what findings it gave.`;
  return {
    notes: unread > 0 ? [note] : [],
    kind: "any-scale",
    scores: Float64Array.from(findings, (own) => own[0]?.severity ?? 0),
    flags: Uint8Array.from(findings, (own) => Number(own.length > 0)),
    lines: findings.map(linesIn),
    findings,
    unparsed: names.map((name) => unparsed.has(name)),
  };
}
