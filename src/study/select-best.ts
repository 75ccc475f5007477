import { corrected, directionOf } from "../metrics/inference.js";
import { spreadOf } from "../metrics/statistics.js";
import type { Judgement } from "../records/judgement.js";
import { detectorName, REMEDIES, type RunSettings, remediesOf } from "../records/run-settings.js";
import { LEAD_KINDS } from "../records/scores.js";
import { type FinishedRun, isDone, type StudyRun } from "../records/study-record.js";
import type { ChosenDetector, Effect, RemedyChange, RemedyEffect, RunSummary } from "../records/summary.js";
import { REMEDY_FIGURES } from "../records/summary.js";
import { groupBy } from "../support/group-by.js";
import { hashOf } from "../support/hash.js";

/** The configuration chosen for one detector of Table 1. `runs` is empty while none of its runs has finished. */
export interface BestConfiguration
  extends Pick<ChosenDetector, "name" | "settings" | "seeds" | "missingSeeds" | "configurations"> {
  runs: FinishedRun[];
}

/**
 * For each model, strategy, LoRA rank and choice of remedies, picks the configuration with the highest mean validation
 * MCC, or the first in a tie. Only those with the most finished seeds compete, since one lucky seed could beat a mean.
 * Detectors that differ only in context are chosen together, so that they are compared in the same configuration.
 */
export function selectBest(runs: readonly StudyRun[]): BestConfiguration[] {
  const configurationOf = (run: StudyRun) => hashOf({ ...run.settings, seed: undefined, context: undefined });
  const inAnyContext = groupBy(runs.filter(isDone), configurationOf);
  return [...groupBy(runs, (run) => detectorName(run.settings))].map(([name, ownRuns]) => {
    const configurations = [...groupBy(ownRuns, configurationOf)].map(([configuration, planned]) => {
      const mccs = (inAnyContext.get(configuration) ?? []).map(({ record }) => record.validMcc);
      return { planned, finished: planned.filter(isDone), done: mccs.length, mcc: spreadOf(mccs).mean ?? -1 };
    });
    const [best] = configurations.toSorted((a, b) => b.done - a.done || b.mcc - a.mcc);
    const { seed: _, ...settings } = best.planned[0].settings;
    return {
      name,
      settings,
      runs: best.finished,
      seeds: best.finished.flatMap((run) => run.settings.seed ?? []),
      missingSeeds: best.planned.filter((run) => !isDone(run)).flatMap((run) => run.settings.seed ?? []),
      configurations: {
        planned: configurations.length,
        finished: configurations.filter(({ planned, finished }) => planned.length === finished.length).length,
      },
    };
  });
}

/** For each model, the results at each value of each setting that its grid varies, over all its other settings. */
export function effectsOf(runs: readonly RunSummary[]): Effect[] {
  return [...groupBy(runs, (run) => run.settings.model)].flatMap(([model, modelRuns]) => {
    const varied = (Object.keys(modelRuns[0].settings) as Setting[]).filter(
      (setting) => setting !== "seed" && setting !== "context" && varies(modelRuns, setting),
    );
    return varied.flatMap((setting) => {
      const byValue = groupBy(
        comparable(modelRuns, setting, varied).filter(({ test }) => test),
        (run) => run.settings[setting],
      );
      return byValue.size > 1 ? [...byValue].map(([value, at]) => ({ model, setting, value, ...resultsOf(at) })) : [];
    });
  });
}

type Setting = keyof RunSettings;

function varies(runs: readonly RunSummary[], setting: Setting): boolean {
  return runs.some((run) => run.settings[setting] !== runs[0].settings[setting]);
}

/**
 * The runs whose other settings are also planned with another value of `setting`. In a grid that varies one factor at
 * a time, the first value would otherwise be credited with the effects of all the other factors.
 */
function comparable(runs: readonly RunSummary[], setting: Setting, varied: readonly Setting[]): RunSummary[] {
  const others = varied.filter((other) => other !== setting && !(setting === "reading" && other === "trainWindows"));
  const alike = groupBy(runs, ({ settings }) => others.map((other) => settings[other]).join());
  const kept = new Set([...alike.values()].filter((group) => varies(group, setting)).flat());
  return runs.filter((run) => kept.has(run));
}

function resultsOf(runs: readonly RunSummary[]) {
  const distinct = [...new Map(runs.map((run) => [run.run, run])).values()];
  return {
    runs: distinct.length,
    validMcc: spreadOf(distinct.map((run) => run.valid?.mcc ?? null)),
    testMcc: spreadOf(distinct.map((run) => run.test?.mcc ?? null)),
    testRocAuc: spreadOf(distinct.map((run) => run.test?.rocAuc ?? null)),
  };
}

export type Contrast = Omit<RemedyEffect, "sets">;

/** Each detector against the one that differs from it only by lacking one of its remedies. `gce` counts as one. */
export function contrastsOf(detectors: readonly BestConfiguration[]): Contrast[] {
  return detectors.flatMap(({ name, settings }) => {
    const plain = [
      ...remediesOf(settings).map((remedy) => [remedy, REMEDIES[remedy][0]] as const),
      ...(settings.strategy === "gce" ? [["strategy", "baseline"] as const] : []),
    ];
    return plain.flatMap(([remedy, value]) => {
      const against = detectorName({ ...settings, [remedy]: value });
      const exists = detectors.some((other) => other.name === against);
      return exists ? [{ remedy, value: String(settings[remedy]), row: name, against }] : [];
    });
  });
}

/** How each remedy changes the results. Holm's correction covers all the contrasts' ROC-AUCs and balanced leads. */
export function remedyChanges({ differences }: Judgement, contrasts: readonly string[][]): RemedyChange[] {
  const deciding = contrasts.map(([a, b]) => differences.find((one) => one.decides && one.a === a && one.b === b));
  const all = corrected(
    deciding.flatMap((one) => [
      one ? { estimate: one.estimate, interval: one.interval, p: one.p ?? 1 } : null,
      ...LEAD_KINDS.map((kind) => one?.beyondLength?.balanced[kind] ?? null),
    ]),
  );
  return deciding.map((one, index) => {
    const [rocAuc, atThreshold, byScore] = all.slice(REMEDY_FIGURES.length * index);
    const tests = { rocAuc, atThreshold, byScore };
    const pairs = one?.beyondLength ?? null;
    return {
      rocAuc,
      pairs: pairs && { ...pairs, balanced: { ...pairs.balanced, atThreshold, byScore } },
      raised: REMEDY_FIGURES.filter((figure) => directionOf(tests[figure]) > 0),
      lowered: REMEDY_FIGURES.filter((figure) => directionOf(tests[figure]) < 0),
    };
  });
}
