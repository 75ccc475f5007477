import type { BestRow, RemedyChange, Summary } from "../records/summary.js";
import { KIND_LABELS, leadTables } from "./beyond-length-text.js";
import { formatEstimate, formatP, listOf } from "./format-metric.js";
import { paragraphs, wrapped } from "./paragraphs.js";
import { rowTable } from "./row-table.js";
import { strategyLabel } from "./study/entrants.js";

const FIGURE_LABELS: Record<RemedyChange["raised"][number], string> = {
  rocAuc: "ROC-AUC",
  atThreshold: `the length-balanced figure ${KIND_LABELS.atThreshold}`,
  byScore: `the length-balanced figure ${KIND_LABELS.byScore}`,
};

/** What a remedy changed on one set. */
export interface RemedyRow extends RemedyChange {
  model: string;
  remedy: string;
  /** The row without the remedy, less its model. */
  addedTo: string;
  label: string;
}

export function remedyRows({ remedies, best }: Summary, set: string): RemedyRow[] {
  return remedies.map(({ value, against, sets }) => {
    const without = best.find(({ name }) => name === against) as BestRow;
    const addedTo = strategyLabel({ ...without, sameAs: null });
    return { model: without.model, remedy: value, addedTo, label: `${value} on ${addedTo}`, ...sets[set] };
  });
}

/** Such as `raised ROC-AUC`. Empty where nothing clearly changed. */
export function describeChange(change: RemedyChange): string {
  const changes = (["raised", "lowered"] as const)
    .filter((direction) => change[direction].length > 0)
    .map((direction) => `${direction} ${listOf(change[direction].map((figure) => FIGURE_LABELS[figure]))}`)
    .join(", but ");
  const mayBeLength = change.pairs && change.raised.join() === "rocAuc" && change.lowered.length === 0;
  if (!mayBeLength) return changes;
  return `${changes}, though ${change.pairs?.balanced.atThreshold ? "not clearly beyond length" : "these pairs cannot rule out length"}`;
}

/** Which remedies made a clear difference. */
export function remediesFinding(rows: readonly RemedyRow[]): string {
  if (rows.every(({ rocAuc }) => !rocAuc)) return "The rows all have one label, so no remedy can be judged.";
  const severalModels = rows.some(({ model }) => model !== rows[0].model);
  const clear = rows
    .filter(describeChange)
    .map((row) => `${row.remedy} to ${severalModels ? `${row.model} ` : ""}${row.addedTo} ${describeChange(row)}`);
  if (clear.length === 0) return "No remedy made a clear difference.";
  const others = clear.length < rows.length ? " Nothing else made a clear difference." : "";
  return `Adding ${clear.join("; adding ")}.${others}`;
}

/** Null for a study without two rows that differ in one remedy. */
export function remediesText(summary: Summary, set: string): string | null {
  const rows = remedyRows(summary, set);
  if (rows.length === 0) return null;
  return paragraphs(
    wrapped(
      `Did the remedies help? ${remediesFinding(rows)} Below is each row with a remedy minus the row without. A difference is clear when its p-value is below 0.05 after Holm's correction.`,
    ),
    rowTable(["remedy", "ROC-AUC", "p"], rows, ({ rocAuc }) => [
      formatEstimate(rocAuc),
      rocAuc ? formatP(rocAuc.adjustedP) : "–",
    ]),
    leadTables(rows.flatMap((row) => (row.pairs ? [{ ...row, leads: row.pairs }] : []))),
  );
}
