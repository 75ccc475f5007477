import { stringify } from "csv-stringify/sync";
import { METRIC_NAMES } from "../../../metrics/metric-names.js";
import { encoderSettingsSchema, REMEDY_NAMES } from "../../../records/run-settings.js";
import type { SavedStudy } from "../../../records/study-record.js";
import { isDone, type StudyRun } from "../../../records/study-record.js";
import { printable } from "../../../support/text.js";

const SET_COLUMNS = ["temperature", "bias", "threshold", ...METRIC_NAMES];

/** These come last, since readers may take the other columns by position. */
const LAST_SETTINGS: readonly string[] = [...REMEDY_NAMES, "trainWindows"];

function settingCells({ settings }: StudyRun, keys: readonly string[]): unknown[] {
  return keys.map((key) => (settings as Record<string, unknown>)[key]);
}

function setCells(run: StudyRun, set: string): (number | null)[] {
  if (!isDone(run)) return SET_COLUMNS.map(() => null);
  const { calibration, threshold, views } = run.record.scores.sets[set];
  const metrics = METRIC_NAMES.map((name) => views.calibratedTuned.metrics[name]);
  const tuning = [calibration.temperature, calibration.bias, threshold];
  return [...tuning.map((value) => (run.record.hardLabels ? null : value)), ...metrics];
}

/** Each planned run with its metrics on every set, calibrated and at τ*. */
export function runsCsv({ study, rows, runs }: SavedStudy): string {
  const sets = Object.keys(rows);
  const settings = Object.keys(encoderSettingsSchema.shape).filter((key) => !LAST_SETTINGS.includes(key));
  const header = ["run", ...settings, "synthetic", "state", "cause", "seconds"];
  const setHeader = sets.flatMap((set) => SET_COLUMNS.map((column) => `${set}.${column}`));
  const table = runs.map((run) => [
    run.run,
    ...settingCells(run, settings),
    study.data.synthetic,
    run.state,
    run.state === "failed" ? run.failure.cause : null,
    isDone(run) ? run.record.seconds : null,
    ...sets.flatMap((set) => setCells(run, set)),
    ...settingCells(run, LAST_SETTINGS),
  ]);
  const options = { escape_formulas: true, cast: { boolean: String, string: printable } };
  return stringify([[...header, ...setHeader, ...LAST_SETTINGS], ...table], options);
}
