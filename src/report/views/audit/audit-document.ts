import type { Audit } from "../../../records/audit.js";
import { groupBy } from "../../../support/group-by.js";
import { type MaybeText, sentences } from "../../../support/text.js";
import { type Block, type Blocks, commandBlocks, type Page, type PageOptions } from "../../document.js";
import { counted } from "../../format.js";
import { writePage } from "../../render/write-files.js";
import { columnsRead } from "../columns-read.js";
import { auditAnswer, auditSummary, noOverlap } from "./answer.js";
import { contextTables } from "./context.js";
import { firstChangeFigures, similarityFigure } from "./figures.js";
import { findingBlocks, findingSums } from "./findings.js";
import { auditStatements } from "./statements.js";
import { checksTable, datesTable, filesTable, leaksTable, shortcutsTable, truncationTable } from "./tables.js";
import { telltaleBlocks } from "./telltales.js";

export function describeSkipped(skipped: Audit["skipped"]): MaybeText {
  const byReason = [...groupBy(skipped, ({ reason }) => reason)];
  const parts = byReason.map(([reason, skips]) => `${skips.map(({ check }) => check).join(", ")} (${reason})`);
  return parts.length > 0 && `Skipped: ${parts.join("; ")}.`;
}

/** What each check came to. */
function checkBlocks(audit: Audit): Blocks {
  const { checks, timeOrder, skipped } = audit;
  const passed: string[] = checks.filter(({ status }) => status === "passed").map(({ check }) => check);
  if (timeOrder?.ordered) passed.push("time-order");
  const list = sentences([
    ...findingSums(audit),
    passed.length > 0 && `Passed: ${passed.join(", ")}.`,
    describeSkipped(skipped.filter(({ check }) => check !== "overlap")),
  ]);
  return [checksTable(audit), { list }];
}

function answerBlocks(audit: Audit, as: (answer: string) => Block): Blocks {
  const statements = auditStatements(audit);
  return [
    as(auditAnswer(audit, statements)),
    noOverlap(audit),
    statements.length > 0 && { paragraph: "What the audit found, worst first:" },
    { list: statements.map(({ text }) => text) },
  ];
}

function measurementBlocks(audit: Audit): Blocks {
  return [
    filesTable(audit),
    { list: columnsRead(audit.files), small: true },
    leaksTable(audit),
    datesTable(audit),
    shortcutsTable(audit),
    contextTables(audit),
    telltaleBlocks(audit),
    truncationTable(audit),
    { columns: [similarityFigure(audit), ...firstChangeFigures(audit)] },
  ];
}

/** An audit as a section of a study's page. */
export function auditBlocks(audit: Audit): Blocks {
  const answer = answerBlocks(audit, (lead) => ({
    lead,
    paragraph: "This section covers all its files, also any that the study did not use.",
  }));
  return [answer, measurementBlocks(audit), checkBlocks(audit), findingBlocks(audit)];
}

export function auditDocument(audit: Audit, options: PageOptions = {}): Page {
  const { name, synthetic, splits, files, against } = audit;
  const total = (key: "rows" | "pairs") => Object.values(splits).reduce((sum, split) => sum + split[key], 0);
  const facts = [...files, ...(against?.files ?? [])].map(({ file, sha256 }) => [file, `SHA-256 ${sha256}`] as const);
  const about = sentences([
    counted(total("rows"), "function"),
    total("pairs") > 0 && counted(total("pairs"), "pair"),
    against && `against ${against.name}`,
    synthetic && "synthetic data",
  ]);
  return {
    kind: "audit",
    title: `Audit of ${name}`,
    subtitle: about.join(" · "),
    synthetic,
    summary: auditSummary(audit, columnsRead(files)),
    sections: [
      { title: "Verdict", blocks: answerBlocks(audit, (headline) => ({ headline })) },
      { title: "Measurements", blocks: measurementBlocks(audit) },
      { title: "Checks", blocks: checkBlocks(audit) },
      { title: "Findings", blocks: findingBlocks(audit) },
      { title: "Reproduce", blocks: [commandBlocks(options), { heading: "Inputs" }, { facts }] },
    ],
  };
}

/** Writes an audit as one self-contained page. It replaces no file but an earlier page. */
export function writeAuditPage(path: string, audit: Audit, options?: PageOptions): Promise<void> {
  return writePage(path, auditDocument(audit, options));
}
