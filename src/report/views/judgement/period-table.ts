import type { Period } from "../../../records/judgement.js";
import { sentences } from "../../../support/text.js";
import { counted, METRIC_LABELS } from "../../format.js";
import { estimateColumn, type Table, textColumn } from "../../table.js";
import type { Line, ShownSet } from "./shown-set.js";
import { detectorTable, judgedLines, onDecisive } from "./shown-set.js";

function sizeOf(period: Period | null): string {
  return period ? `${counted(period.rows, "row")} (${period.vulnerable.toLocaleString("en")} vulnerable)` : "no row";
}

/** Each detector before and after `--cutoff`. */
export function periodTable(set: ShownSet): Table | null {
  const lines = judgedLines(set);
  const first = lines[0]?.periods;
  if (!first) return null;
  const caption = sentences([
    `The data has ${sizeOf(first.before)} up to the cutoff and ${sizeOf(first.after)} after it.`,
    first.undated > 0 && `Left out, since they have no date: ${counted(first.undated, "row")}.`,
    "A model that remembers its training data does worse after the cutoff. If the baselines fall too, the later " +
      "functions may just be harder. The 95% intervals are not corrected for the number of detectors.",
  ]).join(" ");
  const figureIn =
    (side: "before" | "after") =>
    ({ periods }: Line) => {
      const estimate = periods?.[side]?.metrics[periods.metric] ?? null;
      return periods && estimate !== null ? { estimate, interval: periods[side]?.intervals[periods.metric] } : null;
    };
  return detectorTable<Line>(
    set,
    { name: "cutoff", title: `Before and after ${first.cutoff} ${onDecisive(set)}`, caption },
    lines,
    [
      textColumn("Metric", ({ periods }) => METRIC_LABELS[periods?.metric ?? "rocAuc"]),
      estimateColumn("Before", figureIn("before")),
      estimateColumn("After", figureIn("after")),
      estimateColumn("Change", ({ periods }) => periods?.change),
    ],
  );
}
