import { basename } from "node:path";
import type { Evaluation } from "../../evaluate/evaluate.js";
import { describeRun, lengthFinding, notesOf } from "../evaluation-text.js";
import { type Drawn, reliabilityFigure, scoresFigure } from "../figures/curve-figures.js";
import type { Figure } from "../figures/figure.js";
import { intervalChart } from "../figures/interval-chart.js";
import { describeRows, METRIC_LABELS } from "../format-metric.js";
import { callout, headline, paragraph, smallPrint } from "../page/elements.js";
import { html } from "../page/html.js";
import type { Block, Page } from "../page/render-page.js";
import { type PageOptions, writePage } from "../page/write-page.js";
import {
  baselinesTable,
  beyondLengthTables,
  detectorsOf,
  metricsTable,
  pairsTable,
  sliceTables,
} from "./evaluation-tables.js";
import { outcomesFigure, rankingFigures, reproduceSection, wrongPairsOf } from "./judged-blocks.js";

/** Leaves out the constant answers. */
function fitted(result: Evaluation) {
  return detectorsOf({ ...result, baselines: result.baselines.filter(({ tuning }) => tuning) });
}

function verdictFigure(result: Evaluation): Figure | null {
  const { metric } = result.verdict;
  const estimates = fitted(result).map(({ name, metrics, intervals }, place) => ({
    label: name,
    value: metrics[metric],
    interval: intervals[metric],
    reference: place > 0,
  }));
  const chart = intervalChart(estimates, METRIC_LABELS[metric], [0.5, "chance"]);
  const caption = `Each line is a 95% interval of ${METRIC_LABELS[metric]}.`;
  return chart && { name: "verdict", title: "What the verdict rests on", caption, chart };
}

function resultBlocks(result: Evaluation): Block[] {
  const own = result.predictions.kind === "hard" ? undefined : result.curves[0];
  const drawn = result.curves.map(
    (curves): Drawn =>
      curves === own ? { name: "these predictions", curves } : { name: curves.name, curves, role: "baseline" },
  );
  const probabilities = own ? [reliabilityFigure(drawn[0]), scoresFigure(drawn[0], result.threshold)] : [];
  const pairs = outcomesFigure(fitted(result));
  return [
    { columns: [metricsTable(result), smallPrint(notesOf(result))] },
    baselinesTable(result),
    pairsTable(fitted(result), result),
    ...beyondLengthTables(result),
    { columns: [...rankingFigures(own ? drawn : [], result), ...probabilities, pairs] },
    wrongPairsOf(own ? [{ ...own, name: drawn[0].name }] : []),
  ];
}

function evaluationPage(result: Evaluation, options: PageOptions): Page {
  const { verdict, warnings, data, predictions } = result;
  const lead = html`<div>${[
    headline(`${verdict.label}.`),
    paragraph(verdict.reason),
    result.beyondLength && paragraph(lengthFinding(result)),
    callout("Warnings", [...warnings, ...data.warnings]),
  ]}</div>`;
  const slices = sliceTables(result);
  return {
    kind: "evaluate",
    title: `Evaluation of ${basename(predictions.file)}`,
    subtitle: `On ${basename(data.file)} · ${describeRows(data)}`,
    sections: [
      { title: "Verdict", blocks: [{ columns: [lead, verdictFigure(result)] }] },
      { title: "Results", blocks: resultBlocks(result) },
      ...(slices.length > 0 ? [{ title: "Slices", blocks: slices }] : []),
      reproduceSection(result, [["Predictions", describeRun(result, result.scoring)]], options),
    ],
  };
}

/** Writes an evaluation as one self-contained page. It replaces no file but an earlier page. */
export function writeEvaluationPage(path: string, result: Evaluation, options: PageOptions = {}): Promise<void> {
  return writePage(path, evaluationPage(result, options));
}
