import type { ComparedSide, Comparison } from "../evaluate/compare.js";
import { METRIC_NAMES, type MetricName } from "../records/scores.js";
import { describeData, describeRun } from "./evaluation-text.js";
import {
  describeBudget,
  describeResampling,
  formatInterval,
  formatMetric,
  formatP,
  formatSpread,
  METRIC_LABELS,
} from "./format-metric.js";
import { bullets, lines, paragraphs, wrapped } from "./paragraphs.js";
import { textTable } from "./text-table.js";

function differenceTable({ a, b, differences }: Comparison): string {
  const cell = (side: ComparedSide, name: MetricName) => formatSpread({ mean: side.metrics[name], sd: side.sd[name] });
  const rows = METRIC_NAMES.filter((name) => a.metrics[name] !== null || b.metrics[name] !== null).map((name) => {
    const lead = differences[name];
    const paired = [formatMetric(lead?.estimate), formatInterval(lead?.interval), lead ? formatP(lead.p) : "–"];
    return [METRIC_LABELS[name], cell(a, name), cell(b, name), ...paired];
  });
  return textTable(["metric", "A", "B", "A − B", "95% interval", "p"], rows);
}

/** The verdict and the paired differences, for a terminal. */
export function comparisonText(result: Comparison): string {
  const { verdict, data, scoring } = result;
  const sides = Object.entries({ A: result.a, B: result.b });
  const warnings = sides.flatMap(([name, side]) => side.warnings.map((warning) => `${name}: ${warning}`));
  return paragraphs(
    wrapped(`${verdict.label}. ${verdict.reason}`),
    bullets([...warnings, ...data.warnings].map((warning) => `Warning: ${warning}`)),
    lines(
      describeData(result),
      ...sides.flatMap(([name, { runs }]) => runs.map((run) => wrapped(`${name}: ${describeRun(run, scoring)}`, "  "))),
    ),
    differenceTable(result),
    bullets(comparisonNotes(result)),
  );
}

export function comparisonNotes(result: Comparison): string[] {
  const { verdict, data, differences } = result;
  const sides = Object.entries({ A: result.a, B: result.b });
  const seeds = sides.some(([, side]) => side.runs.length > 1) ? " and of the runs" : "";
  return [
    ...sides.map(([name, side]) => `${name} by itself: ${side.verdict.label}. ${side.verdict.reason}`),
    `${describeResampling(data)}${seeds}. Only ${METRIC_LABELS[verdict.metric]} decides the verdict: ` +
      "the other p-values are not corrected for being many.",
    ...(differences.vdScore ? [describeBudget(data)] : []),
    ...result.notes,
  ];
}
