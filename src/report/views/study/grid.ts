import { fineTunings } from "../../../detectors/network/grid.js";
import type { EncoderSettings, RunSettings } from "../../../records/run-settings.js";
import { detectorName, recipeWords, strategyWords } from "../../../records/run-settings.js";
import type { ChosenDetector, RunSummary, StudyResults } from "../../../records/summary.js";
import { groupBy } from "../../../support/group-by.js";
import { capitalised, flagName } from "../../../support/text.js";
import { type Figure, fileWord } from "../../charts/figure.js";
import { type Strip, spreadChart, stripChart } from "../../charts/row-charts.js";
import { lineChart } from "../../charts/xy-charts.js";
import type { Blocks } from "../../document.js";
import { formatDuration } from "../../format.js";
import { type Column, countColumn, numberColumn, spreadColumn, type Table, tableOf, textColumn } from "../../table.js";
import { penOf } from "../judgement/curve-figures.js";
import { BASELINES } from "../judgement/shown-set.js";
import { recipeHeader, recipeLabel } from "./remedies.js";

function stripOf(runs: readonly RunSummary[]): Strip {
  const [{ settings, role }] = runs;
  const points = runs.flatMap(({ test, chosen }): Strip["points"] => {
    const series = role === "baseline" ? "baselines" : chosen ? "chosen runs" : "other runs";
    return typeof test?.mcc === "number" ? [{ value: test.mcc, series }] : [];
  });
  if (role === "baseline") return { group: BASELINES, label: settings.model, points };
  const repeats = runs.every(({ repeat }) => repeat);
  return { group: settings.model, label: recipeLabel(settings, repeats), points };
}

/** The paper's Figure 3. */
export function mccFigure({ runs, best }: StudyResults): Figure | null {
  const byDetector = groupBy(runs, ({ settings }) => detectorName(settings));
  const strips = [...byDetector.values()].map(stripOf).filter(({ points }) => points.length > 0);
  if (best.length === 0 || strips.length === 0) return null;
  return {
    name: "mcc",
    title: "Test MCC over all configurations and seeds",
    caption: "Each point is a finished run. A row with eight or more has a box over its quartiles and median.",
    chart: stripChart(strips, "Test MCC"),
  };
}

export function effectFigures({ effects }: StudyResults): Figure[] {
  return [...groupBy(effects, ({ setting }) => setting)].map(([setting, values]) => {
    const label = (SETTING_LABELS[setting] ?? setting).replace(/^[A-Z](?![a-z]*[A-Z])/, (first) => first.toLowerCase());
    const rows = values.map(({ model, value, validMcc, testMcc }) => ({
      group: model,
      label: formatSetting(setting, value),
      validation: validMcc,
      test: testMcc,
    }));
    return {
      name: `effect-${fileWord(label.toLowerCase())}`,
      title: `Effect of the ${label}`,
      caption: "Mean ± sd of the finished runs with each value, over the same other settings and seeds.",
      chart: spreadChart(rows),
    };
  });
}

/** The seed of the run whose curves are drawn. */
export function drawnSeed({ name, runs, seeds }: ChosenDetector, curves: StudyResults["curves"]): number {
  return seeds[runs.indexOf(curves.find((drawn) => drawn.name === name)?.run ?? "")];
}

export function lossFigures(summary: StudyResults): Figure[] {
  const distinct = summary.best.filter((detector) => !detector.sameAs);
  return [...groupBy(distinct, ({ model }) => model)].flatMap(([model, detectors]) => {
    const lines = detectors.flatMap((detector) => {
      const loss = summary.curves.find(({ name }) => name === detector.name)?.loss;
      const pen = penOf(summary.judgements.test, detector.name);
      const detail = `seed ${drawnSeed(detector, summary.curves)}`;
      return loss ? [{ name: recipeWords(detector.settings), detail, pen, x: loss.step, y: loss.loss }] : [];
    });
    if (lines.length === 0) return [];
    const steps = Math.max(...lines.flatMap(({ x }) => x));
    return {
      name: `loss-${fileWord(model)}`,
      title: `Training loss of ${model}`,
      caption:
        "Detectors differ in their loss or in the functions that they train on, so compare the curves' shapes and not their heights.",
      chart: lineChart(lines, { x: { title: "Optimizer step", domain: [0, steps] }, y: { title: "Training loss" } }),
    };
  });
}

const SETTING_LABELS: Record<string, string> = {
  strategy: "Strategy",
  reading: "Reading",
  text: "Text",
  objective: "Objective",
  prefix: "Prefix",
  trainWindows: "Training windows",
  lora: "LoRA rank",
  lr: "Learning rate",
  maxLength: "Input length",
  batchSize: "Batch size",
  epochs: "Epochs",
  warmupSteps: "Warm-up steps",
  keepEpoch: "Kept epoch",
  commitContext: "Commit context",
  precision: "Number format",
  seed: "Seed",
} satisfies Partial<Record<keyof EncoderSettings, string>>;

const NUMERIC_SETTINGS = ["lr", "maxLength", "batchSize", "epochs", "warmupSteps"] as const;

export function formatSetting(setting: string, value: unknown): string {
  if (typeof value === "object") return JSON.stringify(value);
  if (setting === "lr") return Number(value).toExponential();
  return setting === "strategy" ? strategyWords(String(value)) : String(value);
}

type WithSettings = { settings: RunSettings };

function settingColumn(setting: (typeof NUMERIC_SETTINGS)[number] | "seed"): Column<WithSettings> {
  const format = (value: number) => formatSetting(setting, value);
  return numberColumn(SETTING_LABELS[setting], ({ settings }) => settings[setting], format);
}

/** False where no run reads in windows. */
function windowsColumn(rows: readonly WithSettings[]): Column<WithSettings> | false {
  const windows = ({ settings }: WithSettings) => (settings.reading === "windows" ? settings.trainWindows : null);
  return rows.some(windows) && countColumn(SETTING_LABELS.trainWindows, windows);
}

export function chosenTable({ best }: StudyResults): Table | null {
  const caption = "Seeds and configurations count the finished ones, of those planned.";
  const about = { name: "chosen", title: "The chosen configurations", caption, names: 2, grouped: true };
  const fineTuned = best.filter(({ strategy }) => strategy);
  const settings = NUMERIC_SETTINGS.filter((setting) => best.some((row) => row.settings[setting]));
  return tableOf<ChosenDetector>(about, fineTuned, [
    textColumn("Model", ({ model }) => model),
    textColumn("Strategy", ({ settings, sameAs }) => recipeLabel(settings, sameAs !== null)),
    ...settings.map(settingColumn),
    windowsColumn(best),
    textColumn("Seeds", ({ seeds, missingSeeds }) => `${seeds.length} of ${seeds.length + missingSeeds.length}`),
    textColumn("Configurations", ({ configurations }) => `${configurations.finished} of ${configurations.planned}`),
    spreadColumn("Validation MCC", ({ valid }) => valid.mcc),
  ]);
}

/** The id of the best run's settings. */
export const BEST_RUN = "best-run";

function bestRunBlocks({ run, settings: { kind: _, ...settings } }: RunSummary): Blocks {
  const facts = Object.entries(settings).map(
    ([name, value]) => [SETTING_LABELS[name] ?? capitalised(flagName(name)), formatSetting(name, value)] as const,
  );
  return [{ heading: "The settings of the best run", id: BEST_RUN }, { facts: [["Run", [{ code: run }]], ...facts] }];
}

/** The settings of the `leader`'s run that did best on validation, and a table of all runs in which it is marked. */
export function runsBlocks({ runs }: StudyResults, leader?: ChosenDetector): Blocks {
  const mcc = ({ valid }: RunSummary) => valid?.mcc ?? -1;
  const ofLeader = runs.filter(({ run }) => leader?.runs.includes(run));
  const best = ofLeader.sort((a, b) => mcc(b) - mcc(a)).at(0);
  const grid = fineTunings(runs.map(({ settings }) => settings));
  const varied = NUMERIC_SETTINGS.filter((setting) => grid.some((cell) => cell[setting] !== grid[0][setting]));
  const repeats = runs.some(({ repeat }) => repeat) ? " † marks the same run as an earlier row." : "";
  const isBest = ({ run, repeat }: RunSummary) => run === best?.run && !repeat;
  const mark = best
    ? " The best run is marked: of the best detector's seeds, it has the highest validation MCC. Report the mean over seeds, not this run."
    : "";
  const about = {
    name: "runs",
    names: 2,
    grouped: true,
    title: "Every planned run",
    caption: `With the settings that vary. The results are means over the chosen runs.${mark}${repeats}`,
    filters: ["Model", recipeHeader(runs), "State"],
    marked: runs.map(isBest),
  };
  const table = tableOf<RunSummary>(about, runs, [
    textColumn("Model", ({ settings, role }) => (role === "baseline" ? BASELINES : settings.model)),
    textColumn(recipeHeader(runs), ({ settings, role, repeat }) =>
      role === "baseline" ? settings.model : recipeLabel(settings, repeat),
    ),
    ...[...varied, "seed" as const].map(settingColumn),
    windowsColumn(runs),
    textColumn("State", (run) => (isBest(run) ? "best" : run.chosen ? "chosen" : run.state)),
    numberColumn("Valid MCC", ({ valid }) => valid?.mcc),
    numberColumn("Test MCC", ({ test }) => test?.mcc),
    numberColumn("Test F1", ({ test }) => test?.f1),
    numberColumn("Test ROC-AUC", ({ test }) => test?.rocAuc),
    { ...numberColumn("Time", ({ seconds }) => seconds, formatDuration), fields: ["Seconds"] },
    runs.some(({ cause }) => cause) && textColumn("Cause", ({ cause }) => cause, "prose"),
  ]);
  return [best && bestRunBlocks(best), table];
}
