import { METRICS } from "../../../metrics/metric-table.js";
import type { Shift, Slice } from "../../../records/slices.js";
import { sentences } from "../../../support/text.js";
import { counted, formatCount } from "../../format.js";
import { type Captioned, estimateColumn, type Table, textColumn } from "../../table.js";
import { detectorTable, estimateOf, onVerdictRows, type ResultRow, rowsWithRuns, type ShownSet } from "./shown-set.js";

const SUBJECTS = { project: "Projects", cwe: "CWEs", date: "Dates" };

function sizeOf(side: Slice | null): string {
  return side ? `${counted(side.rows, "row")} (${formatCount(side.vulnerable)} vulnerable)` : "no row";
}

function describe(
  { by, border = "", endOfTraining, before, after, leftOut, datedByCve }: Shift,
  hasCutoff: boolean,
): string[] {
  return sentences([
    by === "date"
      ? `The data has ${sizeOf(before)} up to ${border} and ${sizeOf(after)} after it.`
      : `${SUBJECTS[by]} of the training data have ${sizeOf(before)}, and the others ${sizeOf(after)}.`,
    by === "date" &&
      !hasCutoff &&
      !endOfTraining?.startsWith(border) &&
      `That is the middle date of the vulnerable test rows${endOfTraining ? `, while the training data ends in ${endOfTraining}` : ""}.`,
    datedByCve && `The year of its CVE stands in for the missing date of ${counted(datedByCve, "row")}.`,
    leftOut > 0 && `Left out, since their side is not known: ${counted(leftOut, "row")}.`,
  ]);
}

function shiftTable(
  set: ShownSet,
  about: Omit<Captioned, "caption">,
  headers: string[],
  holds: (shift: Shift) => boolean,
): Table | null {
  const results = rowsWithRuns(set);
  const shifts = results[0]?.generalisation?.filter(holds) ?? [];
  const rows = shifts.flatMap(({ by }) =>
    results.flatMap((result) =>
      (result.generalisation ?? []).filter((shift) => shift.by === by).map((shift) => ({ ...result, shift })),
    ),
  );
  const caption = sentences([
    ...shifts.flatMap((shift) => describe(shift, Boolean(results[0].periods))),
    "A detector that remembers its training data does worse on what is new. If the baselines fall too, those functions may just be harder.",
    set.data.resamples > 0 && "The 95% intervals are not corrected for the number of comparisons.",
  ]).join(" ");
  type Row = ResultRow & { shift: Shift };
  const figureOn =
    (side: "before" | "after") =>
    ({ shift }: Row) =>
      shift[side] && estimateOf(shift[side], shift.metric);
  return detectorTable<Row>(set, { ...about, caption }, rows, [
    about.name !== "cutoff" && textColumn("By", ({ shift }) => SUBJECTS[shift.by]),
    textColumn("Metric", ({ shift }) => METRICS[shift.metric].label),
    estimateColumn(headers[0], figureOn("before")),
    estimateColumn(headers[1], figureOn("after")),
    estimateColumn("Change", ({ shift }) => shift.change),
  ]);
}

/** Each detector before and after `--cutoff`. With training data, also on what training has seen against what is new. */
export function periodTable(set: ShownSet): (Table | null)[] {
  const cutoff = rowsWithRuns(set)[0]?.periods?.cutoff;
  const ofCutoff = { name: "cutoff", title: `Before and after ${cutoff} ${onVerdictRows(set)}` };
  const ofAll = { name: "generalisation", title: `Generalisation ${onVerdictRows(set)}` };
  return [
    shiftTable(set, ofCutoff, ["Before", "After"], ({ by }) => by === "date" && cutoff !== undefined),
    shiftTable(set, ofAll, ["Seen or earlier", "New or later"], () => set.data.copies !== null),
  ];
}
