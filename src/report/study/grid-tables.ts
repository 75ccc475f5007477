import { recipeName } from "../../evaluate/select-best.js";
import type { EncoderSettings, RunSettings } from "../../records/run-settings.js";
import type { BestRow, RunRow, Summary } from "../../records/summary.js";
import { formatDuration } from "../format-duration.js";
import type { PageTable } from "../page/table-html.js";
import {
  type Column,
  countColumn,
  numberColumn,
  spreadColumn,
  type Table,
  tableOf,
  textColumn,
} from "../tables/table.js";
import { BASELINES, strategyLabel } from "./entrants.js";

export const SETTING_LABELS: Record<string, string> = {
  strategy: "Strategy",
  reading: "Reading",
  text: "Text",
  objective: "Objective",
  prefix: "Prefix",
  trainWindows: "Training windows",
  lr: "Learning rate",
  maxLength: "Input length",
  batchSize: "Batch size",
  epochs: "Epochs",
  warmupSteps: "Warm-up steps",
  keepEpoch: "Kept epoch",
  commitContext: "Commit context",
  seed: "Seed",
} satisfies Partial<Record<keyof EncoderSettings, string>>;

const NUMERIC_SETTINGS = ["lr", "maxLength", "batchSize", "epochs", "warmupSteps"] as const;
type NumericSetting = (typeof NUMERIC_SETTINGS)[number] | "seed";

export function formatSetting(setting: string, value: string | number | boolean): string {
  return setting === "lr" ? Number(value).toExponential() : String(value);
}

export function gridOf({ runs }: Summary): EncoderSettings[] {
  return runs.flatMap(({ settings }) => (settings.kind === "encoder" ? [settings] : []));
}

function settingColumn<Row>(setting: NumericSetting, get: (row: Row) => number | null): Column<Row> {
  return numberColumn(SETTING_LABELS[setting], get, (value) => formatSetting(setting, value));
}

/** False where no run reads in windows. */
function windowsColumn<Row>(rows: readonly Row[], get: (row: Row) => RunSettings | BestRow["settings"]) {
  const windows = (row: Row) => {
    const settings = get(row);
    return settings.kind === "encoder" && settings.reading === "windows" ? settings.trainWindows : null;
  };
  return rows.some(windows) && countColumn(SETTING_LABELS.trainWindows, windows);
}

export function chosenTable({ best }: Summary): Table | null {
  const about = {
    name: "chosen",
    title: "The chosen configurations",
    caption: "Seeds and configurations count the finished ones, of those planned.",
  };
  const settings = NUMERIC_SETTINGS.filter((setting) => best.some((row) => row.settings[setting] > 0));
  return tableOf<BestRow>(about, best, [
    textColumn("Model", ({ model }) => model),
    textColumn("Strategy", strategyLabel),
    ...settings.map((setting) => settingColumn<BestRow>(setting, (row) => row.settings[setting])),
    windowsColumn(best, (row) => row.settings),
    textColumn("Seeds", ({ seeds, missingSeeds }) => `${seeds.length} of ${seeds.length + missingSeeds.length}`),
    textColumn("Configurations", ({ configurations }) => `${configurations.finished} of ${configurations.planned}`),
    spreadColumn("Validation MCC", ({ valid }) => valid.mcc),
  ]);
}

function strategyOf({ settings, repeat }: RunRow): string {
  if (settings.kind === "baseline") return settings.model;
  return `${recipeName(settings)}${repeat ? " †" : ""}`;
}

export function runsTable(summary: Summary): PageTable | null {
  const { runs } = summary;
  const grid = gridOf(summary);
  const varied = NUMERIC_SETTINGS.filter((setting) => grid.some((cell) => cell[setting] !== grid[0][setting]));
  const repeats = runs.some(({ repeat }) => repeat) ? " † marks the same run as an earlier row." : "";
  const caption = `With the settings that vary. A chosen run is behind a row of the results.${repeats}`;
  const table = tableOf<RunRow>({ name: "runs", title: "Every planned run", caption }, runs, [
    textColumn("Model", ({ settings }) => (settings.kind === "encoder" ? settings.model : BASELINES)),
    textColumn("Strategy", strategyOf),
    ...[...varied, "seed" as const].map((setting) =>
      settingColumn<RunRow>(setting, ({ settings }) => (settings.kind === "encoder" ? settings[setting] : null)),
    ),
    windowsColumn(runs, (row) => row.settings),
    textColumn("State", ({ state, chosen }) => (chosen ? "chosen" : state)),
    numberColumn("Valid MCC", ({ valid }) => valid?.mcc),
    numberColumn("Test MCC", ({ test }) => test?.mcc),
    numberColumn("Test F1", ({ test }) => test?.f1),
    numberColumn("Test ROC-AUC", ({ test }) => test?.rocAuc),
    { ...numberColumn("Time", ({ seconds }) => seconds, formatDuration), fields: ["Seconds"] },
    runs.some(({ cause }) => cause) && textColumn("Cause", ({ cause }) => cause, "prose"),
  ]);
  return table && { ...table, filters: ["Model", "Strategy", "State"] };
}
