import type { NamedCurves } from "../../evaluate/evaluate.js";
import type { DataReport } from "../../evaluate/test-bench.js";
import { describeData } from "../evaluation-text.js";
import { type Drawn, lowRocFigure, precisionRecallFigure, rocFigure } from "../figures/curve-figures.js";
import type { Figure } from "../figures/figure.js";
import { type PairCounts, pairFigure } from "../figures/pair-chart.js";
import { reproduceBlocks } from "../page/command-html.js";
import { facts, heading, paragraph } from "../page/elements.js";
import type { Html } from "../page/html.js";
import type { Block, Page } from "../page/render-page.js";
import type { PageOptions } from "../page/write-page.js";
import { wrongPairsHtml } from "../page/wrong-pairs-html.js";

/** Hard labels have no curves. */
export function rankingFigures(drawn: readonly Drawn[], { data }: DataReport): Figure[] {
  return drawn.length > 0 ? [rocFigure(drawn), lowRocFigure(drawn, data), precisionRecallFigure(drawn, data)] : [];
}

export function outcomesFigure(detectors: readonly { name: string; pairs: PairCounts | null }[]): Figure | null {
  return pairFigure(
    "Pair outcomes",
    detectors.map(({ name, pairs }) => ({ label: name, pairs })),
  );
}

export function wrongPairsOf(curves: readonly NamedCurves[]): Html | null {
  return wrongPairsHtml(
    curves.flatMap(({ name, wrongPairs }) => wrongPairs.map((pair) => ({ ...pair, detector: name }))),
  );
}

/** The last section of the pages of `evaluate` and `compare`. */
export function reproduceSection(
  report: DataReport,
  predictions: [name: string, description: string][],
  options: PageOptions,
): Page["sections"][number] {
  const blocks: Block[] = [
    ...reproduceBlocks(options),
    heading("Inputs"),
    paragraph(describeData(report)),
    facts([["SHA-256 of the data", report.data.sha256], ...predictions, ["Seed of the resampling", report.data.seed]]),
  ];
  return { title: "Reproduce", blocks };
}
