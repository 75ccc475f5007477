import type { MetricName } from "../../../metrics/metric-table.js";
import type { SetFacts } from "../../../records/judgement.js";
import { sentences } from "../../../support/text.js";
import { type Figure, landmark } from "../../charts/figure.js";
import { lineChart, type Series } from "../../charts/xy-charts.js";
import { formatGivenShare } from "../../format.js";
import { estimateColumn, type Table } from "../../table.js";
import type { Drawn } from "./curve-figures.js";
import {
  decisive,
  detectorTable,
  estimateOf,
  onVerdictRows,
  type ResultRow,
  rowsWithRuns,
  type ShownSet,
} from "./shown-set.js";

/** What each detector saves a reviewer, and its precision at the prevalence that the user named. */
export function effortTable(set: ShownSet): Table | null {
  const { effort, prevalence = 0 } = set.data;
  const rows = rowsWithRuns(set);
  const column = (header: string, name: MetricName) =>
    rows.some(({ metrics }) => typeof metrics[name] === "number") &&
    estimateColumn<ResultRow>(header, (row) => estimateOf(decisive(row), name));
  const columns = [
    column("Recall at effort", "recallAtEffort"),
    column("Recall at effort, per line", "recallAtEffortPerLine"),
    column(`Precision at ${formatGivenShare(prevalence)} prevalence`, "precisionAtPrevalence"),
  ];
  const caption = sentences([
    columns[0] &&
      `The effort is ${formatGivenShare(effort)} of the non-blank lines, in which a random order finds ${formatGivenShare(effort)} of the vulnerable functions.`,
    set.data.resamples > 0 && "With 95% intervals.",
  ]).join(" ");
  const about = { name: "effort", title: `Effort ${onVerdictRows(set)}`, caption };
  return columns.some(Boolean) ? detectorTable(set, about, rows, columns) : null;
}

export function effortFigure(drawn: readonly Drawn[], facts: SetFacts): Figure | null {
  const lines = drawn.flatMap(({ effort, name, role, pen, run }) =>
    effort ? { name, role, pen, detail: run, x: effort.read, y: effort.found } : [],
  );
  if (lines.length === 0) return null;
  const random: Series = { name: "random order", role: "guide", x: [0, 1], y: [0, 1] };
  const axis = (title: string) => ({ title, domain: [0, 1] as [number, number], format: "~%" });
  return {
    name: "effort",
    title: "Vulnerable functions found for the lines read",
    caption:
      "A reviewer reads the functions with the highest scores first. Below the diagonal, a random order finds more. " +
      "The dashed line marks recall at effort.",
    chart: lineChart(
      [...lines, random],
      { x: axis("Lines read"), y: axis("Vulnerable functions found") },
      landmark(facts.effort, "effort"),
    ),
  };
}
