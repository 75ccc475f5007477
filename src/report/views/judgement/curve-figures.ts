import type { ReliabilityBin } from "../../../metrics/calibration.js";
import { sum } from "../../../metrics/statistics.js";
import type { Curves, Judgement, SetFacts } from "../../../records/judgement.js";
import { sentences } from "../../../support/text.js";
import { baselinePen, detectorPen, type Figure, fitted, landmark, type Pen } from "../../charts/figure.js";
import { histogramChart, lineChart, type Series } from "../../charts/xy-charts.js";
import { formatMetric, formatThreshold } from "../../format.js";
import { baselineMentions } from "../../terms.js";
import type { ShownSet } from "./shown-set.js";

export interface Drawn extends Curves, Pick<Series, "role"> {
  pen: Pen;
  /** Where its detector has several runs: which one this is, and their mean ROC-AUC on the same rows. */
  run?: string;
  meanRocAuc?: number | null;
}

/** `everyDetector` names the detectors of all the page's sets, so that each keeps its colour where the sets differ in them. */
export type DrawnSet = Judgement & Pick<ShownSet, "drawnSeeds"> & { everyDetector?: readonly string[] };

/** How a detector or a baseline looks in every figure. Baselines get colours only where there is no detector. */
export function penOf({ detectors, baselines, everyDetector }: DrawnSet, name: string): Pen {
  const rival = baselines.findIndex((baseline) => baseline.name === name);
  if (rival >= 0) return detectors.length > 0 ? baselinePen(rival) : detectorPen(rival);
  return detectorPen((everyDetector ?? detectors.map((detector) => detector.name)).indexOf(name));
}

function rivalsIn(drawn: readonly Drawn[]): string[] {
  return baselineMentions(drawn.filter(({ role }) => role === "baseline").map(({ name }) => name));
}

const nameAndRun = (name: string, run?: string) => [sentences([fitted(name, 18), run]).join(", ")];

const UNIT: [number, number] = [0, 1];
const ROC_AXES = { x: "False-positive rate", y: "Recall (true-positive rate)" };

function diagonal(name: string, end = 1): Series {
  return { name, role: "guide", x: [0, end], y: [0, end] };
}

export function rocFigure(drawn: readonly Drawn[]): Figure {
  const lines = drawn.map(({ roc, run, rocAuc, meanRocAuc, ...line }) => {
    const area = `AUC ${formatMetric(rocAuc)}`;
    return {
      ...line,
      detail: run ? `${run}: ${area} (mean ${formatMetric(meanRocAuc)})` : area,
      x: roc.fpr,
      y: roc.tpr,
    };
  });
  return {
    name: "roc",
    title: "ROC curves",
    caption:
      "Each curve shows recall against the false-positive rate as the threshold falls. The area under it is ROC-AUC: " +
      "nearer the top left is better, and the diagonal is chance.",
    mentions: rivalsIn(drawn),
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
  const lines = drawn.map(({ roc, run, ...line }) => ({ ...line, detail: run, ...cutAt(roc, end) }));
  return {
    name: "roc-low-fpr",
    title: "The low false-positive end of the ROC curve",
    caption:
      "A detector in real use must raise few false alarms, so it works at this end. The dashed line marks the " +
      "false-positive rate that VD-S allows.",
    mentions: rivalsIn(drawn),
    chart: lineChart(
      [...lines, diagonal("chance", end)],
      { x: { title: ROC_AXES.x, domain: [0, end], format: "~%" }, y: { title: ROC_AXES.y, format: "~%" } },
      landmark(fprBudget, "budget"),
    ),
  };
}

function precisionRecallFigure(drawn: readonly Drawn[], { rows, vulnerable }: SetFacts): Figure {
  const lines = drawn.map(({ precisionRecall: { recall, precision }, run, ...line }) => ({
    ...line,
    detail: run,
    x: [0, ...recall],
    y: [precision[0], ...precision],
  }));
  const prevalence = vulnerable / rows;
  const chance: Series = { name: "chance", role: "guide", x: UNIT, y: [prevalence, prevalence] };
  return {
    name: "precision-recall",
    title: "Precision and recall",
    caption: `Nearer the top right is better. Flagging at random has a precision of ${formatMetric(prevalence)}, the share of functions that are vulnerable.`,
    mentions: rivalsIn(drawn),
    chart: lineChart([...lines, chance], {
      x: { title: "Recall", domain: UNIT },
      y: { title: "Precision", domain: UNIT },
      steps: true,
    }),
  };
}

function reliabilityFigure({ name, run, reliability, pen }: Drawn): Figure | null {
  const line = (name: string, bins: ReliabilityBin[], dash: number[] = []): Series => ({
    name,
    pen: { ...pen, dash },
    x: bins.map((bin) => bin.meanProbability),
    y: bins.map((bin) => bin.shareVulnerable),
    weights: bins.map((bin) => bin.rows),
  });
  const { raw, calibrated } = reliability;
  const lines = [
    ...(calibrated ? [line("after calibration", calibrated)] : []),
    ...(raw ? [line(calibrated ? "before calibration" : "as given", raw, calibrated ? [4, 3] : undefined)] : []),
  ];
  if (lines.length === 0) return null;
  return {
    name: "reliability",
    title: `Reliability of ${name}`,
    topLines: nameAndRun(name, run),
    caption:
      "Can its probabilities be trusted? Functions are grouped into 15 equal ranges of probability. On the diagonal, " +
      "as many are vulnerable as the detector predicts. A larger point holds more functions.",
    mentions: lines.map((one) => one.name),
    chart: lineChart([...lines, diagonal("perfect calibration")], {
      x: { title: "Mean predicted probability", domain: UNIT },
      y: { title: "Share that is vulnerable", domain: UNIT },
    }),
  };
}

function scoresFigure({ name, run, histogram, threshold, reliability }: Drawn): Figure {
  const { edges, benign, vulnerable } = histogram;
  const shares = (counts: number[]) => counts.map((count) => count / sum(counts));
  const x = (reliability.raw ?? reliability.calibrated) ? "Predicted probability" : "Score";
  const inside = threshold !== null && threshold >= edges[0] && threshold <= edges[edges.length - 1];
  const outside =
    threshold !== null && !inside ? ` The threshold, ${formatThreshold(threshold)}, lies outside it.` : "";
  return {
    name: "scores",
    title: `Scores of ${name} by class`,
    topLines: nameAndRun(name, run),
    caption: `Where the vulnerable and the benign functions overlap, no threshold can separate them. The axis runs from the lowest score to the highest.${outside}`,
    chart: histogramChart(
      { edges, heights: { benign: shares(benign), vulnerable: shares(vulnerable) } },
      { x, y: "Share of the class", format: "~%" },
      inside ? landmark(threshold, "threshold") : [],
    ),
  };
}

/** The figures besides the ROC curves. Those that show probabilities show only the first detector in `drawn`. */
export function curveFigures(drawn: readonly Drawn[], facts: SetFacts): (Figure | null)[] {
  const [first] = drawn;
  return [
    lowRocFigure(drawn, facts),
    precisionRecallFigure(drawn, facts),
    reliabilityFigure(first),
    scoresFigure(first),
  ];
}
