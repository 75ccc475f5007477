import { CHECKS } from "../../../audit/checks/checks.js";
import type { Audit, RowName, Shortcut } from "../../../records/audit.js";
import type { RunSettings } from "../../../records/run-settings.js";
import type { StudyRecord } from "../../../records/study-record.js";
import { mapValues } from "../../../support/group-by.js";
import { sentences } from "../../../support/text.js";
import type { Blocks } from "../../document.js";
import { counted, listOf } from "../../format.js";
import type { Text } from "../../inline.js";
import { MOST_CAUTIONS, renderText } from "../../render/text.js";
import { auditStatements, NOTABLE_SHARE, scoredSplit } from "./statements.js";
import { splitsTable } from "./tables.js";
import { ofSplit, type Statement } from "./wording.js";

/** Can this dataset tell whether a detector learned? */
export function auditAnswer(audit: Audit, statements: readonly Statement[]): string {
  const { name, splits, against } = audit;
  const { split, rows, vulnerable } = scoredSplit(audit);
  if (vulnerable === 0 || vulnerable === rows) {
    return `The dataset ${name} cannot tell whether a detector learned: it has no ${vulnerable ? "benign" : "vulnerable"} ${ofSplit(split, "function")}.`;
  }
  const causes = sentences(statements.map(({ cause }) => cause));
  if (causes.length > 0) {
    return `On the dataset ${name}, a good score does not by itself show that a detector learned: it could come from ${listOf(causes, "disjunction")}.`;
  }
  const [limit] = sentences(statements.map(({ limit }) => limit));
  const isSplit = split !== "train" && "train" in splits;
  const unchecked = !isSplit && !against && "leaks between training and test data could not be checked";
  if (limit) {
    return `The dataset ${name} can tell ${unchecked ? "at best" : "only"} in part whether a detector learned: ${listOf(sentences([limit, unchecked]))}.`;
  }
  if (unchecked) {
    return `This audit cannot say whether a good score on ${name} shows that a detector learned: it found no sizeable shortcut, but ${unchecked}. Name the ${split === "train" ? "test" : "training"} data with --against.`;
  }
  const sought = isSplit ? "leak or shortcut" : `shortcut or overlap with ${against?.name}`;
  return `The dataset ${name} can tell whether a detector learned, as far as these checks can see: they found no sizeable ${sought}.`;
}

/** Says so if `--against` found no overlap. */
export function noOverlap({ against, leaks }: Audit): Blocks {
  const overlaps = leaks.some(({ source, code }) => source === "other" && code.rows > 0);
  return against && !overlaps && { paragraph: `None of its functions is also in ${against.name}, exactly or nearly.` };
}

/** The skipped checks that a reader would take to have passed. */
const MISSED: Record<string, string | undefined> = {
  ...mapValues(CHECKS, ({ missed }) => missed),
  leak: "leaks (there is one split)",
  truncation: "what a token limit cuts off (it needs --tokenizer)",
};

/** A fault in a few rows moves no score. */
const matters = ({ tier, weight }: Statement) => tier !== "informs" && weight >= NOTABLE_SHARE;

const MOST = { cautions: MOST_CAUTIONS, briefs: 4 };
/** The room for the summary. With the lines that close a command's output, it makes at most 30 lines. */
const SCREEN = { lines: 27, width: 80 };

/** What a terminal shows: the answer, the splits, and as many of the worst results as fit. */
export function auditSummary(audit: Audit, columnsRead: readonly string[]): Blocks {
  const statements = auditStatements(audit);
  const [worst, minor] = [true, false].map((wanted) =>
    statements.filter((one) => (one.tier === "informs" ? Boolean(one.brief) : matters(one)) === wanted),
  );
  const missed = audit.skipped.flatMap(({ check }) =>
    check === "truncation" && audit.truncation.length > 0 ? [] : (MISSED[check] ?? []),
  );
  const columns =
    columnsRead.length > 1 ? ["The files differ in their columns: --verbose names those that were read."] : columnsRead;
  const withCautions = (count: number): Blocks => {
    const briefs = sentences([...worst.slice(count), ...minor].map(({ brief }) => brief));
    const more =
      briefs.length > MOST.briefs ? [`and ${counted(briefs.length - MOST.briefs, "other kind")} of finding`] : [];
    const rest = sentences([
      briefs.length > 0 && `Also found: ${[...briefs.slice(0, MOST.briefs), ...more].join("; ")}.`,
      missed.length > 0 && `Not checked: ${missed.join("; ")}.`,
      ...columns,
    ]);
    return [
      { headline: auditAnswer(audit, statements) },
      noOverlap(audit),
      splitsTable(audit),
      { list: worst.slice(0, count).map(({ text }) => text), callout: "Keep in mind" },
      { list: rest },
    ];
  };
  const fits = (summary: Blocks) => renderText({ summary, sections: [] }, SCREEN).split("\n").length <= SCREEN.lines;
  let count = MOST.cautions;
  while (count > 1 && !fits(withCautions(count))) count--;
  return withCautions(count);
}

/**
 * The audit's results that bear on a study's scores, worst first, from the files that it trained on or scored. Copies
 * of training functions are left out, since each judgement counts its own. Metadata is left out too, since no detector
 * sees it, except for the commit messages and the context that some of the `runs` read.
 */
export function auditCautions(
  audit: Audit,
  inputs: StudyRecord["data"]["inputs"],
  runs: readonly { settings: RunSettings }[] = [],
): Text[] {
  const readsMessages = runs.some(({ settings }) => settings.commitContext);
  const readsContext = runs.some(({ settings }) => settings.context);
  const isRead = ({ shortcut, rule }: Shortcut) =>
    shortcut === "field" ? readsMessages && /message/i.test(rule) : shortcut !== "context" || readsContext;
  const hashes = Object.values(inputs).map(({ sha256 }) => sha256);
  const files = audit.files.filter(({ sha256 }) => hashes.includes(sha256));
  const isUsed = (place?: { file: string }) => files.some(({ file }) => file === place?.file);
  // Leaks and tell-tales are of a split's full file, where it has one.
  const isWhole = (split: string) =>
    isUsed(
      audit.files.find((file) => file.split === split && !file.paired) ?? files.find((file) => file.split === split),
    );
  const testsPairs = files.some(({ split, paired }) => split === "test" && paired);
  const isUsedRow = (row: RowName) => isUsed(row) || isUsed(row.alsoIn);
  const none = { rows: 0, vulnerable: 0 };
  const used: Audit = {
    ...audit,
    splits: { ...audit.splits, ...(audit.splits.test && { test: { ...audit.splits.test, ...inputs.test } }) },
    leaks: audit.leaks.flatMap((leak) => (isWhole(leak.split) && isWhole(leak.source) ? { ...leak, code: none } : [])),
    extraSets: [],
    shortcuts: audit.shortcuts.filter((one) => isUsed(one) && isRead(one)),
    context: audit.context && {
      ...audit.context,
      leans: audit.context.leans.filter(({ isGiven }) => isGiven && readsContext && testsPairs),
      inTraining: audit.context.inTraining.filter(({ row }) => readsContext && isUsedRow(row)),
    },
    telltales: isWhole("train") && isWhole("test") ? audit.telltales : [],
    fixes: testsPairs ? audit.fixes : null,
    truncation: testsPairs ? audit.truncation : audit.truncation.map((one) => ({ ...one, bySplit: [] })),
    findings: audit.findings.filter(({ rows }) => rows.every(isUsedRow)),
    checks: audit.checks.map((check) => {
      const own = audit.findings.filter((finding) => finding.check === check.check && !finding.scope);
      const kept = own
        .map(({ rows }) => rows.filter(isUsedRow))
        .filter((rows, at) => rows.length > Number(own[at].rows.length > 1));
      const rows = new Set(kept.flat().map(({ file, row }) => `${row} ${file}`));
      return { ...check, findings: kept.length, rowsBesidesLeaks: rows.size };
    }),
  };
  return auditStatements(used).flatMap((statement) => (matters(statement) ? [statement.text] : []));
}
