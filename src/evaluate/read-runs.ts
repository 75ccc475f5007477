import { realpathSync } from "node:fs";
import { KIND_WORDS } from "../data/predictions/options.js";
import { splitSource } from "../data/predictions/sources.js";
import type { DataFile } from "../data/row.js";
import { readSarif } from "../detectors/analysers/sarif.js";
import { rowsWithoutCwe } from "../detectors/analysers/sarif-cwes.js";
import type { Detector, Predicted } from "../detectors/detector.js";
import { fitAndAsk, isDetector, predictionsAt, withDetector } from "../detectors/detector.js";
import type { RunSource } from "../detectors/saved-predictions.js";
import { predictionsOf } from "../detectors/saved-predictions.js";
import type { Entrant } from "../judge/judge.js";
import { answersYesOrNo } from "../judge/yes-no.js";
import { isConstant } from "../metrics/calibration.js";
import { flagsAt } from "../metrics/confusion.js";
import { InputError, MissingFlagsError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import { sentences } from "../support/text.js";
import type { ReadRest } from "./answer-reader.js";
import { type GivenDetector, type GivenRun, joinLogs } from "./given-runs.js";
import type { Judging, LoadedData } from "./load-data.js";
import type { ResultRuns } from "./result-files.js";

export interface Known {
  /** The predictions for all sets of each detector that was asked, and not read from a file. */
  asked: Map<RunSource, Record<string, Predicted>>;
  results: ResultRuns;
  readRest: ReadRest | null;
}

/** A detector's runs on one set, and whether one of them was given twice. */
export type Runs = Pick<Entrant, "runs"> & { repeats: boolean };

/** Fits a detector, if it learns, and asks it about validation and every set. */
async function askAboutAll(detector: Detector, { tests, valid, training }: LoadedData) {
  if (detector.fit && !training) throw new InputError(`${detector.name} has to be fitted: add --train-data.`);
  const fitOn = detector.fit && (await training?.fitOn());
  // A detector that was trained elsewhere is not tuned on rows set aside from training, since it may have seen them.
  const tuneOn = fitOn?.valid ?? valid;
  const sets = { ...(tuneOn && { valid: tuneOn }), ...Object.fromEntries(tests.map(({ file }) => file).entries()) };
  return withDetector(detector, async () => (await fitAndAsk(detector, fitOn?.train, sets)).predictions);
}

/** Reads predictions for a sample or a filtered file. They may cover just those rows, or the whole file. */
async function readForSample(
  read: (file: DataFile) => Promise<Predicted>,
  file: DataFile,
  isTable: boolean,
): Promise<Predicted> {
  try {
    return await read(file);
  } catch (error) {
    if (!file.whole || !(error instanceof InputError)) throw error;
    // `readPredictions` has already tried a table against the whole file.
    const all = isTable ? null : await read(file.whole.file as DataFile).catch(() => null);
    if (!all && (!file.sample || error instanceof MissingFlagsError)) throw error;
    if (!all) {
      throw new InputError(
        `${error.message} Under --sample, predictions must be of the whole file, or of the same --sample and --sample-seed.`,
      );
    }
    return { ...predictionsAt(all, file.whole.positions), origin: all.origin };
  }
}

/** Reads or asks for each run of a detector on one set. */
export async function runsOf(
  given: GivenDetector,
  set: number,
  data: LoadedData,
  options: Judging,
  known: Known,
): Promise<Runs> {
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
    const isTable = typeof run.source === "string" && !run.logs;
    const saved = results.get(run) ?? (await readForSample((rows) => readFor(run, rows), file, isTable));
    return readRest ? readRest(saved) : saved;
  };
  const runs = new Map<unknown, Entrant["runs"][number]>();
  for (const [place, run] of sources.entries()) {
    const { source } = run;
    if (isDetector(source) && !asked.has(source)) asked.set(source, await askAboutAll(source, data));
    const test = asked.get(source)?.[set] ?? (await read(run, data.tests[set].file));
    const valid =
      validSources[place] && data.valid ? await read(validSources[place], data.valid) : asked.get(source)?.valid;
    // No finding can match such a row, so as a miss it would bend the calibration and the threshold.
    if (options.matchCwe && validSources[place]?.logs && valid && data.valid)
      for (const row of rowsWithoutCwe(data.valid)) valid.scores[row] = Number.NaN;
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

/**
 * A key that is equal for a run that is given twice, even once as float32. Two real runs can have the same hard labels
 * or constant scores, so for those only the path and column count.
 */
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
