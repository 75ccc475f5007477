// The JSON that the manual describes, and the library returns. All of it follows from judgements, and no view reads it.
import { basename } from "node:path";
import { whichIsBetter } from "../judge/differences.js";
import { metricNames } from "../metrics/metric-table.js";
import type { PairOutcomes } from "../metrics/pairs.js";
import { spreadOf } from "../metrics/statistics.js";
import type { MeanPairs } from "../records/figures.js";
import { spreadIn } from "../records/figures.js";
import type { JudgedRows } from "../records/judged-rows.js";
import type { Evaluated, FileJudgement, Judgement, Result, RunResult } from "../records/judgement.js";
import { resultNamed } from "../records/judgement.js";
import { messagesOf } from "../records/migrate.js";
import { textsAt } from "../records/notes.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { validationOf } from "../records/study-record.js";
import type { StudyResults } from "../records/summary.js";
import { mapValues, recordOf } from "../support/group-by.js";

/** A judgement, with its messages also as plain sentences. */
export function judgementJson<Given extends Judgement>(judgement: Given) {
  const { data, messages } = judgement;
  const withWarnings: Given["data"] & { warnings: string[] } = { ...data, warnings: textsAt(messages, "warning") };
  return { ...judgement, data: withWarnings, notes: textsAt(messages, "note", "detail") };
}

export type JudgementJson = ReturnType<typeof judgementJson<Judgement>>;
export type FileJudgementJson = ReturnType<typeof judgementJson<FileJudgement>>;

/** Each set's rows go with its JSON as a property that is not enumerable, so that they are never printed or compared. */
export function setsJson({ sets, rows }: Evaluated): { sets: Record<string, FileJudgementJson> } {
  const jsonOf = (judgement: FileJudgement, name: string) => {
    const json = judgementJson(judgement);
    Object.defineProperty(json.data, "judgedRows", { value: rows[name] });
    return json;
  };
  return { sets: mapValues(sets, jsonOf) };
}

/** The judgement of one detector, with its result at the top level, and the figures of its run where it has just one. */
export type Evaluation = FileJudgementJson &
  Omit<Result, "pairs"> &
  Partial<Omit<RunResult, keyof Result>> & { pairs: PairOutcomes | MeanPairs | null };

export function evaluationJson(evaluated: Evaluated): FileJudgementJson | Evaluation {
  const [json] = Object.values(setsJson(evaluated).sets);
  const [result, other] = json.detectors;
  return other ? json : { ...json, ...result, ...(result.runs.length === 1 && result.runs[0]) };
}

/** `differences` are A minus B, for each metric with an interval that both have. `judgement` is what `evaluate` gives. */
export function comparisonJson(evaluated: Evaluated) {
  const judgement = evaluationJson(evaluated);
  const { detectors, differences, ...shared } = judgement;
  return {
    verdict: whichIsBetter(judgement),
    differences: Object.fromEntries(
      differences.map(({ metric, estimate, interval, p, matched }) => [
        metric,
        { estimate, interval, p, ...(matched && { matched }) },
      ]),
    ),
    a: detectors[0],
    b: detectors[1],
    ...shared,
    judgement,
  };
}

export type Comparison = ReturnType<typeof comparisonJson>;

/** What `evaluate`, `evaluateSets` and `compare` return. */
export type EvaluatedJson = FileJudgementJson | ReturnType<typeof setsJson> | Pick<Comparison, "judgement">;

/** Turns the JSON back into the result that views read. JSON that was cloned or read from a file has no rows. */
export function evaluatedFrom(json: EvaluatedJson): Evaluated {
  const lone = "judgement" in json ? json.judgement : json;
  const sets = "sets" in lone ? lone.sets : { [basename(lone.data.file)]: lone };
  return {
    command: "judgement" in json ? "compare" : "evaluate",
    sets: mapValues(sets, (set) => ({ ...set, messages: set.messages ?? messagesOf(set) })),
    rows: mapValues(sets, ({ data }) => ("judgedRows" in data ? (data.judgedRows as JudgedRows) : undefined)),
  };
}

/** A detector on a set, or on its unseen rows, with each metric as a mean and its spread. */
function setResult(result: Result, isUnseen: boolean) {
  const { verdict, slices, runs, lines, rules, ownFlags, generalisation, periods, unanswered, unread } = result;
  const figures = (isUnseen && result.unseen) || result;
  const { undefinedMetrics, intervals, pairs, beyondLength, overBaselines, warnings, atValidationBudget } = figures;
  return {
    metrics: recordOf(metricNames(), (name) => spreadIn(figures, name)),
    ...{ undefinedMetrics, intervals, pairs, beyondLength, overBaselines, warnings, verdict, slices },
    atValidationBudget: recordOf(["missRate", "falsePositiveRate"], (rate) => ({
      mean: atValidationBudget?.[rate] ?? null,
      sd: atValidationBudget?.sd?.[rate] ?? null,
    })),
    threshold: spreadOf(runs.map((run) => run.threshold)),
    temperature: spreadOf(runs.map((run) => run.temperature)),
    pairsAtFullThreshold: figures.pairsAtFullThreshold ?? null,
    ...(!isUnseen && {
      lines,
      rules,
      ownFlags,
      generalisation,
      periods,
      unanswered: unanswered || undefined,
      unread: unread || undefined,
    }),
  };
}

/** What `summary.json` holds, and `judgements`. A set with copies of training rows is followed by `<set>.unseen`. */
export function studyJson(study: StudyResults) {
  const judgements = mapValues(study.judgements, judgementJson);
  const parts: Record<string, { set: string; isUnseen: boolean }> = {};
  for (const [set, { data }] of Object.entries(judgements)) {
    parts[set] = { set, isUnseen: false };
    if (data.copies && data.unseen) parts[`${set}.unseen`] = { set, isUnseen: true };
  }
  const resultsOf = (name: string) => {
    const sets = mapValues(parts, ({ set, isUnseen }) => setResult(resultNamed(judgements[set], name), isUnseen));
    return { test: sets.test.metrics, verdict: sets.test.verdict, sets };
  };
  return {
    formatVersion: FORMAT_VERSION,
    ...study,
    judgements,
    sets: mapValues(parts, ({ set, isUnseen }) => {
      const { copies: _, unseen, ...facts } = judgements[set].data;
      return { ...facts, ...(isUnseen && { ...unseen, partOf: set }), fittedOn: validationOf(set, study.data.inputs) };
    }),
    best: study.best.map((detector) => ({ ...detector, ...resultsOf(detector.sameAs ?? detector.name) })),
    baselines: judgements.test.baselines.map(({ name }) => ({
      name,
      model: name,
      runs: study.curves.filter((drawn) => drawn.name === name).map(({ run }) => run),
      ...resultsOf(name),
    })),
    remedies: study.remedies.map((remedy) => ({ ...remedy, sets: mapValues(parts, ({ set }) => remedy.sets[set]) })),
    curves: study.curves.map((drawn) => ({
      ...drawn,
      sets: Object.fromEntries(
        Object.entries(judgements).flatMap(([set, { curves }]) =>
          curves.filter(({ name }) => name === drawn.name).map((own) => [set, own] as const),
        ),
      ),
      wrongPairs: mapValues(judgements, (judgement) => resultNamed(judgement, drawn.name).wrongPairs),
    })),
  };
}

export type JudgedStudy = ReturnType<typeof studyJson>;
export type Summary = Omit<JudgedStudy, "judgements">;
