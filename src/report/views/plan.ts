import { REMEDIES, strategyWords } from "../../records/run-settings.js";
import type { StudyPlan } from "../../records/study-record.js";
import { flagName } from "../../support/text.js";
import { counted, formatDuration, listOf } from "../format.js";
import { bullets, paragraphs, textTable } from "../render/text.js";
import { costEstimateText } from "./cost-estimate.js";

/** Whether an axis is one that the paper lacks, and has only the value that the paper implies. */
function isUnused(axis: string, grid: StudyPlan["grid"]): boolean {
  if (axis === "lora") return grid.lora.join() === "0";
  const name = axis === "trainWindows" ? "reading" : axis;
  return Object.entries(REMEDIES).some(([remedy, [plain]]) => remedy === name && grid[name].join() === plain);
}

/** An axis's values. Default lengths that differ between models do not multiply the grid, so each is shown with its model. */
function valuesText(axis: string, { grid, defaultLengths }: StudyPlan): string {
  if (axis !== "maxLength" || new Set(defaultLengths.map(({ maxLength }) => maxLength)).size < 2) {
    return grid[axis].join(", ") || "unknown";
  }
  return defaultLengths.map(({ model, maxLength }) => `${maxLength ?? "unknown"} (${model})`).join(", ");
}

/** A dry run's plan, for a terminal. */
export function planText(study: StudyPlan): string {
  const { plan, data, grid, sameStrategies, baselineNames, notes, estimate, quotes } = study;
  const files = Object.entries(data.inputs).map(([set, one]) => [set, one.file, `${one.rows}`, `${one.vulnerable}`]);
  const axes = Object.keys(grid)
    .filter(
      (axis) =>
        !isUnused(axis, grid) && (grid[axis].length > 0 || (axis === "maxLength" && study.defaultLengths.length > 0)),
    )
    .map((axis) => [flagName(axis), valuesText(axis, study)]);
  return paragraphs(
    `${counted(plan.runs, "run")}, ${plan.distinct} of them distinct, on ${data.name}` +
      `${data.synthetic ? " (synthetic)" : ""}. Baselines: ${baselineNames.join(", ")}.`,
    textTable(["set", "file", "rows", "vulnerable"], files, 2),
    plan.runs > 0 ? textTable(["axis", "values"], axes, 2) : null,
    bullets([
      ...notes,
      ...sameStrategies.map(
        (group) => `On this training set, ${listOf(group.map(strategyWords))} are the same run, and train once.`,
      ),
    ]),
    quotes && costEstimateText(quotes),
    estimate &&
      `Training and scoring will take about ${formatDuration(estimate.seconds)} on ${estimate.device} in ` +
        `${estimate.precision}, with ${counted(estimate.jobs, "run")} at a time.`,
  );
}
