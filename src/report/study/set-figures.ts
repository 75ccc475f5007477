import { remediesIn } from "../../records/run-settings.js";
import type { BestRow, Summary, TableRow } from "../../records/summary.js";
import { groupBy } from "../../support/group-by.js";
import {
  type Drawn,
  lowRocFigure,
  precisionRecallFigure,
  reliabilityFigure,
  rocFigure,
  scoresFigure,
} from "../figures/curve-figures.js";
import { type Figure, fileWord } from "../figures/figure.js";
import { intervalChart } from "../figures/interval-chart.js";
import { pairFigure } from "../figures/pair-chart.js";
import { byValidation, curvesOfRow, judgedEntrants, rivalOf } from "./entrants.js";
import { keyNote } from "./result-tables.js";

/** The paper's Figure 2. */
export function rocAucFigure(summary: Summary, set: string): Figure | null {
  const estimates = judgedEntrants(summary, set).map(({ group, label, kind, result }) => ({
    group,
    label,
    value: result.metrics.rocAuc.mean,
    interval: result.intervals.rocAuc,
    reference: kind === "baseline",
  }));
  const chart = intervalChart(estimates, "ROC-AUC", [0.5, "chance"]);
  const caption = `Means over seeds with 95% intervals. The baselines are grey.${keyNote(summary)}`;
  return chart && { name: "roc-auc", title: `ROC-AUC on ${set}`, caption, chart };
}

export function pairsFigure(summary: Summary, set: string): Figure | null {
  const rows = judgedEntrants(summary, set).map(({ group, label, result }) => ({ group, label, pairs: result.pairs }));
  return pairFigure(`Pair outcomes on ${set}`, rows);
}

function drawnOf(summary: Summary, set: string, rows: readonly (TableRow | BestRow | undefined)[]): Drawn[] {
  return rows.flatMap((row) => {
    const curves = row && curvesOfRow(summary, row)?.sets[set];
    if (!curves) return [];
    return [{ name: row.name, curves, role: "strategy" in row ? undefined : "baseline" }];
  });
}

/** The paper's Figures 4 and 5: for each model, no imbalance strategy or remedy against the best other row. */
function modelRocFigures(summary: Summary, set: string): Figure[] {
  return [...groupBy(summary.best, ({ model }) => model)].flatMap(([model, rows]) => {
    const plain = rows.find(({ strategy, settings }) => strategy === "baseline" && remediesIn(settings).length === 0);
    const [best] = byValidation(rows.filter((row) => row !== plain));
    const drawn = drawnOf(summary, set, [plain, best, rivalOf(summary, set)]);
    if (drawn.length === 0) return [];
    const figure = rocFigure(drawn);
    const caption =
      plain && best
        ? `The baseline strategy against the best other row on validation. ${figure.caption}`
        : figure.caption;
    return [{ ...figure, name: `roc-${fileWord(model)}`, title: `ROC curves of ${model}`, caption }];
  });
}

/** Curves of each model's best row and of the baselines. The best row of all has its probabilities drawn. */
export function curveFigures(summary: Summary, set: string): Figure[] {
  const ranked = byValidation(summary.best);
  const leaders = [...groupBy(ranked, ({ model }) => model).values()].map(([first]) => first);
  const rival = rivalOf(summary, set);
  const fitted = summary.baselines.filter((row) => row.runs.length > 0);
  const drawn = drawnOf(summary, set, leaders.length > 0 ? [...leaders, rival] : fitted);
  const leader = ranked[0] ?? rival;
  const curves = leader && curvesOfRow(summary, leader)?.sets[set];
  if (!curves) return [];
  const lines = leaders.length > 0 ? drawn : drawn.map((line) => ({ ...line, role: undefined }));
  return [
    ...(leaders.length > 0 ? modelRocFigures(summary, set) : [rocFigure(lines)]),
    lowRocFigure(lines, summary.sets[set]),
    precisionRecallFigure(lines, summary.sets[set]),
    reliabilityFigure({ name: leader.name, curves }),
    scoresFigure({ name: leader.name, curves }, curves.threshold),
  ];
}
