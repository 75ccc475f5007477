import { realpathSync } from "node:fs";
import { basename } from "node:path";
import { KIND_WORDS } from "../data/predictions/options.js";
import { splitSource } from "../data/predictions/sources.js";
import type { DataFile } from "../data/row.js";
import { readSarif } from "../detectors/analysers/sarif.js";
import { rowsWithoutCwe } from "../detectors/analysers/sarif-cwes.js";
import type { Detector, Predicted } from "../detectors/detector.js";
import { fitAndAsk, isDetector, predictionsAt, withDetector } from "../detectors/detector.js";
import { BASELINE_NAMES } from "../detectors/linear/baselines.js";
import type { RunSource } from "../detectors/saved-predictions.js";
import { predictionsOf, runSources } from "../detectors/saved-predictions.js";
import { CONSTANT_NAMES } from "../judge/comparisons.js";
import type { Entrant } from "../judge/judge.js";
import { judge } from "../judge/judge.js";
import { withExcerpts } from "../judge/wrong-pairs.js";
import { answersYesOrNo } from "../judge/yes-no.js";
import { isConstant } from "../metrics/calibration.js";
import { flagsAt } from "../metrics/confusion.js";
import type { Evaluated } from "../records/judgement.js";
import { notesAt } from "../records/notes.js";
import { scoredRows } from "../records/scored-rows.js";
import type { Comparison, Evaluation, FileJudgementJson } from "../report/json.js";
import { comparisonJson, evaluationJson, setsJson } from "../report/json.js";
import { InputError, MissingFlagsError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import { publicName } from "../support/paths.js";
import { counted, listOf, sentences } from "../support/text.js";
import { answerReaderOf, type ReadRest } from "./answer-reader.js";
import {
  type GivenDetector,
  type GivenRun,
  joinLogs,
  listRuns,
  type NamedRuns,
  type RunSources,
} from "./given-runs.js";
import type { Data, Judging, JudgingOptions, LoadedData } from "./load-data.js";
import { loadData, resolveJudging } from "./load-data.js";
import { type ResultRuns, rowsOfResults } from "./result-files.js";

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
  return typeof first === "string" ? basename(first) : isDetector(first) ? first.name : "these predictions";
}

export type SetsOptions = Omit<JudgingOptions, "data"> & { sets: readonly TestData[] };

/** Judges detectors on several labelled sets. The baselines, and each detector that is asked, are fitted once for all. */
export async function evaluateSets({ sets, ...options }: SetsOptions): Promise<ReturnType<typeof setsJson>> {
  return setsJson(await judgeSets(options, sets));
}

interface Known {
  /** What each live detector has said of all sets. */
  asked: Map<RunSource, Record<string, Predicted>>;
  results: ResultRuns;
  readRest: ReadRest | null;
}

interface TestData {
  name: string;
  data?: Data;
  detectors: TableOptions["detectors"];
}

/** Fits a detector, if it learns, and asks it about validation and every set. */
async function askAboutAll(detector: Detector, { tests, valid, training }: LoadedData) {
  if (detector.fit && !training) throw new InputError(`${detector.name} has to be fitted: add --train-data.`);
  const fitOn = detector.fit && (await training?.fitOn());
  // One that was trained elsewhere may have seen the rows that were set aside from the training file.
  const tuneOn = fitOn?.valid ?? valid;
  const sets = { ...(tuneOn && { valid: tuneOn }), ...Object.fromEntries(tests.map(({ file }) => file).entries()) };
  return withDetector(detector, async () => (await fitAndAsk(detector, fitOn?.train, sets)).predictions);
}

/** Predictions for some of a file's rows may be of those, or of the whole file. */
async function askAboutSample(read: (file: DataFile) => Promise<Predicted>, file: DataFile): Promise<Predicted> {
  try {
    return await read(file);
  } catch (error) {
    if (!file.whole || !(error instanceof InputError)) throw error;
    const all = await read(file.whole.file as DataFile).catch(() => {
      if (!file.sample || error instanceof MissingFlagsError) throw error;
      throw new InputError(
        `${error.message} Under --sample, predictions must be of the whole file, or of the same --sample and --sample-seed.`,
      );
    });
    return { ...predictionsAt(all, file.whole.positions), origin: all.origin };
  }
}

/** Reads or asks for each run of a detector on one set. */
async function runsOf(given: GivenDetector, set: number, data: LoadedData, options: Judging, known: Known) {
  const { name } = given;
  const sources = await joinLogs(given.test, data.tests[set].file);
  const validSources = data.valid ? await joinLogs(given.valid, data.valid) : given.valid;
  const { asked, results, readRest } = known;
  if (validSources.length > 0 && validSources.length !== sources.length) {
    throw new InputError(
      `${name} needs one file of validation predictions for each run: it has ${validSources.length} for ${sources.length}.`,
    );
  }
  if (validSources.length > 0 && !data.valid) {
    throw new InputError("Validation predictions need the rows that they are of: add --valid-data.");
  }
  const readFor = ({ source, format, logs }: GivenRun, rows: DataFile) =>
    logs ? readSarif(logs, rows, { ...format, matchCwe: options.matchCwe }) : predictionsOf(name, source, rows, format);
  const read = async (run: GivenRun, file: DataFile) => {
    const saved = results.get(run) ?? (await askAboutSample((rows) => readFor(run, rows), file));
    return readRest ? readRest(saved) : saved;
  };
  const runs = new Map<unknown, Entrant["runs"][number]>();
  for (const [place, run] of sources.entries()) {
    const { source } = run;
    if (isDetector(source) && !asked.has(source)) asked.set(source, await askAboutAll(source, data));
    const test = asked.get(source)?.[set] ?? (await read(run, data.tests[set].file));
    const valid =
      validSources[place] && data.valid ? await read(validSources[place], data.valid) : asked.get(source)?.valid;
    const key = sameRunKey(source, test);
    if (!runs.has(key)) runs.set(key, { test, valid, origin: describedOrigin(name, test, valid, options) });
  }
  const hard = [...runs.values()].filter(({ test }) => test.kind === "hard");
  if (hard.length > 0 && !answersYesOrNo([...runs.values()])) {
    throw new InputError(
      `${name} mixes scores with the hard labels of ${hard[0].origin?.file ?? "a run"}. Give one form.`,
    );
  }
  return { runs: [...runs.values()], repeats: runs.size < sources.length };
}

/** Equal for a run that is given twice, in float32 too. Flags and constant scores can repeat honestly, so only their path and column tell. */
function sameRunKey(source: RunSource, { kind, scores, flags, origin }: Predicted): unknown {
  if (kind === "hard" || isConstant(scores)) {
    return typeof source === "string"
      ? JSON.stringify([realpathSync(splitSource(source).path), origin?.columns])
      : source;
  }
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
    kind === "hard" &&
      (valid || options.threshold !== undefined) &&
      "Hard labels have no threshold or calibration to set, so they are scored as they are.",
  ]);
  return origin && { ...origin, notes };
}

async function judgeSets(given: Omit<JudgingOptions, "data">, testData: readonly TestData[]): Promise<Evaluated> {
  const options = resolveJudging(given);
  const readRest = await answerReaderOf(given);
  // Rows that the LLM may yet read are no error on reading. The judge refuses any that are left.
  const format = { ...options.format, invalid: options.format?.invalid ?? (readRest ? "omit" : undefined) };
  const sets: (Omit<TestData, "detectors"> & { detectors: GivenDetector[] })[] = [];
  for (const set of testData) {
    sets.push({ ...set, detectors: await Promise.all(set.detectors.map((given) => listRuns(given, format))) });
  }
  for (const { detectors } of sets) checkNames(detectors, options);
  const known: Known = { asked: new Map(), results: new Map(), readRest };
  const tests: Data[] = [];
  for (const { data, detectors } of sets) {
    tests.push(
      data ??
        (await rowsOfResults(
          detectors.flatMap(({ test }) => test),
          "--data",
          options,
          known.results,
        )) ??
        [],
    );
  }
  if (known.results.size > 0) {
    const sources = sets.flatMap(({ detectors }) => detectors.flatMap(({ valid }) => valid));
    options.validData ??= await rowsOfResults(sources, "--valid-data", options, known.results);
  }
  const data = await loadData(tests, options);
  const valid = data.training?.validRows ?? (data.valid && scoredRows(data.valid));
  const named = sets.flatMap(({ detectors }) =>
    detectors.flatMap(({ name, test }) => [name, ...test.map(({ source }) => source)]),
  );
  const paths = [...named.filter((name) => typeof name === "string"), ...data.tests.map(({ file }) => file.path)];
  const evaluated: Evaluated = { command: "evaluate", sets: {}, rows: {} };
  for (const [set, { file, rows: test, leftOut, without }] of data.tests.entries()) {
    const entrants: (Entrant & { repeats: boolean })[] = [];
    for (const detector of sets[set].detectors) {
      const { runs, repeats } = await runsOf(detector, set, data, options, known);
      for (const { origin } of runs) if (origin) origin.file = publicName(origin.file, paths);
      entrants.push({ role: "detector", name: publicName(detector.name, paths), runs, repeats });
    }
    for (const { name, predictions } of data.training?.baselines ?? []) {
      const runs = [{ test: predictions[set], valid: predictions.valid }];
      entrants.push({ role: "baseline", name, runs, repeats: false });
    }
    if (options.format?.scores === "logit")
      checkAllLogits(entrants.filter((_, at) => sets[set].detectors[at]?.test[0].format.scores === "logit"));
    const { judgement, rows } = judge({ test, valid, leftOut }, entrants, {
      ...options,
      invalid: options.format?.invalid,
    });
    const name = publicName(
      sets[set].name,
      sets.map(({ name }) => name),
    );
    evaluated.rows[name] = { ...rows, positions: file.whole?.positions };
    evaluated.sets[name] = {
      ...withExcerpts(judgement, file.rows),
      data: { file: publicName(file.path, paths), sha256: file.sha256, columns: file.columns, ...judgement.data },
      without,
      ...(data.training && !data.valid && { validationSetAside: true }),
      messages: [...judgement.messages, ...notesOnInputs(file, data, entrants, options)],
    };
  }
  return evaluated;
}

function notesOnInputs(
  { sample, leftOut, rows }: DataFile,
  { training, valid }: LoadedData,
  entrants: readonly (Entrant & { repeats: boolean })[],
  { matchCwe }: Judging,
) {
  const withoutCwe = matchCwe ? rowsWithoutCwe(rows).length : 0;
  const repeated = entrants.filter(({ repeats }) => repeats).map(({ name }) => name);
  const untuned = entrants
    .filter(({ runs }) => !answersYesOrNo(runs) && runs.some((run) => !run.valid))
    .map(({ name }) => name);
  return [
    ...notesAt("note", {
      "rows-left-out": leftOut?.join(" "),
      sample:
        sample &&
        `These are a seeded sample of the ${sample.of.toLocaleString("en")} rows of the data, in whole commits or pairs. Row numbers count within it.`,
      "without-cwe": withoutCwe > 0 && `Left out: ${counted(withoutCwe, "row")} with no CWE for --match-cwe to match.`,
      "repeated-run": repeated.length > 0 && `A run of ${listOf(repeated)} was given twice, and counts once.`,
      "no-training-data":
        !training && "Add --train-data to compare with baselines such as function length, and to check for leaks.",
    }),
    ...notesAt("detail", {
      "validation-set-aside":
        training &&
        !valid &&
        "The baselines were tuned on a fifth of the training file, set aside. --valid-data replaces it.",
      untuned:
        untuned.length > 0 &&
        `No calibration or threshold was fitted for ${listOf(untuned, "disjunction")}: that needs validation predictions.`,
    }),
  ];
}

function checkNames(detectors: readonly GivenDetector[], { trainData, validData, matchCwe }: Judging): void {
  if (matchCwe && !detectors.some(({ test }) => test.some(({ logs }) => logs))) {
    throw new InputError("--match-cwe chooses among the findings in SARIF, and no detector has any.");
  }
  if (detectors.length === 0) throw new InputError("Give each test set the predictions of at least one detector.");
  const empty = detectors.find(({ test }) => test.length === 0);
  if (empty) throw new InputError(`${empty.name} has no predictions file.`);
  const names = [...detectors.map(({ name }) => name), ...(trainData ? [...BASELINE_NAMES, ...CONSTANT_NAMES] : [])];
  const repeated = names.find((name, place) => names.indexOf(name) < place);
  if (repeated !== undefined) {
    throw new InputError(`Two rows of the table would be called "${repeated}". Name one otherwise, as NAME=FILE.`);
  }
  const tunes = ({ test, valid }: GivenDetector) => valid.length > 0 || test.some(({ source }) => isDetector(source));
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
      "Leave the flag out, and head each column of logits with the name logit, or give each detector its own format in --config.",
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

/** Is A really better than B? It is `evaluate` of two detectors. */
export async function compare({ a, b, validA, validB, ...options }: CompareOptions): Promise<Comparison> {
  const detectors = [
    { name: "A", predictions: a, validPredictions: validA },
    { name: "B", predictions: b, validPredictions: validB },
  ];
  return comparisonJson(await judgeSets(options, [{ name: "test", data: options.data, detectors }]));
}
