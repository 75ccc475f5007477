import { recipeName, rowName } from "../../evaluate/select-best.js";
import type { RunRow, Summary } from "../../records/summary.js";
import { groupBy } from "../../support/group-by.js";
import { type Figure, fileWord } from "../figures/figure.js";
import { lineChart } from "../figures/line-chart.js";
import { spreadChart } from "../figures/spread-chart.js";
import { type Strip, stripChart } from "../figures/strip-chart.js";
import { BASELINES, curvesOfRow, strategyLabel } from "./entrants.js";
import { formatSetting, SETTING_LABELS } from "./grid-tables.js";

function stripOf(runs: readonly RunRow[]): Strip {
  const [{ settings }] = runs;
  const points = runs.flatMap(({ test, chosen }): Strip["points"] => {
    const series = settings.kind === "baseline" ? "baselines" : chosen ? "chosen runs" : "other runs";
    return typeof test?.mcc === "number" ? [{ value: test.mcc, series }] : [];
  });
  if (settings.kind === "baseline") return { group: BASELINES, label: settings.model, points };
  const dagger = runs.every(({ repeat }) => repeat) ? " †" : "";
  return {
    group: settings.model,
    label: `${recipeName(settings)}${dagger}`,
    points,
  };
}

/** The paper's Figure 3. */
export function mccFigure({ runs, best }: Summary): Figure | null {
  const byRow = groupBy(runs, ({ settings }) => (settings.kind === "encoder" ? rowName(settings) : settings.model));
  const strips = [...byRow.values()].map(stripOf).filter(({ points }) => points.length > 0);
  if (best.length === 0 || strips.length === 0) return null;
  return {
    name: "mcc",
    title: "Test MCC over all configurations and seeds",
    caption: "Each point is a finished run. A row with eight or more has a box over its quartiles and median.",
    chart: stripChart(strips, "Test MCC"),
  };
}

export function effectFigures({ effects }: Summary): Figure[] {
  return [...groupBy(effects, ({ setting }) => setting)].map(([setting, values]) => {
    const label = (SETTING_LABELS[setting] ?? setting).toLowerCase();
    const rows = values.map(({ model, value, validMcc, testMcc }) => ({
      group: model,
      label: formatSetting(setting, value),
      validation: validMcc,
      test: testMcc,
    }));
    return {
      name: `effect-${fileWord(label)}`,
      title: `Effect of the ${label}`,
      caption: "Mean ± sd of the finished runs with each value, over the same other settings and seeds.",
      chart: spreadChart(rows, "MCC"),
    };
  });
}

export function lossFigures(summary: Summary): Figure[] {
  const distinct = summary.best.filter((row) => !row.sameAs);
  return [...groupBy(distinct, ({ model }) => model)].flatMap(([model, rows]) => {
    const lines = rows.flatMap((row) => {
      const loss = curvesOfRow(summary, row)?.loss;
      return loss ? [{ name: strategyLabel(row), x: loss.step, y: loss.loss }] : [];
    });
    if (lines.length === 0) return [];
    const steps = Math.max(...lines.flatMap(({ x }) => x));
    return {
      name: `loss-${fileWord(model)}`,
      title: `Training loss of ${model}`,
      caption: "Rows differ in their loss or their rows, so compare the curves' shapes and not their heights.",
      chart: lineChart(lines, { x: { title: "Optimizer step", domain: [0, steps] }, y: { title: "Training loss" } }),
    };
  });
}
