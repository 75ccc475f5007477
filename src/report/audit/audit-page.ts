import type { Audit } from "../../records/audit.js";
import { auditStatements } from "../audit-statements.js";
import { counted } from "../format-metric.js";
import { reproduceBlocks } from "../page/command-html.js";
import { bulletList, callout, facts, heading, headline, paragraph, smallPrint } from "../page/elements.js";
import type { Block, Page } from "../page/render-page.js";
import { type PageOptions, writePage } from "../page/write-page.js";
import { firstChangeFigures, similarityFigure } from "./audit-figures.js";
import { checksTable, filesTable, leaksTable, shortcutsTable, truncationTable } from "./audit-tables.js";
import { findingsHtml } from "./findings-html.js";

function notMeasured({ skipped }: Audit): string[] {
  return skipped.filter(({ check }) => check !== "overlap").map(({ check, reason }) => `${check}: ${reason}`);
}

function basics({ release, timeOrder }: Audit): string[] {
  const ranges = timeOrder?.ranges.map(
    ({ split, first, last }) => `${split} ${first.slice(0, 10)} to ${last.slice(0, 10)}`,
  );
  return [
    ...(release ? [`Release: ${release}.`] : []),
    ...(timeOrder ? [`The splits are ${timeOrder.ordered ? "" : "not "}in time order: ${ranges?.join(", ")}.`] : []),
  ];
}

function measurementBlocks(audit: Audit): Block[] {
  return [
    filesTable(audit),
    smallPrint(basics(audit)),
    { columns: [similarityFigure(audit), ...firstChangeFigures(audit)] },
    truncationTable(audit),
    leaksTable(audit),
    shortcutsTable(audit),
  ];
}

/** An audit as a section of a study's page. */
export function auditBlocks(audit: Audit): Block[] {
  const statements = auditStatements(audit);
  return [
    paragraph(
      statements.length > 0 ? "What the audit found, worst first:" : "The checks that could run found nothing.",
    ),
    bulletList(statements),
    callout("Not checked", notMeasured(audit)),
    ...measurementBlocks(audit),
    checksTable(audit),
    findingsHtml(audit),
  ];
}

function auditPage(audit: Audit, options: PageOptions): Page {
  const { name, synthetic, splits, files, against } = audit;
  const [worst, ...others] = auditStatements(audit);
  const total = (key: "rows" | "pairs") => Object.values(splits).reduce((sum, split) => sum + split[key], 0);
  const hashes = [...files, ...(against?.files ?? [])].map(({ file, sha256 }) => [file, `SHA-256 ${sha256}`] as const);
  const about = [
    counted(total("rows"), "row"),
    total("pairs") > 0 && counted(total("pairs"), "pair"),
    against && `against ${against.name}`,
    synthetic && "synthetic data",
  ];
  const verdict = [
    headline(worst ?? "The checks that could run found nothing."),
    others.length > 0 && paragraph("Then, worst first:"),
    bulletList(others),
    callout("Not checked", notMeasured(audit)),
  ];
  return {
    kind: "audit",
    title: `Audit of ${name}`,
    subtitle: about.filter(Boolean).join(" · "),
    synthetic,
    sections: [
      { title: "Verdict", blocks: verdict },
      { title: "Measurements", blocks: measurementBlocks(audit) },
      { title: "Checks", blocks: [checksTable(audit), findingsHtml(audit)] },
      { title: "Reproduce", blocks: [...reproduceBlocks(options), heading("Inputs"), facts(hashes)] },
    ],
  };
}

/** Writes an audit as one self-contained page. It replaces no file but an earlier page. */
export function writeAuditPage(path: string, audit: Audit, options: PageOptions = {}): Promise<void> {
  return writePage(path, auditPage(audit, options));
}
