import { RESAMPLED_METRICS } from "../metrics/metric-names.js";
import { spreadOf } from "../metrics/statistics.js";
import type { Judgement, Verdict } from "../records/judgement.js";
import type { Measurement, MetricName, Metrics, ScoringOptions } from "../records/scores.js";
import { InputError } from "../support/errors.js";
import { byMetric, type Difference, difference, isHard } from "./contender.js";
import { type NamedCurves, namedCurves } from "./evaluate.js";
import { calibrationWarnings, type Judged, judge } from "./judge.js";
import { type JudgingOptions, resolveJudging } from "./options.js";
import { type PredictionsFile, readDetector, type Tuning } from "./read-detector.js";
import { type DataReport, readTestBench, type TestBench } from "./test-bench.js";
import { ALPHA, METRIC_WORDS, verdictMetric, withInterval } from "./verdict.js";

type Files = string | readonly string[];

export interface CompareOptions extends JudgingOptions {
  /** A predictions file, or one for each seed. */
  a: Files;
  b: Files;
  /** Predictions for `validData`, in the order of `a` and `b`. */
  validA?: Files;
  validB?: Files;
}

export interface ComparedSide extends Judgement {
  /** The mean over its runs, and their standard deviation. */
  metrics: Metrics;
  sd: Metrics;
  runs: ({ predictions: PredictionsFile } & Tuning & Measurement)[];
}

export interface Comparison extends DataReport {
  scoring: ScoringOptions;
  /** `better` is null when the data cannot tell them apart. */
  verdict: { better: "a" | "b" | null; label: string; reason: string; metric: Verdict["metric"] };
  /** A minus B, for each metric with an interval that both have. */
  differences: Partial<Record<MetricName, Difference>>;
  a: ComparedSide;
  b: ComparedSide;
  notes: string[];
  /** For figures: those of each run, named by its file. */
  curves: NamedCurves[];
}

async function readSide(bench: TestBench, name: string, files: Files, validFiles: Files | undefined) {
  const paths = [files].flat();
  const validPaths = validFiles === undefined ? undefined : [validFiles].flat();
  if (paths.length === 0) throw new InputError(`${name} has no predictions file.`);
  if (validPaths && validPaths.length !== paths.length) {
    throw new InputError(
      `${name} needs one file of validation predictions for each run: it has ${validPaths.length} for ${paths.length}.`,
    );
  }
  const read = [];
  for (const [index, path] of paths.entries()) read.push(await readDetector(bench, path, validPaths?.[index]));
  const hard = read.filter((run) => run.predictions.kind === "hard");
  if (hard.length > 0 && hard.length < read.length) {
    throw new InputError(`${name} mixes scores with the hard labels of ${hard[0].predictions.file}. Give one form.`);
  }
  return { name, runs: read.map((run) => run.answers), read };
}

function sideOf({ read }: Awaited<ReturnType<typeof readSide>>, judged: Judged): ComparedSide {
  const { metrics, measurements, intervals, verdict, warnings } = judged;
  return {
    metrics,
    sd: byMetric((name) => spreadOf(measurements.map((run) => run.metrics[name])).sd),
    intervals,
    verdict,
    warnings: [...warnings, ...calibrationWarnings(read.map((run) => run.tuning.calibration))],
    runs: read.map(({ predictions, tuning }, index) => ({ predictions, ...tuning, ...measurements[index] })),
  };
}

function verdictOf(metric: Verdict["metric"], lead: Difference | undefined): Comparison["verdict"] {
  if (!lead) return { better: null, label: "No verdict", reason: "The rows all have one label.", metric };
  const figure = `The ${METRIC_WORDS[metric]} of A minus that of B is ${withInterval(lead)}`;
  const includesZero = lead.interval[0] <= 0 && lead.interval[1] >= 0;
  if (includesZero || lead.p >= ALPHA) {
    const cause = includesZero ? "which includes 0" : `which is too little evidence: p = ${lead.p.toPrecision(2)}`;
    return { better: null, label: "Not distinguishable", reason: `${figure}, ${cause}.`, metric };
  }
  return lead.estimate > 0
    ? { better: "a", label: "A is better than B", reason: `${figure}, above 0.`, metric }
    : { better: "b", label: "B is better than A", reason: `${figure}, below 0.`, metric };
}

function notesOn(a: Judged, b: Judged): string[] {
  const single = [a, b].filter(({ runs }) => runs.length === 1).map(({ name }) => name);
  return [
    single.length > 0 && `With one run of ${single.join(" and of ")}, the intervals leave out how much seeds differ.`,
    isHard(a) !== isHard(b) && "One side has hard labels, so the verdict depends on the other side's threshold.",
  ].filter((note) => note !== false);
}

/** Is A really better than B? Paired intervals for the difference of two detectors, or of two groups of runs. */
export async function compare(given: CompareOptions): Promise<Comparison> {
  if (given.validData && !given.validA && !given.validB) {
    throw new InputError("--valid-data has nothing to tune: add --valid-a and --valid-b.");
  }
  const bench = await readTestBench(resolveJudging(given));
  const { thresholdRule, calibration, fprBudget } = bench.options;
  const sides = [await readSide(bench, "A", given.a, given.validA), await readSide(bench, "B", given.b, given.validB)];
  const [a, b] = judge(bench.set, { detectors: sides, baselines: [], rival: null }).detectors;
  const differences: Comparison["differences"] = {};
  for (const name of RESAMPLED_METRICS) {
    const lead = difference(bench.set, a, b, name);
    if (lead) differences[name] = lead;
  }
  const metric = verdictMetric(a, b);
  return {
    ...bench.report,
    scoring: { thresholdRule, calibration, fprBudget },
    verdict: verdictOf(metric, differences[metric]),
    differences,
    a: sideOf(sides[0], a),
    b: sideOf(sides[1], b),
    notes: notesOn(a, b),
    curves: sides.flatMap(({ read }) => read.flatMap((run) => namedCurves(bench, run.predictions.file, run))),
  };
}
