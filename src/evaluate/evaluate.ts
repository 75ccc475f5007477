import { basename } from "node:path";
import type { Detector } from "../detectors/detector.js";
import { isDetector } from "../detectors/detector.js";
import { runSources } from "../detectors/saved-predictions.js";
import { judgeGroups } from "../judge/groups.js";
import type { Entrant } from "../judge/judge.js";
import { withExcerpts } from "../judge/wrong-pairs.js";
import type { Evaluated } from "../records/judgement.js";
import { scoredRows, withGroups } from "../records/scored-rows.js";
import type { Comparison, Evaluation, FileJudgementJson } from "../report/json.js";
import { comparisonJson, evaluationJson, setsJson } from "../report/json.js";
import { publicName } from "../support/paths.js";
import { answerReaderOf } from "./answer-reader.js";
import { type GivenDetector, listRuns, type NamedRuns, type RunSources } from "./given-runs.js";
import { checkAllLogits, checkNames, notesOnInputs } from "./input-checks.js";
import { noiseReaderOf } from "./label-noise.js";
import type { Data, JudgingOptions } from "./load-data.js";
import { addTraining, keepingColumns, loadData, namedColumns, resolveJudging } from "./load-data.js";
import { type Known, type Runs, runsOf } from "./read-runs.js";
import { rowsOfResults } from "./result-files.js";

export type EvaluateOptions = JudgingOptions & Omit<NamedRuns, "name" | "format">;
export type TableOptions = JudgingOptions & { detectors: readonly (NamedRuns | Detector)[] };

/** Judges any number of detectors on one labelled set: metrics with intervals, slices, baselines and verdicts. */
export function evaluate(options: EvaluateOptions): Promise<Evaluation>;
export function evaluate(options: TableOptions): Promise<FileJudgementJson>;
export async function evaluate(options: EvaluateOptions | TableOptions): Promise<FileJudgementJson> {
  const detectors =
    "detectors" in options ? options.detectors : [{ ...options, name: nameOf(options.predictions), format: {} }];
  return evaluationJson(await judgeSets(options, [{ name: "test", data: options.data, detectors }]));
}

/** What a detector that was given no name is called. */
function nameOf(predictions: RunSources): string {
  const [first] = runSources(predictions);
  return typeof first === "string" ? basename(first) : isDetector(first) ? first.name : "your detector";
}

export type SetsOptions = Omit<JudgingOptions, "data"> & { sets: readonly TestData[] };

/** Judges detectors on several labelled sets. The baselines, and each detector that is asked, are fitted once for all. */
export async function evaluateSets({ sets, ...options }: SetsOptions): Promise<ReturnType<typeof setsJson>> {
  return setsJson(await judgeSets(options, sets));
}

interface TestData {
  name: string;
  data?: Data;
  detectors: TableOptions["detectors"];
}

async function judgeSets(given: Omit<JudgingOptions, "data">, testData: readonly TestData[]): Promise<Evaluated> {
  const options = resolveJudging(given);
  const noiseIn = await noiseReaderOf(options);
  const readRest = await answerReaderOf(given);
  // With `--read-with`, unanswered rows are let through for now. `judge` refuses any that the LLM leaves unread.
  const format = { ...options.format, invalid: options.format?.invalid ?? (readRest ? "omit" : undefined) };
  const sets: (Omit<TestData, "detectors"> & { detectors: GivenDetector[] })[] = [];
  for (const set of testData) {
    sets.push({ ...set, detectors: await Promise.all(set.detectors.map((given) => listRuns(given, format))) });
  }
  for (const { detectors } of sets) checkNames(detectors, options);
  const known: Known = { asked: new Map(), results: new Map(), readRest };
  const tests: Data[] = [];
  for (const { data, detectors } of sets) {
    const runs = detectors.flatMap(({ test }) => test);
    tests.push(
      data ??
        (await rowsOfResults(runs, "--data", keepingColumns(namedColumns(options), options), known.results)) ??
        [],
    );
  }
  if (known.results.size > 0) {
    const sources = sets.flatMap(({ detectors }) => detectors.flatMap(({ valid }) => valid));
    options.validData ??= await rowsOfResults(
      sources,
      "--valid-data",
      keepingColumns(options.groupBy ?? [], options),
      known.results,
    );
  }
  const data = await loadData(tests, options);
  const runs = new Map<GivenDetector, Runs>();
  const collect = async (areLive: boolean) => {
    for (const [set, { detectors }] of sets.entries())
      for (const detector of detectors.filter(({ test }) => test.some(({ source }) => isDetector(source)) === areLive))
        runs.set(detector, await runsOf(detector, set, data, options, known));
  };
  // This order finds a faulty file before the long wait for the baselines, and faulty training data before an LLM is
  // paid.
  await collect(false);
  await addTraining(data, options);
  await collect(true);
  const validRows = data.training?.validRows ?? (data.valid && scoredRows(data.valid));
  const valid = validRows && withGroups(validRows, options);
  const named = sets.flatMap(({ detectors }) =>
    detectors.flatMap(({ name, test }) => [name, ...test.map(({ source }) => source)]),
  );
  const paths = [...named.filter((name) => typeof name === "string"), ...data.tests.map(({ file }) => file.path)];
  const evaluated: Evaluated = { command: "evaluate", sets: {}, rows: {} };
  for (const [set, { file, rows: test, leftOut, without }] of data.tests.entries()) {
    const entrants = sets[set].detectors.map((detector): Entrant & Runs => {
      const own = runs.get(detector) as Runs;
      for (const { origin } of own.runs) if (origin) origin.file = publicName(origin.file, paths);
      return { role: "detector", name: publicName(detector.name, paths), ...own };
    });
    for (const { name, predictions } of data.training?.baselines ?? []) {
      const runs = [{ test: predictions[set], valid: predictions.valid }];
      entrants.push({ role: "baseline", name, runs, repeats: false });
    }
    if (options.format?.scores === "logit")
      checkAllLogits(entrants.filter((_, at) => sets[set].detectors[at]?.test[0].format.scores === "logit"));
    const { judgement, rows } = judgeGroups({ test, valid, leftOut }, entrants, {
      ...options,
      invalid: options.format?.invalid,
    });
    const name = publicName(
      sets[set].name,
      sets.map(({ name }) => name),
    );
    evaluated.rows[name] = { ...rows, positions: test.groupBy ? undefined : file.whole?.positions };
    evaluated.sets[name] = {
      ...withExcerpts(judgement, file.rows),
      data: { file: publicName(file.path, paths), sha256: file.sha256, columns: file.columns, ...judgement.data },
      without,
      ...(noiseIn && { labelNoise: noiseIn(judgement, file) }),
      ...(options.columns && { tableColumns: options.columns }),
      ...(data.training && !data.valid && { validationSetAside: true }),
      messages: [...judgement.messages, ...notesOnInputs(file, data, entrants, options)],
    };
  }
  return evaluated;
}

export interface CompareOptions extends JudgingOptions {
  /** A run, or one for each seed. */
  a: NamedRuns["predictions"];
  b: NamedRuns["predictions"];
  /** Predictions for `validData`, in the order of `a` and `b`. */
  validA?: NamedRuns["predictions"];
  validB?: NamedRuns["predictions"];
}

/** Is A really better than B? It is `evaluate` of two detectors. */
export async function compare({ a, b, validA, validB, ...options }: CompareOptions): Promise<Comparison> {
  const detectors = [
    { name: "A", predictions: a, validPredictions: validA },
    { name: "B", predictions: b, validPredictions: validB },
  ];
  return comparisonJson(await judgeSets(options, [{ name: "test", data: options.data, detectors }]));
}
