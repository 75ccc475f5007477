import { sigmoid } from "../metrics/calibration.js";
import { mean, spreadOf } from "../metrics/statistics.js";
import { bootstrapOptionsSchema } from "../records/judgement.js";
import type { PairOutcomes, SetScores } from "../records/scores.js";
import type { MeanPairs, RemedyChange, RowCurves, SetResult, Summary } from "../records/summary.js";
import { type TestSet, testSet } from "./basis.js";
import { judgeBeyondLength } from "./beyond-length.js";
import { answerPrevalence, byMetric, type Contender, difference, flagEverything } from "./contender.js";
import { curvesOf } from "./curves.js";
import { calibrationWarnings, type Judged, judge } from "./judge.js";
import { judgeChanges } from "./remedy-effects.js";
import { validationOf } from "./score-run.js";
import type { SetSource } from "./set-source.js";
import { type FinishedRun, metricOf, type SavedStudy } from "./study-runs.js";

/** The runs behind one distinct row of a table. */
export interface Entry {
  name: string;
  runs: readonly FinishedRun[];
}

export interface SetSummary {
  basis: Summary["sets"][string];
  /** By the name of the entry or constant answer. */
  results: Map<string, SetResult>;
  curves: Map<string, RowCurves["sets"][string]>;
  /** One for each of the field's contrasts. */
  changes: RemedyChange[];
}

interface Field {
  detectors: readonly Entry[];
  baselines: readonly Entry[];
  /** Places in `detectors`: of a row with a remedy, and of the row without it. */
  contrasts: readonly (readonly number[])[];
}

/** The run that figures draw: that with the median validation MCC, or the lower of two. */
export function typicalRun({ runs }: Entry): FinishedRun {
  const mcc = (run: FinishedRun) => metricOf(run, "valid", "mcc") ?? 0;
  return runs.toSorted((a, b) => mcc(a) - mcc(b))[(runs.length - 1) >> 1];
}

function meanPairs(outcomes: readonly (PairOutcomes | null)[]): MeanPairs | null {
  const known = outcomes.filter((outcome) => outcome !== null);
  if (known.length === 0) return null;
  const meanOf = (key: keyof PairOutcomes) => mean(known.map((outcome) => outcome[key]));
  return {
    count: known[0].count,
    correct: meanOf("correct"),
    bothVulnerable: meanOf("bothVulnerable"),
    bothBenign: meanOf("bothBenign"),
    reversed: meanOf("reversed"),
    correctMinusReversed: meanOf("correctMinusReversed"),
    signTestP: known.map((outcome) => outcome.signTestP),
  };
}

function setResult({ measurements, intervals, verdict, warnings }: Judged, scores: readonly SetScores[]) {
  return {
    metrics: byMetric((name) => spreadOf(measurements.map((run) => run.metrics[name]))),
    undefinedMetrics: Object.assign({}, ...measurements.map((run) => run.undefinedMetrics)),
    intervals,
    threshold: spreadOf(scores.map((run) => run.threshold)),
    temperature: spreadOf(scores.map((run) => run.calibration.temperature)),
    atValidationBudget: {
      missRate: spreadOf(scores.map((run) => run.atValidationBudget.missRate)),
      falsePositiveRate: spreadOf(scores.map((run) => run.atValidationBudget.falsePositiveRate)),
    },
    pairs: meanPairs(measurements.map((run) => run.pairs)),
    pairsAtFullThreshold: meanPairs(scores.map((run) => run.pairsAtFullThreshold)),
    verdict,
    warnings: [...warnings, ...calibrationWarnings(scores.map((run) => run.calibration))],
  };
}

function overBaselines(set: TestSet, row: Judged, baselines: readonly Judged[]): SetResult["overBaselines"] {
  const leads = baselines.map((baseline) => [baseline.name, difference(set, row, baseline, "rocAuc")]);
  return Object.fromEntries(leads.filter(([, lead]) => lead));
}

/** Judges the chosen runs on one set. Theirs are the only logits that a summary reads. */
export async function summarizeSet(
  saved: SavedStudy,
  source: SetSource,
  { detectors, baselines, contrasts }: Field,
): Promise<SetSummary> {
  const { name, partOf } = source;
  const set = testSet(source.rows, { ...bootstrapOptionsSchema.parse({}), ...saved.study.scoring });
  const fittedOn = validationOf(partOf ?? name, saved.rows);
  const entries = [...detectors, ...baselines];
  const contenders: Contender[] = [];
  const scores: SetScores[][] = [];
  const curves: SetSummary["curves"] = new Map();
  for (const entry of entries) {
    const read = await Promise.all(entry.runs.map(source.read));
    const runs = read.map((run) => run.answers);
    contenders.push({ name: entry.name, runs });
    scores.push(read.map((run) => run.scores));
    if (partOf) continue;
    const typical = typicalRun(entry);
    const answers = runs[entry.runs.indexOf(typical)];
    const drawn = curvesOf(set.truth, answers, answers.scores?.map(sigmoid) ?? null);
    const { threshold } = typical.record.scores.sets[name];
    if (drawn) curves.set(entry.name, { rocAuc: metricOf(typical, name, "rocAuc"), threshold, ...drawn });
  }

  const validAuc = (entry: Entry) => metricOf(entry.runs[0], fittedOn, "rocAuc") ?? 0;
  const [rival] = baselines.toSorted((a, b) => validAuc(b) - validAuc(a));
  const { rows } = set.basis;
  const constants = [flagEverything(rows), answerPrevalence(rows, mean(saved.rows[fittedOn].label))];
  const judged = judge(set, {
    detectors: contenders.slice(0, detectors.length),
    baselines: [...contenders.slice(detectors.length), ...constants],
    rival: rival ? contenders[entries.indexOf(rival)] : null,
  });
  const onPairs = judgeBeyondLength(set, judged.detectors, judged.baselines);
  const fitted = judged.baselines.slice(0, baselines.length);
  const results = [...judged.detectors, ...judged.baselines].map((row, index): [string, SetResult] => [
    row.name,
    {
      ...setResult(row, scores[index] ?? []),
      beyondLength: onPairs?.of(row) ?? null,
      overBaselines: index < detectors.length ? overBaselines(set, row, fitted) : {},
    },
  ]);
  const changes = contrasts.map((places) => {
    const [a, b] = places.map((place) => judged.detectors[place]);
    return { rocAuc: difference(set, a, b, "rocAuc"), pairs: onPairs?.difference(a, b) ?? null };
  });
  return {
    basis: { ...set.basis, fittedOn, partOf },
    results: new Map(results),
    curves,
    changes: judgeChanges(changes),
  };
}
