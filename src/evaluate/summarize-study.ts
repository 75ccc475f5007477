import { existsSync } from "node:fs";
import { spreadOf } from "../metrics/statistics.js";
import { lossesSchema, runFiles } from "../records/run-record.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { studyFiles } from "../records/study-record.js";
import type { BestRow, RowCurves, RunRow, Summary, TableRow } from "../records/summary.js";
import { readJson } from "../support/files.js";
import { groupBy } from "../support/group-by.js";
import { byMetric, CONSTANT_ANSWERS } from "./contender.js";
import { lossCurve } from "./curves.js";
import { judgedSets } from "./judged-sets.js";
import { type Contrast, contrastsOf } from "./remedy-effects.js";
import { type Choice, effectsOf, isEncoderRun, selectBest } from "./select-best.js";
import {
  type FinishedRun,
  isFinished,
  metricOf,
  readSavedStudy,
  type SavedStudy,
  type StudyRun,
} from "./study-runs.js";
import { type Entry, type SetSummary, summarizeSet, typicalRun } from "./summarize-set.js";

type SetSummaries = [name: string, summary: SetSummary][];

/** Table 1, verdicts and the data of every figure, from a study's saved records alone. It may be unfinished. */
export async function summarizeStudy(folder: string): Promise<Summary> {
  const saved = await readSavedStudy(folder);
  const { study, runs } = saved;
  const grid = runs.filter(isEncoderRun);
  const choices = selectBest(grid);
  const chosen = choices.filter((choice) => choice.runs.length > 0);
  const original = (choice: Choice) => chosen.find((other) => foldersOf(other).join() === foldersOf(choice).join());
  const detectors = chosen.filter((choice) => original(choice) === choice);
  const baselines = runs
    .filter((run) => !isEncoderRun(run))
    .filter(isFinished)
    .map((run) => ({ name: run.settings.model, runs: [run] }));

  const places = new Map(chosen.map((choice) => [choice.name, detectors.indexOf(original(choice) ?? choice)]));
  const placesOf = ({ row, against }: Contrast) => [row, against].map((name) => places.get(name) as number);
  // Strategies that are the same runs give the same contrast, which is tested and shown once.
  const contrasts = [...groupBy(contrastsOf(chosen), (one) => placesOf(one).join()).values()].map(([first]) => first);
  const field = { detectors, baselines, contrasts: contrasts.map(placesOf) };

  const sets: SetSummaries = [];
  for (const { source, warnings } of await judgedSets(saved)) {
    const summary = await summarizeSet(saved, source, field);
    summary.basis.warnings.unshift(...warnings);
    sets.push([source.name, summary]);
  }

  const constants = CONSTANT_ANSWERS.map((name) => ({ name, runs: [] }));
  return {
    formatVersion: FORMAT_VERSION,
    preset: study.preset,
    data: study.data,
    scoring: study.scoring,
    plan: { runs: grid.length, ...progressOf(grid) },
    notes: [...new Set([...marks(saved), ...study.notes, ...whatIsMissing(runs, choices)])],
    sets: Object.fromEntries(sets.map(([name, { basis }]) => [name, basis])),
    best: chosen.map((choice) => bestRow(choice, original(choice) ?? choice, sets)),
    baselines: [...baselines, ...constants].map((entry) => ({
      name: entry.name,
      model: entry.name,
      ...resultsOf(entry, sets),
    })),
    effects: effectsOf(grid),
    remedies: contrasts.map((contrast, index) => ({
      ...contrast,
      sets: Object.fromEntries(sets.map(([name, { changes }]) => [name, changes[index]])),
    })),
    runs: runRows(runs, new Set(chosen.flatMap<StudyRun>((choice) => choice.runs))),
    curves: await Promise.all([...detectors, ...baselines].map((entry) => rowCurves(folder, entry, sets))),
  };
}

function foldersOf({ runs }: Entry): string[] {
  return runs.map((run) => run.run);
}

function resultsOf(entry: Entry, summaries: SetSummaries): Omit<TableRow, "name" | "model"> {
  const sets: TableRow["sets"] = {};
  for (const [set, { results }] of summaries) {
    const result = results.get(entry.name);
    if (result) sets[set] = result;
  }
  return { runs: foldersOf(entry), test: sets.test.metrics, verdict: sets.test.verdict, sets };
}

function bestRow(choice: Choice, original: Choice, sets: SetSummaries): BestRow {
  const { name, runs, ...selection } = choice;
  return {
    name,
    model: choice.settings.model,
    strategy: choice.settings.strategy,
    ...selection,
    sameAs: original === choice ? null : original.name,
    valid: byMetric((metric) => spreadOf(runs.map((run) => metricOf(run, "valid", metric)))),
    ...resultsOf(original, sets),
  };
}

function progressOf(runs: readonly StudyRun[]) {
  const states = [...groupBy(runs, (run) => run.run).values()].map(([first]) => first.state);
  const count = (wanted: StudyRun["state"]) => states.filter((state) => state === wanted).length;
  return { distinct: states.length, done: count("done"), failed: count("failed"), pending: count("pending") };
}

function marks({ study, runs }: SavedStudy): string[] {
  const notes: string[] = [];
  if (study.data.synthetic) notes.push("The data is synthetic: these results say nothing about real code.");
  if (runs.filter(isEncoderRun).some((run) => run.settings.commitContext)) {
    notes.push("Rows marked +context read the fix's commit message, which does not exist at detection time.");
  }
  return notes;
}

function whatIsMissing(runs: readonly StudyRun[], choices: readonly Choice[]): string[] {
  const { distinct, done, failed, pending } = progressOf(runs);
  if (done === distinct) return [];
  const absent = [
    ...choices.filter((choice) => choice.runs.length === 0).map((choice) => choice.name),
    ...runs.filter((run) => !isEncoderRun(run) && !isFinished(run)).map((run) => run.settings.model),
  ];
  return [
    `The study is incomplete: of ${distinct} distinct runs, baselines included, ${failed} failed and ${pending} ` +
      "have yet to finish. Each row is chosen among its configurations with the most finished seeds, and may change.",
    ...(absent.length > 0 ? [`No run has finished for: ${absent.join(", ")}.`] : []),
  ];
}

function runRows(runs: readonly StudyRun[], chosen: ReadonlySet<StudyRun>): RunRow[] {
  const byFolder = groupBy(runs, (run) => run.run);
  const mainMetrics = (run: FinishedRun, set: string) => {
    const { f1, mcc, rocAuc, vdScore } = run.record.scores.sets[set].views.calibratedTuned.metrics;
    return { f1, mcc, rocAuc, vdScore };
  };
  return runs.map((run) => ({
    run: run.run,
    settings: run.settings,
    state: run.state,
    cause: run.state === "failed" ? run.failure.cause : null,
    repeat: byFolder.get(run.run)?.[0] !== run,
    chosen: chosen.has(run),
    seconds: isFinished(run) ? run.record.seconds : null,
    valid: isFinished(run) ? mainMetrics(run, "valid") : null,
    test: isFinished(run) ? mainMetrics(run, "test") : null,
  }));
}

async function rowCurves(folder: string, entry: Entry, summaries: SetSummaries): Promise<RowCurves> {
  const { run } = typicalRun(entry);
  const path = runFiles(studyFiles(folder).run(run)).losses;
  const losses = existsSync(path) ? (await readJson(path, lossesSchema)).losses : [];
  const sets: RowCurves["sets"] = {};
  for (const [set, { curves }] of summaries) {
    const drawn = curves.get(entry.name);
    if (drawn) sets[set] = drawn;
  }
  return { name: entry.name, run, loss: losses.length > 0 ? lossCurve(losses) : null, sets };
}
