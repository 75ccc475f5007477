import type { Summary } from "../../records/summary.js";
import { formatP } from "../format-metric.js";
import { describeChange, type RemedyRow, remedyRows } from "../remedies-text.js";
import { leadTablesOf } from "../tables/lead-tables.js";
import { estimateColumn, numberColumn, type Table, tableOf, textColumn } from "../tables/table.js";
import { keyNote } from "./result-tables.js";

const NAME_COLUMNS = [
  textColumn<RemedyRow>("Model", ({ model }) => model),
  textColumn<RemedyRow>("Remedy", ({ remedy }) => remedy),
  textColumn<RemedyRow>("Added to", ({ addedTo }) => addedTo),
];

const DIFFERENCE = "Each figure is the row with the remedy minus the row without, each in its chosen configuration.";

/** What each remedy changed on one set: in ROC-AUC, then on pairs. */
export function remedyTables(summary: Summary, set: string): (Table | null)[] {
  const rows = remedyRows(summary, set);
  const title = `What each remedy changed on ${set}`;
  const caption =
    `${DIFFERENCE} The 95% intervals are paired, and the p-values two-sided, after Holm's correction.` +
    keyNote({ best: summary.best.filter((row) => !row.sameAs) });
  return [
    tableOf<RemedyRow>({ name: "remedies", title, caption }, rows, [
      ...NAME_COLUMNS,
      estimateColumn("ROC-AUC", ({ rocAuc }) => rocAuc),
      numberColumn("p", ({ rocAuc }) => rocAuc?.adjustedP, formatP),
      textColumn("Clear change", (row) => describeChange(row) || "none", "prose"),
    ]),
    ...leadTablesOf({
      about: { name: "remedies-pairs", title, caption: DIFFERENCE },
      rows: rows.flatMap((row) => (row.pairs ? [{ ...row, leads: row.pairs }] : [])),
      names: NAME_COLUMNS,
    }),
  ];
}
