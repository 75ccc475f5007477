import type { PairOutcomes } from "../../records/scores.js";
import { type Chart, COLOURS, type Figure, seriesColour } from "./figure.js";
import { type Labelled, rowLayout } from "./row-layout.js";

/** Correct and reversed lie at the two ends, where their lengths are easy to compare. */
const OUTCOMES = [
  ["correct", "correct", COLOURS.blue],
  ["bothVulnerable", "both flagged", COLOURS.mist],
  ["bothBenign", "neither", COLOURS.pale],
  ["reversed", "reversed", COLOURS.vermilion],
] as const;

export type PairCounts = Pick<PairOutcomes, "count" | (typeof OUTCOMES)[number][0]>;

function pairChart(items: readonly (Labelled & { pairs: PairCounts })[]): Chart {
  const { rows, y, chart } = rowLayout(items);
  const values = rows.flatMap(({ pairs, y }) => {
    let end = 0;
    return OUTCOMES.map(([outcome, series]) => {
      const start = end;
      end += pairs[outcome] / pairs.count;
      return { series, y, start, end };
    });
  });
  const color = seriesColour(Object.fromEntries(OUTCOMES.map(([, series, colour]) => [series, colour])));
  return chart([
    {
      data: { values },
      mark: { type: "bar", orient: "horizontal", size: 14 },
      encoding: {
        x: {
          field: "start",
          type: "quantitative",
          title: "Share of pairs",
          axis: { format: "%" },
          scale: { domain: [0, 1] },
        },
        x2: { field: "end" },
        y,
        color: { ...color, legend: { ...color.legend, columns: 2 } },
      },
    },
  ]);
}

/** Null for data without pairs. */
export function pairFigure(title: string, items: readonly (Labelled & { pairs: PairCounts | null })[]): Figure | null {
  const paired = items.flatMap(({ pairs, ...item }) => (pairs ? [{ ...item, pairs }] : []));
  if (paired.length === 0) return null;
  const caption = "A detector tells a flaw from its fix only where correct outweighs reversed.";
  return { name: "pair-outcomes", title, caption, chart: pairChart(paired) };
}
