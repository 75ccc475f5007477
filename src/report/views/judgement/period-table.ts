import { METRICS } from "../../../metrics/metric-table.js";
import type { Period } from "../../../records/judgement.js";
import { sentences } from "../../../support/text.js";
import { counted } from "../../format.js";
import { estimateColumn, type Table, textColumn } from "../../table.js";
import { detectorTable, estimateOf, onDecisive, type ResultRow, rowsWithRuns, type ShownSet } from "./shown-set.js";

function sizeOf(period: Period | null): string {
  return period ? `${counted(period.rows, "row")} (${period.vulnerable.toLocaleString("en")} vulnerable)` : "no row";
}

/** Each detector before and after `--cutoff`. */
export function periodTable(set: ShownSet): Table | null {
  const rows = rowsWithRuns(set);
  const first = rows[0]?.periods;
  if (!first) return null;
  const caption = sentences([
    `The data has ${sizeOf(first.before)} up to the cutoff and ${sizeOf(first.after)} after it.`,
    first.undated > 0 && `Left out, since they have no date: ${counted(first.undated, "row")}.`,
    "A model that remembers its training data does worse after the cutoff. If the baselines fall too, the later " +
      "functions may just be harder. The 95% intervals are not corrected for the number of detectors.",
  ]).join(" ");
  const figureIn = (side: "before" | "after", { periods }: ResultRow) =>
    periods?.[side] && estimateOf(periods[side], periods.metric);
  const title = `Before and after ${first.cutoff} ${onDecisive(set)}`;
  return detectorTable<ResultRow>(set, { name: "cutoff", title, caption }, rows, [
    textColumn("Metric", ({ periods }) => METRICS[periods?.metric ?? "rocAuc"].label),
    estimateColumn("Before", (row) => figureIn("before", row)),
    estimateColumn("After", (row) => figureIn("after", row)),
    estimateColumn("Change", ({ periods }) => periods?.change),
  ]);
}
