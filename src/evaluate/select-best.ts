import { spreadOf } from "../metrics/statistics.js";
import { type EncoderSettings, remediesIn } from "../records/run-settings.js";
import type { BestRow, Effect } from "../records/summary.js";
import { groupBy } from "../support/group-by.js";
import { hashOf } from "../support/hash.js";
import { type FinishedRun, isFinished, metricOf, type StudyRun } from "./study-runs.js";

export type EncoderRun = StudyRun & { settings: EncoderSettings };

export function isEncoderRun(run: StudyRun): run is EncoderRun {
  return run.settings.kind === "encoder";
}

/** The configuration chosen for one row of Table 1. `runs` is empty while none of the row's runs has finished. */
export interface Choice extends Pick<BestRow, "name" | "settings" | "seeds" | "missingSeeds" | "configurations"> {
  runs: FinishedRun[];
}

type RowSettings = Omit<EncoderSettings, "seed">;

/** A row's name without its model, such as `focal +windows +pairwise`. */
export function recipeName(settings: RowSettings): string {
  return [settings.strategy, ...(settings.commitContext ? ["context"] : []), ...remediesIn(settings)].join(" +");
}

export function rowName(settings: RowSettings): string {
  return `${settings.model} ${recipeName(settings)}`;
}

/**
 * For each model, strategy and choice of remedies, the configuration with the highest mean validation MCC; the
 * first, in a tie. Only those with the most finished seeds compete, since one lucky seed would beat an honest mean.
 */
export function selectBest(runs: readonly EncoderRun[]): Choice[] {
  return [...groupBy(runs, (run) => rowName(run.settings))].map(([name, rowRuns]) => {
    const grouped = groupBy(rowRuns, (run) => hashOf({ ...run.settings, seed: undefined }));
    const configurations = [...grouped.values()].map((planned) => {
      const finished = planned.filter(isFinished);
      const mcc = spreadOf(finished.map((run) => metricOf(run, "valid", "mcc"))).mean ?? -1;
      return { planned, finished, mcc };
    });
    const [best] = configurations.toSorted((a, b) => b.finished.length - a.finished.length || b.mcc - a.mcc);
    const { seed: _, ...settings } = best.planned[0].settings;
    return {
      name,
      settings,
      runs: best.finished,
      seeds: best.finished.map((run) => run.settings.seed),
      missingSeeds: best.planned.filter((run) => !isFinished(run)).map((run) => run.settings.seed),
      configurations: {
        planned: configurations.length,
        finished: configurations.filter(({ planned, finished }) => planned.length === finished.length).length,
      },
    };
  });
}

/** For each model, the results at each value of each setting that its grid varies, over all its other settings. */
export function effectsOf(runs: readonly EncoderRun[]): Effect[] {
  return [...groupBy(runs, (run) => run.settings.model)].flatMap(([model, modelRuns]) => {
    const varied = (Object.keys(modelRuns[0].settings) as Setting[]).filter(
      (setting) => setting !== "seed" && varies(modelRuns, setting),
    );
    return varied.flatMap((setting) => {
      const byValue = groupBy(
        comparable(modelRuns, setting, varied).filter(isFinished),
        (run) => run.settings[setting],
      );
      return byValue.size > 1 ? [...byValue].map(([value, at]) => ({ model, setting, value, ...resultsOf(at) })) : [];
    });
  });
}

type Setting = keyof EncoderSettings;

function varies(runs: readonly EncoderRun[], setting: Setting): boolean {
  return runs.some((run) => run.settings[setting] !== runs[0].settings[setting]);
}

/**
 * The runs whose other settings are also planned with another value of `setting`. In a grid that varies one factor at
 * a time, the first value would otherwise be credited with the effects of all the other factors.
 */
function comparable(runs: readonly EncoderRun[], setting: Setting, varied: readonly Setting[]): EncoderRun[] {
  const others = varied.filter((other) => other !== setting && !(setting === "reading" && other === "trainWindows"));
  const alike = groupBy(runs, ({ settings }) => others.map((other) => settings[other]).join());
  const kept = new Set([...alike.values()].filter((group) => varies(group, setting)).flat());
  return runs.filter((run) => kept.has(run));
}

function resultsOf(runs: readonly FinishedRun[]) {
  const distinct = [...new Map(runs.map((run) => [run.run, run])).values()];
  return {
    runs: distinct.length,
    validMcc: spreadOf(distinct.map((run) => metricOf(run, "valid", "mcc"))),
    testMcc: spreadOf(distinct.map((run) => metricOf(run, "test", "mcc"))),
    testRocAuc: spreadOf(distinct.map((run) => metricOf(run, "test", "rocAuc"))),
  };
}
