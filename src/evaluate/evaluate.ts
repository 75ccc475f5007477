import { realpathSync } from "node:fs";
import { basename } from "node:path";
import { KIND_WORDS } from "../data/predictions/options.js";
import type { DataFile } from "../data/row.js";
import type { Detector, Predicted } from "../detectors/detector.js";
import { fitAndAsk, isDetector, predictionsAt, withDetector } from "../detectors/detector.js";
import { BASELINE_NAMES, linearDetector } from "../detectors/linear/baselines.js";
import type { RunSource } from "../detectors/saved-predictions.js";
import { predictionsOf, runSources } from "../detectors/saved-predictions.js";
import type { Entrant } from "../judge/judge.js";
import { judge } from "../judge/judge.js";
import { CONSTANT_NAMES } from "../judge/standings.js";
import { whichIsBetter } from "../judge/verdict.js";
import { withExcerpts } from "../judge/wrong-pairs.js";
import { isConstant } from "../metrics/calibration.js";
import { flagsAt } from "../metrics/confusion.js";
import type { MetricName } from "../metrics/metric-names.js";
import { type RowsBehind, rowsBehind } from "../records/judged-rows.js";
import type { Difference, FileJudgement, MeanPairs, Result, RunResult } from "../records/judgement.js";
import { scoredRows } from "../records/scored-rows.js";
import type { PairOutcomes } from "../records/scores.js";
import { InputError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import { publicName } from "../support/paths.js";
import { sentences } from "../support/text.js";
import type { Data, Judging, JudgingOptions, LoadedData } from "./load-data.js";
import { loadData, resolveJudging } from "./load-data.js";
import { type ResultRuns, rowsOfResults } from "./result-files.js";

type RunSources = RunSource | readonly RunSource[];

/** A detector with its runs, one for each seed, and their predictions for `validData` in the same order. */
export interface NamedRuns {
  name: string;
  predictions: RunSources;
  validPredictions?: RunSources;
}

export type EvaluateOptions = JudgingOptions & Omit<NamedRuns, "name">;
export type TableOptions = JudgingOptions & { detectors: readonly (NamedRuns | Detector)[] };

/** A result, with the figures of its run where it has just one. */
type Flat = Omit<Result, "pairs"> & Partial<Omit<RunResult, keyof Result>> & { pairs: PairOutcomes | MeanPairs | null };

/** The judgement of one detector, with its result at the top level. */
export type Evaluation = FileJudgement & Flat;

function flattened(result: Result): Flat {
  return { ...result, ...(result.runs.length === 1 && result.runs[0]) };
}

/** Judges any number of detectors on one labelled set: metrics with intervals, slices, baselines and verdicts. */
export function evaluate(options: EvaluateOptions): Promise<Evaluation>;
export function evaluate(options: TableOptions): Promise<FileJudgement>;
export async function evaluate(options: EvaluateOptions | TableOptions): Promise<FileJudgement> {
  const detectors = "detectors" in options ? options.detectors : [{ ...options, name: nameOf(options.predictions) }];
  const [judgement] = await judgeSets(options, [{ data: options.data, detectors }]);
  return judgement.detectors.length > 1 ? judgement : { ...judgement, ...flattened(judgement.detectors[0]) };
}

/** What a detector that was given no name is called. */
function nameOf(predictions: RunSources): string {
  const [first] = runSources(predictions);
  return typeof first === "string" ? basename(first) : isDetector(first) ? first.name : "these predictions";
}

export type SetsOptions = Omit<JudgingOptions, "data"> & { sets: readonly (TestData & { name: string })[] };

/** Judges detectors on several labelled sets. The baselines, and each detector that is asked, are fitted once for all. */
export async function evaluateSets({
  sets,
  ...options
}: SetsOptions): Promise<{ sets: Record<string, FileJudgement> }> {
  const judgements = await judgeSets(options, sets);
  const names = sets.map(({ name }) => name);
  return { sets: Object.fromEntries(names.map((name, place) => [publicName(name, names), judgements[place]])) };
}

interface Known {
  /** What each live detector has said of all sets. */
  asked: Map<RunSource, Record<string, Predicted>>;
  results: ResultRuns;
}

interface TestData {
  data?: Data;
  detectors: TableOptions["detectors"];
}

/** Fits a detector, if it learns, and asks it about validation and every set. */
function askAboutAll(detector: Detector, { tests, valid, fitOn }: LoadedData) {
  if (detector.fit && !fitOn) throw new InputError(`${detector.name} has to be fitted: add --train-data.`);
  // One that was trained elsewhere may have seen the rows that were set aside from the training file.
  const tuneOn = detector.fit ? fitOn?.valid : valid;
  const sets = { ...(tuneOn && { valid: tuneOn }), ...Object.fromEntries(tests.map(({ file }) => file).entries()) };
  return withDetector(detector, async () => (await fitAndAsk(detector, fitOn?.train, sets)).predictions);
}

const testSourcesOf = (given: NamedRuns | Detector) => (isDetector(given) ? [given] : runSources(given.predictions));
const validSourcesOf = (given: NamedRuns | Detector) =>
  isDetector(given) || !given.validPredictions ? [] : runSources(given.validPredictions);

/** Predictions for a sample may be of the sample, or of the whole file. */
async function askAboutSample(read: (file: DataFile) => Promise<Predicted>, file: DataFile): Promise<Predicted> {
  try {
    return await read(file);
  } catch (error) {
    if (!file.whole || !(error instanceof InputError)) throw error;
    const all = await read(file.whole.file as DataFile).catch(() => {
      throw new InputError(
        `${error.message} Under --sample, predictions must be of the whole file, or of the same --sample and --sample-seed.`,
      );
    });
    return { ...predictionsAt(all, file.whole.positions), origin: all.origin };
  }
}

/** Reads or asks for each run of a detector on one set. */
async function runsOf(given: NamedRuns | Detector, set: number, data: LoadedData, options: Judging, known: Known) {
  const { name } = given;
  const { asked, results } = known;
  const [sources, validSources] = [testSourcesOf(given), validSourcesOf(given)];
  if (validSources.length > 0 && validSources.length !== sources.length) {
    throw new InputError(
      `${name} needs one file of validation predictions for each run: it has ${validSources.length} for ${sources.length}.`,
    );
  }
  if (validSources.length > 0 && !data.valid) {
    throw new InputError("Validation predictions need the rows that they are of: add --valid-data.");
  }
  const read = (source: RunSource, file: DataFile) =>
    results.get(source) ?? askAboutSample((rows) => predictionsOf(name, source, rows, options.format), file);
  const runs = new Map<unknown, Entrant["runs"][number]>();
  for (const [place, source] of sources.entries()) {
    if (isDetector(source) && !asked.has(source)) asked.set(source, await askAboutAll(source, data));
    const test = asked.get(source)?.[set] ?? (await read(source, data.tests[set].file));
    const valid =
      validSources[place] && data.valid ? await read(validSources[place], data.valid) : asked.get(source)?.valid;
    const key = sameRunKey(source, test);
    if (!runs.has(key)) runs.set(key, { test, valid, origin: describedOrigin(name, test, valid, options) });
  }
  const hard = [...runs.values()].filter(({ test }) => test.kind === "hard");
  if (hard.length > 0 && hard.length < runs.size) {
    throw new InputError(
      `${name} mixes scores with the hard labels of ${hard[0].origin?.file ?? "a run"}. Give one form.`,
    );
  }
  return { runs: [...runs.values()], repeats: runs.size < sources.length };
}

/** Equal for a run that is given twice, in float32 too. Flags and constant scores can repeat honestly, so only their path tells. */
function sameRunKey(source: RunSource, { kind, scores, flags }: Predicted): unknown {
  if (kind === "hard" || isConstant(scores)) return typeof source === "string" ? realpathSync(source) : source;
  return hashOf([...scores.map(Math.fround), ...(flags ?? flagsAt(scores, kind === "logit" ? 0 : 0.5))]);
}

function describedOrigin(name: string, { kind, origin }: Predicted, valid: Predicted | undefined, options: Judging) {
  if (valid && valid.kind !== kind) {
    throw new InputError(
      `${valid.origin?.file ?? `The validation run of ${name}`} holds ${KIND_WORDS[valid.kind]}, but the test ` +
        `predictions hold ${KIND_WORDS[kind]}. Give both in one form.`,
    );
  }
  const notes = sentences([
    ...(origin?.notes ?? []),
    ...(valid?.origin?.notes ?? []).map((note) => `Validation: ${note}`),
    kind === "hard"
      ? (valid || options.threshold !== undefined) &&
        "Hard labels have no threshold or calibration to set, so they are scored as they are."
      : !valid && "No calibration or threshold was fitted here: that needs validation predictions.",
  ]);
  return origin && { ...origin, notes };
}

async function judgeSets(given: Omit<JudgingOptions, "data">, sets: readonly TestData[]): Promise<FileJudgement[]> {
  const options = resolveJudging(given);
  for (const { detectors } of sets) checkNames(detectors, options);
  const known: Known = { asked: new Map(), results: new Map() };
  const tests: Data[] = [];
  for (const { data, detectors } of sets) {
    tests.push(data ?? (await rowsOfResults(detectors.flatMap(testSourcesOf), "--data", options, known.results)) ?? []);
  }
  if (known.results.size > 0) {
    const sources = sets.flatMap(({ detectors }) => detectors.flatMap(validSourcesOf));
    options.validData ??= await rowsOfResults(sources, "--valid-data", options, known.results);
  }
  const data = await loadData(tests, options);
  const baselines = data.fitOn ? BASELINE_NAMES.map((name) => linearDetector(name, options.onProgress)) : [];
  const validFile = data.valid ?? data.fitOn?.valid;
  const valid = validFile ? scoredRows(validFile) : null;
  const named = sets.flatMap(({ detectors }) => detectors.flatMap((given) => [given.name, ...testSourcesOf(given)]));
  const paths = [...named.filter((name) => typeof name === "string"), ...data.tests.map(({ file }) => file.path)];
  const judgements: FileJudgement[] = [];
  for (const [set, { file, rows: test, leftOut, without }] of data.tests.entries()) {
    const entrants: (Entrant & { repeats: boolean })[] = [];
    for (const detector of [...sets[set].detectors, ...baselines]) {
      const role = baselines.some((baseline) => baseline === detector) ? "baseline" : "detector";
      const { runs, repeats } = await runsOf(detector, set, data, options, known);
      for (const { origin } of runs) if (origin) origin.file = publicName(origin.file, paths);
      entrants.push({ role, name: publicName(detector.name, paths), runs, repeats });
    }
    if (options.format?.scores === "logit") checkAllLogits(entrants);
    const facts = { file: publicName(file.path, paths), sha256: file.sha256, columns: file.columns };
    const onRows = (rows: RowsBehind) => rowsBehind.set(facts, { ...rows, positions: file.whole?.positions });
    const judged = judge({ test, valid, leftOut, withDifferingPairs: true, onRows }, entrants, {
      ...options,
      invalid: options.format?.invalid,
    });
    const notes = sentences([
      ...judged.notes,
      file.sample &&
        `These are a seeded sample of the ${file.sample.of.toLocaleString("en")} rows of the data, in whole commits or pairs. Row numbers count within it.`,
      ...entrants.map(({ name, repeats }) => repeats && `A run of ${name} was given twice, and counts once.`),
      data.fitOn
        ? !data.valid &&
          "The baselines were tuned on a fifth of the training file, set aside. --valid-data replaces it."
        : "Add --train-data to compare with baselines such as function length, and to check for leaks.",
    ]);
    judgements.push({
      ...withExcerpts(judged, file.rows),
      data: Object.assign(facts, judged.data),
      without,
      ...(data.fitOn && !data.valid && { validationSetAside: true }),
      notes,
    });
  }
  return judgements;
}

function checkNames(detectors: TableOptions["detectors"], { trainData, validData }: Judging): void {
  if (detectors.length === 0) throw new InputError("Give each test set the predictions of at least one detector.");
  const empty = detectors.find((detector) => testSourcesOf(detector).length === 0);
  if (empty) throw new InputError(`${empty.name} has no predictions file.`);
  const names = [...detectors.map(({ name }) => name), ...(trainData ? [...BASELINE_NAMES, ...CONSTANT_NAMES] : [])];
  const repeated = names.find((name, place) => names.indexOf(name) < place);
  if (repeated !== undefined) {
    throw new InputError(`Two rows of the table would be called "${repeated}". Name one otherwise, as NAME=FILE.`);
  }
  const tunes = (detector: NamedRuns | Detector) =>
    validSourcesOf(detector).length > 0 || testSourcesOf(detector).some(isDetector);
  if (validData && !trainData && !detectors.some(tunes)) {
    throw new InputError("--valid-data has nothing to tune: add --valid-predictions, or --train-data for baselines.");
  }
}

/** `--scores` holds for every file, and probabilities that are read as logits flag every row. */
function checkAllLogits(entrants: readonly Entrant[]): void {
  const files = entrants.flatMap(({ runs }) => runs.filter(({ origin }) => origin));
  const within = files.filter(({ test }) => !test.scores.some((score) => score < 0 || score > 1));
  if (within.length === 0 || within.length === files.length) return;
  throw new InputError(
    `--scores logit holds for every file, but ${within[0].origin?.file} lies between 0 and 1, as probabilities do. ` +
      "Leave the flag out, and head each column of logits with the name logit.",
  );
}

export interface CompareOptions extends JudgingOptions {
  /** A run, or one for each seed. */
  a: NamedRuns["predictions"];
  b: NamedRuns["predictions"];
  /** Predictions for `validData`, in the order of `a` and `b`. */
  validA?: NamedRuns["predictions"];
  validB?: NamedRuns["predictions"];
}

export interface Comparison extends Omit<FileJudgement, "detectors" | "differences"> {
  verdict: ReturnType<typeof whichIsBetter>;
  /** A minus B, for each metric with an interval that both have. */
  differences: Partial<Record<MetricName, Pick<Difference, "estimate" | "interval" | "p">>>;
  a: Result;
  b: Result;
  /** The same as `evaluate` gives it. */
  judgement: FileJudgement;
}

/** Is A really better than B? It is `evaluate` of two detectors. */
export async function compare({ a, b, validA, validB, ...options }: CompareOptions): Promise<Comparison> {
  const judgement = await evaluate({
    ...options,
    detectors: [
      { name: "A", predictions: a, validPredictions: validA },
      { name: "B", predictions: b, validPredictions: validB },
    ],
  });
  const { detectors, differences, ...shared } = judgement;
  return {
    verdict: whichIsBetter(judgement),
    differences: Object.fromEntries(
      differences.map(({ metric, estimate, interval, p }) => [metric, { estimate, interval, p }]),
    ),
    a: detectors[0],
    b: detectors[1],
    ...shared,
    judgement,
  };
}
