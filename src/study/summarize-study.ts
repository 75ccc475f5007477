import { isDeepStrictEqual } from "node:util";
import { roleOf } from "../detectors/kinds.js";
import { lossCurve } from "../judge/curves.js";
import { metricSpreads } from "../judge/test-set.js";
import { type Note, notesAt } from "../records/notes.js";
import { readLosses } from "../records/run-record.js";
import { detectorWords } from "../records/run-settings.js";
import { isDone, isExtraSet, isTestSet, type SavedStudy, type StudyRun } from "../records/study-record.js";
import type { ChosenDetector, DrawnRun, RunFigures, RunSummary, StudyResults } from "../records/summary.js";
import { counted, listOf } from "../report/format.js";
import { type JudgedStudy, studyJson } from "../report/json.js";
import { groupBy, mapValues, recordOf } from "../support/group-by.js";
import { sentences } from "../support/text.js";
import { contextChange, contextContrasts } from "./context-effect.js";
import { figuresOn, judgeOn } from "./judge-runs.js";
import type { Finished } from "./saved-study.js";
import {
  finishedBaselines,
  readEntrants,
  readPredictedRun,
  readSavedStudy,
  runFolderOf,
  typicalRun,
  withRepairAdvice,
} from "./saved-study.js";
import type { BestConfiguration, Contrast } from "./select-best.js";
import { contrastsOf, effectsOf, remedyChanges, selectBest } from "./select-best.js";

const UNCHECKED =
  "This set was not checked for rows that were trained on, which would make its scores too good. " +
  "Running the study's command again checks it.";

/** Table 1, verdicts and the data of every figure, from a study's saved records alone. It may be unfinished. */
export async function summarizeStudy(folder: string): Promise<JudgedStudy> {
  return withRepairAdvice(folder, async () => {
    const saved = await readSavedStudy(folder);
    return studyJson(await summarize(saved, await runFigures(saved)));
  });
}

/** Reads one run at a time, since a large grid's predictions would not fit in memory together. */
export async function runFigures(saved: SavedStudy): Promise<RunFigures> {
  const { rows, study, runs } = saved;
  const figures: RunFigures = new Map();
  for (const [name, [run]] of groupBy(runs.filter(isDone), ({ run }) => run)) {
    const predicted = await readPredictedRun(saved, run);
    const onSet = (set: string) => figuresOn(set, { rows, scoring: study.scoring }, predicted);
    figures.set(name, recordOf(Object.keys(rows), onSet));
  }
  return figures;
}

export async function summarize(saved: SavedStudy, figures: RunFigures): Promise<StudyResults> {
  const { study, rows, runs } = saved;
  const grid = runs.filter(({ settings }) => roleOf(settings) === "detector");
  const choices = selectBest(grid);
  const chosen = choices.filter((choice) => choice.runs.length > 0);
  const originalOf = (choice: BestConfiguration) =>
    chosen.find((other) => isDeepStrictEqual(foldersOf(other), foldersOf(choice))) ?? choice;
  const detectors = chosen.filter((choice) => originalOf(choice) === choice);
  const baselines = finishedBaselines(saved);

  const places = new Map(chosen.map((choice) => [choice.name, detectors.indexOf(originalOf(choice))]));
  const placesOf = ({ row, against }: Pick<Contrast, "row" | "against">) =>
    [row, against].map((name) => places.get(name) as number);
  // Strategies that are the same runs give the same contrast, which is tested and shown once.
  const contrasts = [...groupBy(contrastsOf(chosen), (one) => placesOf(one).join()).values()].map(([first]) => first);
  const ofContext = contextContrasts(detectors);

  const entrants = await readEntrants(saved, [...detectors, ...baselines]);
  const judgements = recordOf(Object.keys(rows).filter(isTestSet), (set) => {
    const judgement = judgeOn(set, { rows, scoring: study.scoring }, entrants, {
      contrasts: [...contrasts, ...ofContext].map(placesOf),
      inGroups: true,
    });
    return { ...judgement, messages: [...judgement.messages, ...auditWarnings(saved, set)] };
  });

  const namesOf = (contrast: Contrast) => placesOf(contrast).map((place) => detectors[place].name);
  const changes = mapValues(judgements, (judgement) => remedyChanges(judgement, contrasts.map(namesOf)));
  const context = [...groupBy(ofContext, ({ row }) => row)].map(([row, own]) => ({
    row,
    sets: mapValues(judgements, (judgement) => contextChange(judgement, own)),
  }));
  const summaries = runSummaries(runs, figures, new Set(chosen.flatMap<StudyRun>((choice) => choice.runs)));
  return {
    preset: study.preset,
    data: study.data,
    scoring: study.scoring,
    tableColumns: study.tableColumns,
    plan: { runs: grid.length, ...progressOf(grid) },
    notes: [...new Set([...marks(saved), ...study.notes, ...runNotes(detectors), ...whatIsMissing(runs, choices)])],
    best: chosen.map((choice) => chosenDetector(choice, originalOf(choice), figures)),
    effects: effectsOf(summaries.filter(({ role }) => role === "detector")),
    remedies: contrasts.map((contrast, index) => ({ ...contrast, sets: mapValues(changes, (ofSet) => ofSet[index]) })),
    ...(context.length > 0 && { context }),
    runs: summaries,
    curves: await Promise.all([...detectors, ...baselines].map((detector) => drawnRun(saved, detector))),
    judgements,
  };
}

function auditWarnings({ study, rows, audit }: SavedStudy, set: string): Note[] {
  const overlap = audit?.extraSets.find(({ sha256 }) => isExtraSet(set) && sha256 === study.data.inputs[set].sha256);
  const commits = Math.max(overlap?.train.commit?.rows ?? 0, overlap?.valid.commit?.rows ?? 0);
  return notesAt("warning", {
    "unchecked-for-copies": !rows[set].copies && UNCHECKED,
    "shared-commits":
      commits &&
      `${counted(commits, "row")} of this set ${commits === 1 ? "shares" : "share"} a commit with the study's data. That alone leaves no row out.`,
  });
}

function foldersOf({ runs }: Finished): string[] {
  return runs.map((run) => run.run);
}

function chosenDetector(choice: BestConfiguration, original: BestConfiguration, figures: RunFigures): ChosenDetector {
  const [{ model, strategy }, runs] = [choice.settings, foldersOf(choice)];
  const valid = metricSpreads(runs.flatMap((run) => figures.get(run)?.valid.metrics ?? []));
  return { ...choice, model, strategy, runs, sameAs: original === choice ? null : original.name, valid };
}

function progressOf(runs: readonly StudyRun[]) {
  const states = [...groupBy(runs, (run) => run.run).values()].map(([first]) => first.state);
  const count = (wanted: StudyRun["state"]) => states.filter((state) => state === wanted).length;
  return { distinct: states.length, done: count("done"), failed: count("failed"), pending: count("pending") };
}

function marks({ study, runs }: SavedStudy): string[] {
  const sampled = Object.values(study.data.inputs).flatMap(({ file, rows, sample }) =>
    sample ? `${rows.toLocaleString("en")} of the ${counted(sample.of, "row")} of ${file}` : [],
  );
  return sentences([
    sampled.length > 0 &&
      `Every detector was scored on one seeded sample, in whole commits or pairs: ${listOf(sampled)}. Row numbers count within it.`,
    study.data.synthetic && "The data is synthetic: these results say nothing about real code.",
    runs.some((run) => run.settings.commitContext) &&
      "Detectors marked +context read the fix's commit message, which does not exist at detection time.",
  ]);
}

/** The notes of each detector's typical run, which stands for its other seeds. */
function runNotes(detectors: readonly Finished[]): string[] {
  const drawn = detectors.map(typicalRun);
  return drawn.flatMap(
    ({ record, settings }) => record.notes?.map((note) => `${detectorWords(settings)}: ${note}`) ?? [],
  );
}

function whatIsMissing(runs: readonly StudyRun[], choices: readonly BestConfiguration[]): string[] {
  const { distinct, done, failed, pending } = progressOf(runs);
  const absent = [
    ...choices.filter((choice) => choice.runs.length === 0).map((choice) => detectorWords(choice.settings)),
    ...runs.filter((run) => roleOf(run.settings) === "baseline" && !isDone(run)).map((run) => run.settings.model),
  ];
  return sentences([
    done < distinct &&
      `The study is incomplete: of ${distinct} distinct runs, baselines included, ${failed} failed and ${pending} ` +
        "have yet to finish. Each detector is shown in the best of its configurations with the most finished seeds, which may change.",
    absent.length > 0 && `No run has finished for: ${absent.join(", ")}.`,
  ]);
}

function runSummaries(runs: readonly StudyRun[], figures: RunFigures, chosen: ReadonlySet<StudyRun>): RunSummary[] {
  const byFolder = groupBy(runs, (run) => run.run);
  const mainMetrics = ({ run }: StudyRun, set: string) => {
    const metrics = figures.get(run)?.[set].metrics;
    return metrics ? recordOf(["f1", "mcc", "rocAuc", "vdScore"], (name) => metrics[name]) : null;
  };
  return runs.map((run) => ({
    run: run.run,
    settings: run.settings,
    role: roleOf(run.settings),
    state: run.state,
    cause: run.state === "failed" ? run.failure.cause : null,
    repeat: byFolder.get(run.run)?.[0] !== run,
    chosen: chosen.has(run),
    seconds: isDone(run) ? run.record.seconds : null,
    valid: mainMetrics(run, "valid"),
    test: mainMetrics(run, "test"),
  }));
}

async function drawnRun(saved: SavedStudy, detector: Finished): Promise<DrawnRun> {
  const { run } = typicalRun(detector);
  const losses = await readLosses(runFolderOf(saved, run));
  return { name: detector.name, run, loss: losses.length > 0 ? lossCurve(losses) : null };
}
