import type { Audit, AuditedFile, Truncation } from "../../../records/audit.js";
import { tokenizerLabel } from "../../format.js";
import type { Table } from "../../table.js";
import { countColumn, numberColumn, shareColumn, tableOf, textColumn } from "../../table.js";
import { allLeaks } from "./statements.js";
import { encodingLabel } from "./truncation.js";

const METADATA = { commit: "No commit", project: "No project", cwe: "No CWE", message: "No message", date: "No date" };

export function filesTable({ name, release, synthetic, files }: Audit): Table | null {
  const caption = "The last columns give the share of rows that lack each kind of metadata.";
  return tableOf<AuditedFile>(
    {
      name: "audit-files",
      title: `The files of ${name}${synthetic || release ? ` (${release ?? "synthetic"})` : ""}`,
      caption,
    },
    files,
    [
      textColumn("Split", ({ split, paired }) => (paired ? `${split}, paired` : split)),
      textColumn("File", ({ file }) => file),
      countColumn("Rows", ({ rows }) => rows),
      countColumn("Vulnerable", ({ vulnerable }) => vulnerable),
      ...Object.entries(METADATA).map(([field, header]) =>
        shareColumn<AuditedFile>(header, ({ missing, rows }) => missing[field as keyof typeof METADATA] / rows),
      ),
    ],
  );
}

export function checksTable({ checks, skipped }: Audit): Table | null {
  const caption = "A heuristic check can be wrong about a row, so read its findings before you act on them.";
  const reasonOf = (check: string) => skipped.find((skip) => skip.check === check)?.reason;
  return tableOf({ name: "audit-checks", title: "Checks", caption }, checks, [
    textColumn("Check", ({ check }) => check),
    textColumn("Kind", ({ heuristic }) => (heuristic ? "heuristic" : "by definition")),
    textColumn(
      "Result",
      ({ check, status }) => (status === "skipped" ? `skipped: ${reasonOf(check)}` : status),
      "prose",
    ),
    countColumn("Findings", ({ status, findings }) => (status === "skipped" ? null : findings)),
    countColumn("Rows", ({ status, rows }) => (status === "skipped" ? null : rows)),
  ]);
}

export function leaksTable(audit: Audit): Table | null {
  const { against } = audit;
  const caption = "The rows of each split that have a counterpart elsewhere, on which a model can score from memory.";
  return tableOf({ name: "audit-leaks", title: "Leaks", caption }, allLeaks(audit), [
    textColumn("Split", ({ split }) => split),
    textColumn("Counterpart in", ({ source }) => (source === "other" && against ? against.name : source)),
    countColumn("Rows", ({ of }) => of.rows),
    countColumn("Copy or near-copy", ({ code }) => code.rows),
    countColumn("Of them, vulnerable", ({ code }) => code.vulnerable),
    countColumn("Of them, exact", ({ exactCode }) => exactCode.rows),
    countColumn("Same commit", ({ commit }) => commit?.rows),
  ]);
}

export function shortcutsTable({ shortcuts }: Audit): Table | null {
  const caption =
    "How well rules that understand no code predict the label. Beyond chance is by three standard errors.";
  const strongestFirst = shortcuts.toSorted((a, b) => b.rocAuc - a.rocAuc);
  const table = tableOf({ name: "audit-shortcuts", title: "Shortcuts", caption }, strongestFirst, [
    textColumn("Split", ({ split, paired }) => (paired ? `${split}, paired` : split)),
    textColumn("Shortcut", ({ shortcut }) => shortcut),
    textColumn("Rule", ({ rule }) => rule, "prose"),
    numberColumn("ROC-AUC", ({ rocAuc }) => rocAuc),
    textColumn("Beyond chance", ({ beyondChance }) => (beyondChance ? "yes" : "no")),
  ]);
  return table && { ...table, ...(shortcuts.length > 12 && { filters: ["Split", "Shortcut"] }) };
}

export function truncationTable({ truncation }: Audit): Table | null {
  const paired = truncation.some(({ pairs }) => pairs > 0);
  const pairColumns = [
    countColumn<Truncation>("Pairs", ({ pairs }) => pairs),
    countColumn<Truncation>("Same input", ({ identicalPairs }) => identicalPairs),
    shareColumn<Truncation>("Best P-C", ({ pairCorrectCeiling }) => pairCorrectCeiling),
    shareColumn<Truncation>("Best accuracy", ({ accuracyCeiling }) => accuracyCeiling),
  ];
  const ceilings =
    " A pair whose halves are the same input cannot be got right, which caps the pairs correct (P-C) and accuracy.";
  const windows = truncation.some(({ reading }) => reading === "windows") ? " Windows cover each function whole." : "";
  const caption = `Over all splits.${paired ? ceilings : ""}${windows}`;
  return tableOf<Truncation>(
    { name: "audit-truncation", title: "What the token window cuts off", caption },
    truncation,
    [
      textColumn(
        "Tokenizer",
        (one) => `${tokenizerLabel(one.tokenizer)}${encodingLabel(one)}${one.commitContext ? " +context" : ""}`,
      ),
      countColumn("Tokens", ({ maxLength }) => maxLength),
      shareColumn("Vulnerable cut", ({ cut }) => cut.vulnerable),
      shareColumn("Benign cut", ({ cut }) => cut.benign),
      ...(paired ? pairColumns : []),
    ],
  );
}
