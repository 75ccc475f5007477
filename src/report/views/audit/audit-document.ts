import type { Audit, AuditedFile, Truncation } from "../../../records/audit.js";
import { groupBy, groupKnown } from "../../../support/group-by.js";
import type { MaybeText } from "../../../support/text.js";
import { sentences } from "../../../support/text.js";
import type { Block, Blocks, Document, PageOptions } from "../../document.js";
import { commandBlocks } from "../../document.js";
import { counted, listOf, tokenizerLabel } from "../../format.js";
import { bullets, lines } from "../../render/text.js";
import { writePage } from "../../render/write-files.js";
import type { Table } from "../../table.js";
import { shareColumn, tableOf, textColumn } from "../../table.js";
import { firstChangeFigures, similarityFigure } from "./figures.js";
import { findingBlocks } from "./findings.js";
import { auditStatements } from "./statements.js";
import { checksTable, filesTable, leaksTable, shortcutsTable, truncationTable } from "./tables.js";
import { telltaleBlocks, telltaleList } from "./telltales.js";
import { encodingLabel } from "./truncation.js";

const HEADLINES = 4;
const COLUMN_ROLES = { func: "the code", before: "the vulnerable half", after: "the fix", label: "the label" };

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

/** Identical pairs where there are pairs, and otherwise cut rows. Tokenizers with equal figures share a row. */
function cutSharesTable(truncation: readonly Truncation[]): Table | null {
  const pairs = truncation[0]?.pairs ?? 0;
  const lengths = [...new Set(truncation.map(({ maxLength }) => maxLength))].sort((a, b) => a - b);
  const shareOf = (one?: Truncation) => one && (pairs > 0 ? one.identicalPairs / one.pairs : one.cut.vulnerable);
  const readers = [...groupBy(truncation, (one) => `${one.tokenizer} ${inputLabel(one)}`).values()].map((reader) => ({
    name: tokenizerLabel(reader[0].tokenizer),
    input: inputLabel(reader[0]),
    shares: lengths.map((length) => shareOf(reader.find(({ maxLength }) => maxLength === length))),
  }));
  const alike = [...groupBy(readers, ({ input, shares }) => [input, ...shares].join()).values()];
  const subject = pairs > 0 ? `The same input, of all ${counted(pairs, "pair")}` : "Vulnerable rows that are cut";
  return tableOf({ name: "audit-cut", title: subject, caption: "" }, alike, [
    textColumn("Tokenizer", (group) => `${group.map(({ name }) => name).join(", ")}${group[0].input}`),
    ...lengths.map((length, place) => shareColumn<typeof readers>(`${length} tokens`, ([{ shares }]) => shares[place])),
  ]);
}

function inputLabel(one: Truncation): string {
  return `${encodingLabel(one)}${one.commitContext ? " + commit message" : ""}`;
}

export function describeSkipped(skipped: Audit["skipped"]): MaybeText {
  const byReason = [...groupBy(skipped, ({ reason }) => reason)];
  const parts = byReason.map(([reason, skips]) => `${skips.map(({ check }) => check).join(", ")} (${reason})`);
  return parts.length > 0 && `Skipped: ${parts.join("; ")}.`;
}

/** The columns that gave the code and the labels, once for the files that share them. */
export function columnsRead(files: readonly Pick<AuditedFile, "file" | "columns">[]): string[] {
  const ways = groupKnown(files, ({ columns = {} }) => {
    const named = Object.entries(COLUMN_ROLES).filter(([role]) => columns[role] !== undefined);
    return listOf(named.map(([role, words]) => `${JSON.stringify(columns[role])} as ${words}`)) || null;
  });
  return [...ways].map(([way, alike]) => {
    const where = alike.length < files.length ? ` in ${listOf(alike.map(({ file }) => file))}` : "";
    return `Data columns read${where}: ${way}.`;
  });
}

/** What each check came to. */
function checkList({ checks, timeOrder, skipped }: Audit): Block {
  const found = checks.filter(({ status }) => status === "found");
  const passed: string[] = checks.filter(({ status }) => status === "passed").map(({ check }) => check);
  if (timeOrder?.ordered) passed.push("time-order");
  const counts = found.map(({ check, findings }) => `${check} ${findings.toLocaleString("en")}`);
  const list = sentences([
    found.length > 0 && `Findings (--json names their rows): ${counts.join(", ")}.`,
    passed.length > 0 && `Passed: ${passed.join(", ")}.`,
    describeSkipped(skipped.filter(({ check }) => check !== "overlap")),
  ]);
  return { list, callout: "Checks" };
}

function measurementBlocks(audit: Audit): Blocks {
  const { timeOrder } = audit;
  const ranges = timeOrder?.ranges.map(
    ({ split, first, last }) => `${split} ${first.slice(0, 10)} to ${last.slice(0, 10)}`,
  );
  const basics = sentences([
    timeOrder && `The splits are ${timeOrder.ordered ? "" : "not "}in time order: ${ranges?.join(", ")}.`,
  ]);
  return [
    { list: basics, small: true },
    { columns: [similarityFigure(audit), ...firstChangeFigures(audit)] },
    truncationTable(audit),
    leaksTable(audit),
    shortcutsTable(audit),
    telltaleBlocks(audit),
  ];
}

const NOTHING_FOUND = "The checks that could run found nothing.";

/** An audit as a section of a study's page. */
export function auditBlocks(audit: Audit): Blocks {
  const list = auditStatements(audit);
  const paragraph = list.length > 0 ? "What the audit found, worst first:" : NOTHING_FOUND;
  return [
    { paragraph },
    { list },
    telltaleList(audit),
    checkList(audit),
    filesTable(audit),
    measurementBlocks(audit),
    checksTable(audit),
    findingBlocks(audit),
  ];
}

export function auditDocument(audit: Audit, options: PageOptions = {}): Document {
  const { name, synthetic, splits, files, against } = audit;
  const [worst = NOTHING_FOUND, ...others] = auditStatements(audit);
  const total = (key: "rows" | "pairs") => Object.values(splits).reduce((sum, split) => sum + split[key], 0);
  const facts = [...files, ...(against?.files ?? [])].map(({ file, sha256 }) => [file, `SHA-256 ${sha256}`] as const);
  const about = sentences([
    counted(total("rows"), "row"),
    total("pairs") > 0 && counted(total("pairs"), "pair"),
    against && `against ${against.name}`,
    synthetic && "synthetic data",
  ]);
  const verdict = [
    { headline: worst },
    { list: others },
    telltaleList(audit),
    filesTable(audit),
    { list: columnsRead(files), small: true as const },
    cutSharesTable(audit.truncation),
    checkList(audit),
  ];
  return {
    kind: "audit",
    title: `Audit of ${name}`,
    subtitle: about.join(" · "),
    synthetic,
    summary: verdict,
    sections: [
      { title: "Verdict", blocks: verdict },
      { title: "Measurements", blocks: measurementBlocks(audit) },
      { title: "Checks", blocks: [checksTable(audit), findingBlocks(audit)] },
      { title: "Reproduce", blocks: [commandBlocks(options), { heading: "Inputs" }, { facts }] },
    ],
  };
}

/** Writes an audit as one self-contained page. It replaces no file but an earlier page. */
export function writeAuditPage(path: string, audit: Audit, options?: PageOptions): Promise<void> {
  return writePage(path, auditDocument(audit, options));
}
