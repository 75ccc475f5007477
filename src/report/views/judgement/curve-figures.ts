import type { ReliabilityBin } from "../../../metrics/calibration.js";
import type { Curves, SetFacts } from "../../../records/judgement.js";
import { type Figure, landmark } from "../../charts/figure.js";
import { histogramChart, lineChart, type Series } from "../../charts/xy-charts.js";
import { formatMetric, formatThreshold } from "../../format.js";

export type Drawn = Curves & Pick<Series, "role">;

const UNIT: [number, number] = [0, 1];
const ROC_AXES = { x: "False-positive rate", y: "True-positive rate" };

function diagonal(name: string, end = 1): Series {
  return { name, role: "guide", x: [0, end], y: [0, end] };
}

export function rocFigure(drawn: readonly Drawn[]): Figure {
  const lines = drawn.map(({ roc, name, role }) => ({ name, role, x: roc.fpr, y: roc.tpr }));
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
function cutAt({ fpr, tpr }: Curves["roc"], end: number): Pick<Series, "x" | "y"> {
  const past = fpr.findIndex((rate) => rate > end);
  if (past < 0) return { x: fpr, y: tpr };
  const along = (end - fpr[past - 1]) / (fpr[past] - fpr[past - 1]);
  const reached = tpr[past - 1] + along * (tpr[past] - tpr[past - 1]);
  return { x: [...fpr.slice(0, past), end], y: [...tpr.slice(0, past), reached] };
}

function lowRocFigure(drawn: readonly Drawn[], { rows, vulnerable, fprBudget }: SetFacts): Figure {
  const end = Math.min(1, Math.max(0.05, 2 * fprBudget, 8 / (rows - vulnerable)));
  const lines = drawn.map(({ roc, name, role }) => ({ name, role, ...cutAt(roc, end) }));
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

function precisionRecallFigure(drawn: readonly Drawn[], { rows, vulnerable }: SetFacts): Figure {
  const lines = drawn.map(({ precisionRecall, name, role }) => ({
    name,
    role,
    x: [0, ...precisionRecall.recall],
    y: [precisionRecall.precision[0], ...precisionRecall.precision],
  }));
  const prevalence = vulnerable / rows;
  const chance: Series = { name: "chance", role: "guide", x: UNIT, y: [prevalence, prevalence] };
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

function reliabilityFigure({ name, reliability }: Drawn): Figure | null {
  const line = (name: string, bins: ReliabilityBin[]): Series => ({
    name,
    x: bins.map((bin) => bin.meanProbability),
    y: bins.map((bin) => bin.shareVulnerable),
    weights: bins.map((bin) => bin.rows),
  });
  const { raw, calibrated } = reliability;
  const lines = [
    ...(calibrated ? [line("after calibration", calibrated)] : []),
    ...(raw ? [line(calibrated ? "before calibration" : "as given", raw)] : []),
  ];
  if (lines.length === 0) return null;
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

function scoresFigure({ name, histogram, threshold, reliability }: Drawn): Figure {
  const { edges, benign, vulnerable } = histogram;
  const shares = (counts: number[]) => {
    const total = counts.reduce((sum, count) => sum + count, 0);
    return counts.map((count) => count / total);
  };
  const inside = threshold !== null && threshold >= edges[0] && threshold <= edges[edges.length - 1];
  const outside =
    threshold !== null && !inside ? ` The threshold, ${formatThreshold(threshold)}, lies outside it.` : "";
  return {
    name: "scores",
    title: `Scores of ${name} by class`,
    caption: `Classes that overlap cannot be parted by any threshold. The axis spans the scores' own range.${outside}`,
    chart: histogramChart(
      { edges, heights: { benign: shares(benign), vulnerable: shares(vulnerable) } },
      {
        x: (reliability.raw ?? reliability.calibrated) ? "Predicted probability" : "Score",
        y: "Share of the class",
        format: "~%",
      },
      inside ? landmark(threshold, "threshold") : [],
    ),
  };
}

/** The figures besides the ROC curves. Those of probabilities are of the first of `drawn`. */
export function curveFigures(drawn: readonly Drawn[], facts: SetFacts): (Figure | null)[] {
  return [
    lowRocFigure(drawn, facts),
    precisionRecallFigure(drawn, facts),
    reliabilityFigure(drawn[0]),
    scoresFigure(drawn[0]),
  ];
}
