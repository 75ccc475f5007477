import type { Audit, AuditedFile, Truncation } from "../../../records/audit.js";
import { countColumn, numberColumn, shareColumn, type Table, tableOf, textColumn } from "../../table.js";
import { allLeaks, shortcutId } from "./statements.js";
import { encodingLabel } from "./truncation.js";
import { quoting } from "./wording.js";

const METADATA = { commit: "No commit", project: "No project", cwe: "No CWE", message: "No message", date: "No date" };

/** The one table of a terminal's summary. */
export function splitsTable({ splits, leaks, against, synthetic }: Audit): Table | null {
  const rows = Object.entries(splits).map(([split, counts]) => ({ split, ...counts }));
  const copies = (header: string, from: string) =>
    countColumn<(typeof rows)[number]>(
      header,
      (row) => leaks.find(({ split, source }) => split === row.split && source === from)?.code.rows,
    );
  return tableOf({}, rows, [
    textColumn(synthetic ? "Split (synthetic)" : "Split", ({ split }) => split),
    countColumn("Functions", ({ rows }) => rows),
    countColumn("Vulnerable", ({ vulnerable }) => vulnerable),
    countColumn("Pairs", ({ pairs }) => pairs || null),
    copies("Also in train", "train"),
    against !== null && copies("In the other", "other"),
  ]);
}

export function datesTable({ timeOrder }: Audit): Table | null {
  const caption = `The splits are ${timeOrder?.ordered ? "" : "not "}in time order.`;
  return tableOf({ name: "audit-dates", title: "The dates of each split", caption }, timeOrder?.ranges ?? [], [
    textColumn("Split", ({ split }) => split),
    textColumn("First", ({ first }) => first.slice(0, 10)),
    textColumn("Last", ({ last }) => last.slice(0, 10)),
  ]);
}

export function filesTable({ name, release, synthetic, files }: Audit): Table | null {
  const caption = "The last columns give the share of rows that lack each kind of metadata.";
  const title = `The files of ${name}${synthetic || release ? ` (${release ?? "synthetic"})` : ""}`;
  return tableOf<AuditedFile>({ name: "audit-files", title, caption }, files, [
    textColumn("Split", ({ split, paired }) => (paired ? `${split}, paired` : split)),
    textColumn("File", ({ file }) => file),
    countColumn("Rows", ({ rows }) => rows),
    countColumn("Vulnerable", ({ vulnerable }) => vulnerable),
    ...Object.entries(METADATA).map(([field, header]) =>
      shareColumn<AuditedFile>(header, ({ missing, rows }) => missing[field as keyof typeof METADATA] / rows),
    ),
  ]);
}

export function checksTable({ checks, skipped }: Audit): Table | null {
  const caption =
    "A finding is one faulty function, pair or group of copies, in one split or across two. A function in several findings counts once. A heuristic check guesses, and can be wrong, so read its findings before you act on them.";
  const whySkipped = (check: string) => `skipped: ${skipped.find((skip) => skip.check === check)?.reason}`;
  return tableOf({ name: "audit-checks", title: "Checks", caption }, checks, [
    textColumn("Check", ({ check }) => check),
    textColumn("Kind", ({ heuristic }) => (heuristic ? "heuristic" : "by definition")),
    textColumn("Result", ({ check, status }) => (status === "skipped" ? whySkipped(check) : status), "prose"),
    countColumn("Findings", ({ status, findings }) => (status === "skipped" ? null : findings)),
    countColumn("Functions", ({ status, rows }) => (status === "skipped" ? null : rows)),
  ]);
}

export function leaksTable(audit: Audit): Table | null {
  const { against } = audit;
  const caption =
    "How many functions of each split are also found elsewhere, so that a model can score on them from memory.";
  return tableOf({ name: "audit-leaks", title: "Leaks", caption, names: 2 }, allLeaks(audit), [
    textColumn("Split", ({ split }) => split),
    textColumn("Also in", ({ source }) => (source === "other" && against ? against.name : source)),
    countColumn("Functions", ({ of }) => of.rows),
    countColumn("Copy or near-copy", ({ code }) => code.rows),
    countColumn("Of them, vulnerable", ({ code }) => code.vulnerable),
    countColumn("Of them, exact", ({ exactCode }) => exactCode.rows),
    countColumn("Same commit", ({ commit }) => commit?.rows),
  ]);
}

export function shortcutsTable({ shortcuts }: Audit): Table | null {
  const caption =
    "How well simple rules that understand no code predict the label. A rule is beyond chance when it lies three standard errors above 0.5.";
  const strongestFirst = shortcuts.toSorted((a, b) => b.rocAuc - a.rocAuc);
  const ids = strongestFirst.map(shortcutId).map((id, place, all) => (all.indexOf(id) === place ? id : null));
  const filters = shortcuts.length > 12 ? ["Split", "Shortcut"] : undefined;
  return tableOf({ name: "audit-shortcuts", title: "Shortcuts", caption, ids, names: 2, filters }, strongestFirst, [
    textColumn("Split", ({ split, paired }) => (paired ? `${split}, paired` : split)),
    textColumn("Shortcut", ({ shortcut }) => shortcut),
    textColumn("Rule", ({ rule }) => quoting(rule)),
    numberColumn("ROC-AUC", ({ rocAuc }) => rocAuc),
    textColumn("Beyond chance", ({ beyondChance }) => (beyondChance ? "yes" : "no")),
  ]);
}

export function truncationTable({ truncation }: Audit): Table | null {
  const paired = truncation.some(({ pairs }) => pairs > 0);
  const ceilings =
    " Where a function and its fix are the same input, no model can tell them apart, which caps its share of pairs correct and its accuracy.";
  const windows = truncation.some(({ reading }) => reading === "windows") ? " Windows cover each function whole." : "";
  const caption = `Over all splits. A function is cut when it has more tokens than the model reads.${paired ? ceilings : ""}${windows}`;
  const about = { name: "audit-truncation", title: "What a token limit cuts off", caption, names: 2 };
  return tableOf<Truncation>(about, truncation, [
    textColumn("Tokenizer", encodingLabel),
    countColumn("Tokens", ({ maxLength }) => maxLength),
    shareColumn("Vulnerable cut", ({ cut }) => cut.vulnerable),
    shareColumn("Benign cut", ({ cut }) => cut.benign),
    paired && countColumn("Pairs", ({ pairs }) => pairs),
    paired && countColumn("Same input", ({ identicalPairs }) => identicalPairs),
    paired && shareColumn("Best P-C", ({ pairCorrectCeiling }) => pairCorrectCeiling),
    paired && shareColumn("Best accuracy", ({ accuracyCeiling }) => accuracyCeiling),
  ]);
}
