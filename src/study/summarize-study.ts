import { isDeepStrictEqual } from "node:util";
import { roleOf } from "../detectors/kinds.js";
import { lossCurve } from "../judge/curves.js";
import { meanPairs, metricSpreads } from "../judge/measure.js";
import { METRIC_NAMES } from "../metrics/metric-names.js";
import { spreadOf } from "../metrics/statistics.js";
import type { Judgement, Result, SetFacts } from "../records/judgement.js";
import { spreadIn } from "../records/judgement.js";
import { readLosses } from "../records/run-record.js";
import { detectorWords } from "../records/run-settings.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import type { FinishedRun, SavedStudy, StudyRun } from "../records/study-record.js";
import { isDone, isExtraSet, isTestSet, tunedMetrics } from "../records/study-record.js";
import type {
  BestDetector,
  DetectorCurves,
  DetectorSummary,
  JudgedStudy,
  RunSummary,
  SetResult,
} from "../records/summary.js";
import { counted, listOf } from "../report/format.js";
import { groupBy, mapValues, recordOf } from "../support/group-by.js";
import { sentences } from "../support/text.js";
import type { Finished } from "./saved-study.js";
import {
  finishedBaselines,
  namingTheMend,
  readEntrants,
  readSavedStudy,
  runFolderOf,
  typicalRun,
} from "./saved-study.js";
import { judgeOn, validationOf } from "./score-run.js";
import type { BestConfiguration, Contrast } from "./select-best.js";
import { contrastsOf, effectsOf, remedyChanges, selectBest } from "./select-best.js";

const UNCHECKED =
  "This set was not checked for rows that were trained on, which would make its scores too good. " +
  "Running the study's command again checks it.";

/** Table 1, verdicts and the data of every figure, from a study's saved records alone. It may be unfinished. */
export async function summarizeStudy(folder: string): Promise<JudgedStudy> {
  return namingTheMend(folder, async () => summarize(await readSavedStudy(folder)));
}

export async function summarize(saved: SavedStudy): Promise<JudgedStudy> {
  const { study, rows, runs } = saved;
  const grid = runs.filter(({ settings }) => roleOf(settings) === "detector");
  const choices = selectBest(grid);
  const chosen = choices.filter((choice) => choice.runs.length > 0);
  const originalOf = (choice: BestConfiguration) =>
    chosen.find((other) => isDeepStrictEqual(foldersOf(other), foldersOf(choice))) ?? choice;
  const detectors = chosen.filter((choice) => originalOf(choice) === choice);
  const baselines = finishedBaselines(saved);

  const places = new Map(chosen.map((choice) => [choice.name, detectors.indexOf(originalOf(choice))]));
  const placesOf = ({ row, against }: Contrast) => [row, against].map((name) => places.get(name) as number);
  // Strategies that are the same runs give the same contrast, which is tested and shown once.
  const contrasts = [...groupBy(contrastsOf(chosen), (one) => placesOf(one).join()).values()].map(([first]) => first);

  const entrants = await readEntrants(saved, [...detectors, ...baselines]);
  const judgements = recordOf(Object.keys(rows).filter(isTestSet), (set) => {
    const judgement = judgeOn(set, { rows, scoring: study.scoring }, entrants, { contrasts: contrasts.map(placesOf) });
    judgement.data.warnings.push(...auditWarnings(saved, set));
    return judgement;
  });

  const parts = partsOf(judgements);
  const namesOf = (contrast: Contrast) => placesOf(contrast).map((place) => detectors[place].name);
  const changes = mapValues(parts, ({ judgement }) => remedyChanges(judgement, contrasts.map(namesOf)));
  return {
    formatVersion: FORMAT_VERSION,
    preset: study.preset,
    data: study.data,
    scoring: study.scoring,
    plan: { runs: grid.length, ...progressOf(grid) },
    notes: [...new Set([...marks(saved), ...study.notes, ...runNotes(detectors), ...whatIsMissing(runs, choices)])],
    sets: mapValues(parts, ({ set, facts }, name) => ({
      ...facts,
      fittedOn: validationOf(set, rows),
      partOf: name === set ? undefined : set,
    })),
    best: chosen.map((choice) => bestDetector(choice, originalOf(choice), parts)),
    baselines: judgements.test.baselines.map(({ name }) =>
      detectorSummary(baselines.find((baseline) => baseline.name === name) ?? { name, runs: [] }, parts),
    ),
    effects: effectsOf(grid),
    remedies: contrasts.map((contrast, index) => ({ ...contrast, sets: mapValues(changes, (ofSet) => ofSet[index]) })),
    runs: runSummaries(runs, new Set(chosen.flatMap<StudyRun>((choice) => choice.runs))),
    curves: await Promise.all([...detectors, ...baselines].map((one) => detectorCurves(saved, one, judgements))),
    judgements,
  };
}

function auditWarnings({ study, rows, audit }: SavedStudy, set: string): string[] {
  if (!rows[set].copies) return [UNCHECKED];
  const overlap = audit?.extraSets.find(({ sha256 }) => isExtraSet(set) && sha256 === study.data.inputs[set].sha256);
  const commits = Math.max(overlap?.train.commit?.rows ?? 0, overlap?.valid.commit?.rows ?? 0);
  return sentences([
    commits &&
      `${counted(commits, "row")} of this set ${commits === 1 ? "shares" : "share"} a commit with the study's data. That alone leaves no row out.`,
  ]);
}

/** Each judged set, and after one with copies of training rows the rest of it. */
type Parts = Record<string, { set: string; judgement: Judgement; facts: SetFacts; unseen: boolean }>;

function partsOf(judgements: Record<string, Judgement>): Parts {
  const parts: Parts = {};
  for (const [set, judgement] of Object.entries(judgements)) {
    const { copies, unseen, ...facts } = judgement.data;
    parts[set] = { set, judgement, facts, unseen: false };
    if (copies && unseen) parts[`${set}.unseen`] = { set, judgement, facts: unseen, unseen: true };
  }
  return parts;
}

function foldersOf({ runs }: Finished): string[] {
  return runs.map((run) => run.run);
}

/** What only some detectors have. */
function partsOfSome({ lines, rules, ownFlags, periods, unanswered }: Result) {
  return Object.fromEntries(Object.entries({ lines, rules, ownFlags, periods, unanswered }).filter(([, part]) => part));
}

function detectorSummary(detector: Finished, parts: Parts): DetectorSummary {
  const sets = mapValues(parts, ({ set, judgement: { detectors, baselines }, unseen }): SetResult => {
    const [result] = [...detectors, ...baselines].filter(({ name }) => name === detector.name);
    const figures = (unseen && result.unseen) || result;
    const point = figures.atValidationBudget;
    const { undefinedMetrics, intervals, pairs, beyondLength, overBaselines, warnings } = figures;
    const atFull = detector.runs.map(({ record }) => record.scores.sets[set].pairsAtFullThreshold);
    return {
      metrics: recordOf(METRIC_NAMES, (name) => spreadIn(figures, name)),
      undefinedMetrics,
      intervals,
      pairs,
      beyondLength,
      overBaselines,
      warnings,
      atValidationBudget: recordOf(["missRate", "falsePositiveRate"], (rate) => ({
        mean: point?.[rate] ?? null,
        sd: point?.sd?.[rate] ?? null,
      })),
      threshold: spreadOf(result.runs.map((run) => run.threshold)),
      temperature: spreadOf(result.runs.map((run) => run.temperature)),
      pairsAtFullThreshold: unseen ? null : meanPairs(atFull),
      verdict: result.verdict,
      slices: unseen ? null : result.slices,
      ...(!unseen && partsOfSome(result)),
    };
  });
  const { metrics: test, verdict } = sets.test;
  return { name: detector.name, model: detector.name, runs: foldersOf(detector), test, verdict, sets };
}

function bestDetector(choice: BestConfiguration, original: BestConfiguration, parts: Parts): BestDetector {
  const { runs, ...selection } = choice;
  return {
    ...detectorSummary(original, parts),
    model: choice.settings.model,
    strategy: choice.settings.strategy,
    ...selection,
    sameAs: original === choice ? null : original.name,
    valid: metricSpreads(runs.map((run) => tunedMetrics(run, "valid"))),
  };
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

/** Of the run that figures draw, which speaks for its detector's other seeds. */
function runNotes(detectors: readonly Finished[]): string[] {
  return detectors.flatMap(
    (detector) =>
      typicalRun(detector).record.notes?.map((note) => `${detectorWords(typicalRun(detector).settings)}: ${note}`) ??
      [],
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

function runSummaries(runs: readonly StudyRun[], chosen: ReadonlySet<StudyRun>): RunSummary[] {
  const byFolder = groupBy(runs, (run) => run.run);
  const mainMetrics = (run: FinishedRun, set: string) => {
    const { f1, mcc, rocAuc, vdScore } = tunedMetrics(run, set);
    return { f1, mcc, rocAuc, vdScore };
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
    valid: isDone(run) ? mainMetrics(run, "valid") : null,
    test: isDone(run) ? mainMetrics(run, "test") : null,
  }));
}

async function detectorCurves(
  saved: SavedStudy,
  detector: Finished,
  judgements: Record<string, Judgement>,
): Promise<DetectorCurves> {
  const { run } = typicalRun(detector);
  const losses = await readLosses(runFolderOf(saved, run));
  const drawn = Object.entries(judgements).flatMap(([set, { curves }]) =>
    curves.filter(({ name }) => name === detector.name).map((own) => [set, own]),
  );
  return {
    name: detector.name,
    run,
    loss: losses.length > 0 ? lossCurve(losses) : null,
    sets: Object.fromEntries(drawn),
    wrongPairs: mapValues(judgements, ({ detectors, baselines }) =>
      [...detectors, ...baselines].flatMap(({ name, wrongPairs }) => (name === detector.name ? wrongPairs : [])),
    ),
  };
}
