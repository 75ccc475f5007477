import { basename } from "node:path";
import type { Comparison } from "../../evaluate/compare.js";
import { METRIC_NAMES } from "../../records/scores.js";
import { comparisonNotes } from "../comparison-text.js";
import { describeRun } from "../evaluation-text.js";
import type { Figure } from "../figures/figure.js";
import { intervalChart } from "../figures/interval-chart.js";
import { describeRows, formatP, METRIC_LABELS } from "../format-metric.js";
import { callout, facts, headline, paragraph, smallPrint } from "../page/elements.js";
import { html } from "../page/html.js";
import type { Block, Page } from "../page/render-page.js";
import { type PageOptions, writePage } from "../page/write-page.js";
import { intervalColumn, numberColumn, spreadColumn, type Table, tableOf, textColumn } from "../tables/table.js";
import { pairsTable } from "./evaluation-tables.js";
import { outcomesFigure, rankingFigures, reproduceSection, wrongPairsOf } from "./judged-blocks.js";

function differencesTable({ a, b, differences }: Comparison): Table | null {
  const defined = METRIC_NAMES.filter((name) => a.metrics[name] !== null || b.metrics[name] !== null);
  const caption = "A side with several runs has their mean ± sd. The intervals of the differences are paired.";
  return tableOf({ name: "differences", title: "A beside B", caption }, defined, [
    textColumn("Metric", (name) => METRIC_LABELS[name]),
    spreadColumn("A", (name) => ({ mean: a.metrics[name], sd: a.sd[name] })),
    spreadColumn("B", (name) => ({ mean: b.metrics[name], sd: b.sd[name] })),
    numberColumn("A − B", (name) => differences[name]?.estimate),
    intervalColumn("95% interval", (name) => differences[name]?.interval),
    numberColumn("p", (name) => differences[name]?.p, formatP),
  ]);
}

function differencesFigure({ differences, verdict }: Comparison): Figure | null {
  const estimates = METRIC_NAMES.map((name) => ({
    label: METRIC_LABELS[name],
    value: differences[name]?.estimate ?? null,
    interval: differences[name]?.interval,
    reference: name !== verdict.metric,
  }));
  const chart = intervalChart(estimates, "A − B", [0, "no difference"]);
  const caption =
    `With paired 95% intervals. The verdict rests on ${METRIC_LABELS[verdict.metric]}, in blue. ` +
    "Lower is better for the false-positive rate, Brier and VD-S.";
  return chart && { name: "differences", title: "A minus B", caption, chart };
}

/** Each run of both sides, named `A`, or `A1`, `A2` … in a group. */
function runsOf({ a, b }: Comparison) {
  return Object.entries({ A: a, B: b }).flatMap(([side, { runs }]) =>
    runs.map((run, i) => ({ ...run, name: runs.length > 1 ? `${side}${i + 1}` : side })),
  );
}

function resultBlocks(result: Comparison): Block[] {
  const runs = runsOf(result);
  const scored = runs.filter(({ predictions }) => predictions.kind !== "hard");
  const curves = result.curves.map((drawn, i) => ({ ...drawn, name: scored[i].name }));
  const drawn = curves.map((own) => ({ name: own.name, curves: own }));
  return [
    differencesTable(result),
    smallPrint(comparisonNotes(result)),
    pairsTable(runs, result),
    {
      columns: [...rankingFigures(drawn, result), outcomesFigure(runs)],
    },
    wrongPairsOf(curves),
  ];
}

function comparisonPage(result: Comparison, options: PageOptions): Page {
  const { verdict, data, a, b, scoring } = result;
  const sides = Object.entries({ A: a, B: b });
  const warnings = sides.flatMap(([name, side]) => side.warnings.map((warning) => `${name}: ${warning}`));
  const lead = html`<div>${[
    headline(`${verdict.label}.`),
    paragraph(verdict.reason),
    facts(sides.map(([name, { runs }]) => [name, runs.map(({ predictions }) => predictions.file).join(", ")])),
    callout("Warnings", [...warnings, ...data.warnings]),
  ]}</div>`;
  return {
    kind: "compare",
    title: "Is A better than B?",
    subtitle: `On ${basename(data.file)} · ${describeRows(data)}`,
    sections: [
      { title: "Verdict", blocks: [{ columns: [lead, differencesFigure(result)] }] },
      { title: "Results", blocks: resultBlocks(result) },
      reproduceSection(
        result,
        runsOf(result).map((run) => [run.name, describeRun(run, scoring)]),
        options,
      ),
    ],
  };
}

/** Writes a comparison as one self-contained page. It replaces no file but an earlier page. */
export function writeComparisonPage(path: string, result: Comparison, options: PageOptions = {}): Promise<void> {
  return writePage(path, comparisonPage(result, options));
}
