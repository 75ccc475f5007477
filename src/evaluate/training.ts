import { stat } from "node:fs/promises";
import { findCopies } from "../audit/copies.js";
import { hashOfRows } from "../data/hash-rows.js";
import { withColumns } from "../data/named-columns.js";
import { readLabels } from "../data/read-file.js";
import type { ReadOptions } from "../data/read-options.js";
import { type DataFile, hasCode } from "../data/row.js";
import { fitAndAsk, type Predicted } from "../detectors/detector.js";
import { BASELINE_NAMES, type BaselineOptions, linearDetectors } from "../detectors/linear/baselines.js";
import { isConstant } from "../metrics/calibration.js";
import { resamplingUnits } from "../metrics/units.js";
import { type ScoredRows, scoredRows, trainingFacts } from "../records/scored-rows.js";
import type { NamedColumns } from "../records/scores.js";
import { cached } from "../support/cache.js";
import { InputError } from "../support/errors.js";
import { hashFile } from "../support/hash.js";
import type { OnProgress, ProgressEvent } from "../support/progress.js";
import { Random } from "../support/random.js";

/** A file's path, and all the options that read it. */
export interface FileToRead {
  path: string;
  read: ReadOptions;
}

export interface Training {
  /** For each test set, its rows with a copy or near-copy in the training data. */
  copies: number[][];
  facts: ScoredRows["training"];
  /** The validation rows, or else the training rows that were set aside in their place. */
  validRows: ScoredRows;
  /** Each baseline's predictions for `valid`, and for each test set by its number. */
  baselines: { name: string; predictions: Record<string, Predicted> }[];
  /** What detectors are fitted on. The file is read only if one asks. */
  fitOn(): Promise<{ train: DataFile; valid: DataFile }>;
}

/** Works out all that a judgement needs of the training data. If the result is cached, the file is only hashed. */
export async function learnFrom(
  source: FileToRead | DataFile,
  tests: readonly DataFile[],
  valid: DataFile | null,
  { seed, threads, onProgress, groupBy = [] }: BaselineOptions & NamedColumns & { seed: number },
): Promise<Training> {
  let whole = "rows" in source ? source : undefined;
  const { path, read = {} }: { path: string; read?: ReadOptions } = source;
  const load = async (onProgress?: OnProgress) => (whole ??= await readLabels(path, { ...read, onProgress }));
  const fitOn = async () => (valid ? { train: await load(), valid } : holdOut(await load(), seed));
  const learn = async () => {
    const events: ProgressEvent[] = [];
    const train = await load((event) => {
      if (event.type !== "progress") events.push(event);
      read.onProgress?.(event);
    });
    if (![train, ...tests, valid ?? train].every(hasCode)) {
      throw new InputError("--train-data needs the code of the test and validation rows too.");
    }
    const copies = await findCopies(train.rows, tests, { threads });
    if (tests.some(({ rows }, set) => copies[set].length === rows.length)) {
      throw new InputError(
        "--train-data is the test data, or holds a copy of every row of it. Give the training split.",
      );
    }
    const parts = await fitOn();
    const baselines: Training["baselines"] = [];
    for (const baseline of linearDetectors(BASELINE_NAMES, { threads, onProgress })) {
      const sets = { valid: parts.valid, ...Object.fromEntries(tests.entries()) };
      baselines.push({ name: baseline.name, ...(await fitAndAsk(baseline, parts.train, sets)) });
    }
    const setAside = valid ? null : scoredRows(withColumns(parts.valid, groupBy));
    return { events, copies, facts: trainingFacts(train.rows), baselines, setAside };
  };
  const sets = [valid ? hashOfRows(valid.rows) : [seed, groupBy], ...tests.map(({ rows }) => hashOfRows(rows))];
  const { events, setAside, ...learnt } = await (whole ? learn() : cachedFor({ path, read }, sets, learn));
  if (!whole) for (const event of events) read.onProgress?.(event);
  return { ...learnt, validRows: setAside ?? scoredRows(valid as DataFile), fitOn };
}

/** The path is part of the key, since a file's name may give its labels or pairs. */
async function cachedFor<Value>(file: FileToRead, sets: unknown, make: () => Promise<Value>): Promise<Value> {
  const status = await stat(file.path).catch(() => null);
  // A pipe can be read only once. Where a file cannot be read, it is the reader that explains why.
  const hash = status?.isFile() && (await hashFile(file.path).catch(() => null));
  if (!status || !hash) return make();
  return cached(["training", file, hash, sets], status.size, async () => {
    const value = await make();
    if ((await hashFile(file.path)) === hash) return value;
    throw new InputError(`${file.path} changed while it was read. Run the command again.`);
  });
}

/** Sets a fifth of the commits, pairs or rows aside as validation. */
function holdOut(file: DataFile, seed: number): { train: DataFile; valid: DataFile } {
  const units = resamplingUnits(scoredRows(file));
  const order = new Random("hold-out", seed).shuffle(Int32Array.from({ length: units.count }, (_, unit) => unit));
  const [train, valid] = [false, true].map((held) => ({
    ...file,
    rows: file.rows.filter((_, row) => (order[units.ofRow[row]] % 5 === 0) === held),
  }));
  if (isConstant(valid.rows.map((row) => row.label))) {
    throw new InputError(`${file.path} has too few rows of a class to set some aside for tuning. Add --valid-data.`);
  }
  return { train, valid };
}
