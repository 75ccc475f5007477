import type { Curves } from "../../records/curves.js";
import type { Basis } from "../../records/judgement.js";
import { formatMetric } from "../format-metric.js";
import { type Figure, landmark } from "./figure.js";
import { histogramChart } from "./histogram-chart.js";
import { type Line, lineChart } from "./line-chart.js";

export interface Drawn extends Pick<Line, "name" | "role"> {
  curves: Curves;
}

const UNIT: [number, number] = [0, 1];
const ROC_AXES = { x: "False-positive rate", y: "True-positive rate" };

function diagonal(name: string, end = 1): Line {
  return { name, role: "guide", x: [0, end], y: [0, end] };
}

export function rocFigure(drawn: readonly Drawn[]): Figure {
  const lines = drawn.map(({ curves: { roc }, ...line }) => ({ ...line, x: roc.fpr, y: roc.tpr }));
  return {
    name: "roc",
    title: "ROC curves",
    caption: "A curve on the diagonal ranks functions no better than chance.",
    chart: lineChart([...lines, diagonal("chance")], {
      x: { title: ROC_AXES.x, domain: UNIT },
      y: { title: ROC_AXES.y, domain: UNIT },
    }),
  };
}

/** The curve up to a false-positive rate of `end`. */
function cutAt({ fpr, tpr }: Curves["roc"], end: number): Pick<Line, "x" | "y"> {
  const past = fpr.findIndex((rate) => rate > end);
  if (past < 0) return { x: fpr, y: tpr };
  const along = (end - fpr[past - 1]) / (fpr[past] - fpr[past - 1]);
  const reached = tpr[past - 1] + along * (tpr[past] - tpr[past - 1]);
  return { x: [...fpr.slice(0, past), end], y: [...tpr.slice(0, past), reached] };
}

export function lowRocFigure(drawn: readonly Drawn[], { rows, vulnerable, fprBudget }: Basis): Figure {
  const end = Math.min(1, Math.max(0.05, 2 * fprBudget, 8 / (rows - vulnerable)));
  const lines = drawn.map(({ curves, ...line }) => ({ ...line, ...cutAt(curves.roc, end) }));
  return {
    name: "roc-low-fpr",
    title: "The low false-positive end of the ROC curve",
    caption: "Where a detector would be used. VD-S is the share of vulnerable functions still missed at the budget.",
    chart: lineChart(
      [...lines, diagonal("chance", end)],
      { x: { title: ROC_AXES.x, domain: [0, end], format: "~%" }, y: { title: ROC_AXES.y, format: "~%" } },
      landmark(fprBudget, "budget"),
    ),
  };
}

export function precisionRecallFigure(drawn: readonly Drawn[], { rows, vulnerable }: Basis): Figure {
  const lines = drawn.map(({ curves: { precisionRecall }, ...line }) => ({
    ...line,
    x: [0, ...precisionRecall.recall],
    y: [precisionRecall.precision[0], ...precisionRecall.precision],
  }));
  const prevalence = vulnerable / rows;
  const chance: Line = { name: "chance", role: "guide", x: UNIT, y: [prevalence, prevalence] };
  return {
    name: "precision-recall",
    title: "Precision and recall",
    caption: `Chance is the share of functions that are vulnerable, ${formatMetric(prevalence)}.`,
    chart: lineChart([...lines, chance], {
      x: { title: "Recall", domain: UNIT },
      y: { title: "Precision", domain: UNIT },
      steps: true,
    }),
  };
}

export function reliabilityFigure({ name, curves: { reliability } }: Drawn): Figure {
  const line = (name: string, bins: Curves["reliability"]["raw"]): Line => ({
    name,
    x: bins.map((bin) => bin.meanProbability),
    y: bins.map((bin) => bin.shareVulnerable),
    weights: bins.map((bin) => bin.rows),
  });
  const { raw, calibrated } = reliability;
  const lines = calibrated
    ? [line("after calibration", calibrated), line("before calibration", raw)]
    : [line("as given", raw)];
  return {
    name: "reliability",
    title: `Reliability of ${name}`,
    caption: "15 equal bins of probability. A larger point holds more functions, and an empty bin has none.",
    chart: lineChart([...lines, diagonal("perfect calibration")], {
      x: { title: "Mean predicted probability", domain: UNIT },
      y: { title: "Share that is vulnerable", domain: UNIT },
    }),
  };
}

export function scoresFigure({ name, curves: { histogram } }: Drawn, threshold: number | null): Figure {
  const { edges, benign, vulnerable } = histogram;
  const shares = (counts: number[]) => {
    const total = counts.reduce((sum, count) => sum + count, 0);
    return counts.map((count) => count / total);
  };
  const inside = threshold !== null && threshold >= edges[0] && threshold <= edges[edges.length - 1];
  const outside = threshold !== null && !inside ? ` The threshold, ${threshold}, lies outside it.` : "";
  return {
    name: "scores",
    title: `Scores of ${name} by class`,
    caption: `Classes that overlap cannot be parted by any threshold. The axis spans the scores' own range.${outside}`,
    chart: histogramChart(
      { edges, heights: { benign: shares(benign), vulnerable: shares(vulnerable) } },
      { x: "Predicted probability", y: "Share of the class", format: "~%" },
      inside ? landmark(threshold, "threshold") : [],
    ),
  };
}
