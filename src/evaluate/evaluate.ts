import { excerptChanges } from "../audit/pair-excerpt.js";
import { flagsAt } from "../metrics/confusion.js";
import type { BeyondLength } from "../records/beyond-length.js";
import type { Curves } from "../records/curves.js";
import type { PairExcerpt } from "../records/excerpt.js";
import type { Judgement } from "../records/judgement.js";
import type { Measurement, Metrics, ScoringOptions } from "../records/scores.js";
import { InputError } from "../support/errors.js";
import { judgeBeyondLength } from "./beyond-length.js";
import { isHard } from "./contender.js";
import { curvesOf } from "./curves.js";
import { fitBaselines } from "./fit-baselines.js";
import { calibrationWarnings, type Judged, judge } from "./judge.js";
import { measure } from "./measure.js";
import { type JudgingOptions, resolveJudging } from "./options.js";
import { type PredictionsFile, readDetector, type TunedRun, type Tuning } from "./read-detector.js";
import { type Slices, slicesOf } from "./slices.js";
import { type DataReport, readTestBench, type TestBench } from "./test-bench.js";

export interface EvaluateOptions extends JudgingOptions {
  predictions: string;
  /** The same detector's predictions for `validData`. They fit the calibration and the threshold. */
  validPredictions?: string;
  /** The labelled rows to fit the baselines on. */
  trainData?: string;
}

export interface BaselineResult extends Measurement, Judgement {
  name: string;
  /** Null for a constant answer. */
  tuning: Tuning | null;
  beyondLength: BeyondLength | null;
}

export interface Evaluation extends DataReport, Tuning, Measurement, Judgement {
  predictions: PredictionsFile;
  scoring: ScoringOptions;
  /** The metrics before calibration, at 0.5. Null where nothing was calibrated. */
  uncalibrated: Metrics | null;
  /** Null without pairs. */
  beyondLength: BeyondLength | null;
  notes: string[];
  /** Empty without training data. */
  baselines: BaselineResult[];
  slices: Slices;
  /** For figures: the detector's, named by its file, then each fitted baseline's. Hard labels have none. */
  curves: NamedCurves[];
}

export interface NamedCurves extends Curves {
  name: string;
  wrongPairs: (Curves["wrongPairs"][number] & { excerpt: PairExcerpt })[];
}

/** A run's curves, with rows named by their positions in the data file. */
export function namedCurves({ set, rows }: TestBench, name: string, { answers, raw }: TunedRun): NamedCurves[] {
  const curves = curvesOf(set.truth, answers, raw);
  if (!curves) return [];
  const wrongPairs = curves.wrongPairs.map((pair) => ({
    ...pair,
    vulnerable: rows[pair.vulnerable].position,
    fixed: rows[pair.fixed].position,
    excerpt: { ...excerptChanges(rows[pair.vulnerable].func, rows[pair.fixed].func), stops: [] },
  }));
  return [{ name, ...curves, wrongPairs }];
}

function resultOf(judged: Judged, tuning: Tuning | null): Measurement & Judgement {
  const { measurements, intervals, verdict, warnings } = judged;
  const calibration = tuning?.calibration ?? null;
  return { ...measurements[0], intervals, verdict, warnings: [...warnings, ...calibrationWarnings([calibration])] };
}

/** Scores one detector's predictions: metrics with intervals, slices, baselines and a verdict. */
export async function evaluate(given: EvaluateOptions): Promise<Evaluation> {
  const { predictions: path, validPredictions, trainData } = given;
  if (given.validData && !validPredictions && !trainData) {
    throw new InputError("--valid-data has nothing to tune: add --valid-predictions, or --train-data for baselines.");
  }
  const bench = await readTestBench(resolveJudging(given));
  const { thresholdRule, calibration, fprBudget } = bench.options;
  const run = await readDetector(bench, path, validPredictions);
  const { answers, raw, tuning } = run;
  const detector = { name: path, runs: [answers] };
  const fitted = trainData ? await fitBaselines(bench, trainData, isHard(detector)) : null;
  const baselines = fitted?.baselines ?? [];
  const judged = judge(bench.set, { detectors: [detector], baselines, rival: fitted?.rival ?? null });
  const onPairs = judgeBeyondLength(bench.set, [detector], baselines);
  const rawAnswers = raw && { scores: answers.scores, probabilities: raw, flags: flagsAt(raw, 0.5) };
  return {
    ...bench.report,
    predictions: run.predictions,
    scoring: { thresholdRule, calibration, fprBudget },
    ...tuning,
    ...resultOf(judged.detectors[0], tuning),
    uncalibrated: rawAnswers && measure(bench.set.truth, rawAnswers, fprBudget).metrics,
    beyondLength: onPairs?.of(detector) ?? null,
    notes: fitted?.notes ?? [],
    baselines: baselines.map(({ name, run }, index) => ({
      name,
      tuning: run?.tuning ?? null,
      ...resultOf(judged.baselines[index], run?.tuning ?? null),
      beyondLength: onPairs?.of(baselines[index]) ?? null,
    })),
    slices: slicesOf(bench.columns, answers),
    curves: [{ name: path, run }, ...baselines].flatMap((row) =>
      row.run ? namedCurves(bench, row.name, row.run) : [],
    ),
  };
}
