import type { Audit, Truncation } from "../records/audit.js";
import { groupBy } from "../support/group-by.js";
import { auditStatements } from "./audit-statements.js";
import { tokenizerLabel, wayLabel } from "./audit-truncation.js";
import { counted, formatShare } from "./format-metric.js";
import { bullets, lines, paragraphs, wrapped } from "./paragraphs.js";
import { textTable } from "./text-table.js";

const HEADLINES = 4;

/** The audit's summary for a terminal. */
export function auditText(audit: Audit): string {
  return paragraphs(
    lines(title(audit), splitsTable(audit)),
    bullets(auditStatements(audit)),
    truncationTable(audit.truncation),
    lines(
      checkList(audit),
      missingMetadata(audit),
      skippedList(audit.skipped.filter(({ check }) => check !== "overlap")),
    ),
  );
}

/** The worst few of the audit's results, for the start of a study. */
export function auditHeadlines(audit: Audit): string {
  const statements = auditStatements(audit);
  const more = statements.length > HEADLINES ? `, the worst ${HEADLINES} of ${statements.length} results` : "";
  if (statements.length === 0) return `${title(audit)}: the checks that could run found nothing.`;
  return lines(`${title(audit)}${more}:`, bullets(statements.slice(0, HEADLINES)));
}

function title({ name, release, synthetic }: Audit): string {
  const kind = synthetic ? "synthetic" : release;
  return `Audit of ${name}${kind ? ` (${kind})` : ""}`;
}

function splitsTable({ splits }: Audit): string {
  const rows = Object.entries(splits).map(([split, { rows, vulnerable, prevalence, pairs }]) => [
    split,
    rows.toLocaleString("en"),
    vulnerable.toLocaleString("en"),
    formatShare(prevalence),
    pairs.toLocaleString("en"),
  ]);
  return textTable(["split", "rows", "vulnerable", "prevalence", "pairs"], rows);
}

/** Identical pairs where there are pairs, and otherwise cut rows. Tokenizers with equal figures share a row. */
function truncationTable(truncation: readonly Truncation[]): string | null {
  if (truncation.length === 0) return null;
  const { pairs } = truncation[0];
  const lengths = [...new Set(truncation.map(({ maxLength }) => maxLength))].sort((a, b) => a - b);
  const cell = (one?: Truncation) => {
    const share = one && (pairs > 0 ? one.identicalPairs / one.pairs : one.cut.vulnerable);
    return Number.isFinite(share) ? formatShare(Number(share)) : "–";
  };
  const readers = [...groupBy(truncation, (one) => `${one.tokenizer} ${inputLabel(one)}`).values()].map((reader) => ({
    name: tokenizerLabel(reader[0].tokenizer),
    input: inputLabel(reader[0]),
    cells: lengths.map((length) => cell(reader.find(({ maxLength }) => maxLength === length))),
  }));
  const alike = groupBy(readers, ({ input, cells }) => [input, ...cells].join());
  const rows = [...alike.values()].map((group) => [
    `${group.map(({ name }) => name).join(", ")}${group[0].input}`,
    ...group[0].cells,
  ]);
  const subject = pairs > 0 ? `same input, of all ${counted(pairs, "pair")}` : "vulnerable rows that are cut";
  return textTable([subject, ...lengths.map((length) => `${length} tokens`)], rows);
}

function inputLabel(one: Truncation): string {
  return `${wayLabel(one)}${one.commitContext ? " + commit message" : ""}`;
}

function checkList({ checks, timeOrder }: Audit): string {
  const found = checks.filter(({ status }) => status === "found");
  const passed: string[] = checks.filter(({ status }) => status === "passed").map(({ check }) => check);
  if (timeOrder?.ordered) passed.push("time-order");
  const counts = found.map(({ check, findings }) => `${check} ${findings.toLocaleString("en")}`);
  return lines(
    found.length > 0 && wrapped(`Findings (--json names their rows): ${counts.join(", ")}.`, "  "),
    passed.length > 0 && wrapped(`Passed: ${passed.join(", ")}.`, "  "),
  );
}

function missingMetadata({ files }: Audit): string | null {
  const total = files.reduce((sum, file) => sum + file.rows, 0);
  const gaps = (["commit", "project", "cwe", "message", "date"] as const).flatMap((field) => {
    const missing = files.reduce((sum, file) => sum + file.missing[field], 0);
    return missing > 0 ? [`${field} ${formatShare(missing / total)}`] : [];
  });
  return gaps.length > 0 ? wrapped(`Rows without: ${gaps.join(", ")}.`, "  ") : null;
}

export function skippedList(skipped: Audit["skipped"]): string | null {
  const byReason = [...groupBy(skipped, ({ reason }) => reason)];
  const parts = byReason.map(([reason, skips]) => `${skips.map(({ check }) => check).join(", ")} (${reason})`);
  return parts.length > 0 ? wrapped(`Skipped: ${parts.join("; ")}.`, "  ") : null;
}
