import { stringify } from "csv-stringify/sync";
import { metricNames } from "../../../metrics/metric-table.js";
import { encoderSettingsSchema, REMEDY_NAMES } from "../../../records/run-settings.js";
import { isDone, type SavedStudy } from "../../../records/study-record.js";
import type { RunFigures } from "../../../records/summary.js";
import { printable } from "../../../support/text.js";

/** These come last, since readers may take the other columns by position. */
const LAST_SETTINGS: readonly string[] = [...REMEDY_NAMES, "trainWindows", "lora", "prompt", "context"];

/** Each planned run with its metrics on every set, calibrated and at τ*. */
export function runsCsv({ study, rows, runs }: SavedStudy, figures: RunFigures): string {
  const sets = Object.keys(rows);
  const settings = Object.keys(encoderSettingsSchema.shape).filter((key) => !LAST_SETTINGS.includes(key));
  const ofSets = sets.flatMap((set) =>
    ["temperature", "bias", "threshold", ...metricNames()].map((key) => `${set}.${key}`),
  );
  const records = runs.map((run) => {
    const cells = Object.entries(figures.get(run.run) ?? {}).flatMap(([set, { calibration, threshold, metrics }]) =>
      Object.entries({ ...calibration, threshold, ...metrics }).map(([key, value]) => [`${set}.${key}`, value]),
    );
    return {
      ...run.settings,
      ...Object.fromEntries(cells),
      run: run.run,
      synthetic: study.data.synthetic,
      state: run.state,
      cause: run.state === "failed" ? run.failure.cause : null,
      seconds: isDone(run) ? run.record.seconds : null,
    };
  });
  const header = ["run", ...settings, "synthetic", "state", "cause", "seconds", ...ofSets, ...LAST_SETTINGS];
  const table = records.map((record) => header.map((key) => record[key]));
  return stringify([header, ...table], { escape_formulas: true, cast: { boolean: String, string: printable } });
}
