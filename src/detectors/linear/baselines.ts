import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { charactersIn, hashOfRows } from "../../data/hash-rows.js";
import type { Input, InputRows } from "../../data/input.js";
import type { LabelledRow } from "../../data/row.js";
import { isConstant } from "../../metrics/calibration.js";
import { rocAuc } from "../../metrics/ranking.js";
import { type Logits, logitsOf } from "../../records/logits.js";
import { migratedBaseline } from "../../records/migrate.js";
import { readModelRecord, verifiedModelRecord } from "../../records/model-record.js";
import { FORMAT_VERSION, formatVersion, readStored } from "../../records/stored-json.js";
import { cached } from "../../support/cache.js";
import { InputError } from "../../support/errors.js";
import { atomicWriteJson } from "../../support/files.js";
import { remembered } from "../../support/group-by.js";
import { runTask, type ThreadOptions } from "../../support/pool.js";
import type { OnProgress } from "../../support/progress.js";
import { type Detector, fromLogits } from "../detector.js";
import type { Kind } from "../kind.js";
import { CODE_COUNT_NAMES } from "./code-counts.js";
import { CodeTable, lexBatch } from "./code-table.js";
import { type Code, type FeatureSet, fitFeatures, matrixOf } from "./features.js";
import { decisionFunction, FIT, type Weights } from "./logistic-regression.js";

export const BASELINE_NAMES = ["length", "metrics", "tokens"] as const;
export type BaselineName = (typeof BASELINE_NAMES)[number];

export interface Baseline {
  name: BaselineName;
  /** The benign logit is 0, so the vulnerable one is the log-odds. */
  score(rows: readonly Input[]): Logits;
  /** Writes `baseline.json` in the folder. */
  save(folder: string): Promise<void>;
}

const FILE_NAME = "baseline.json";

/** C, the inverse strength of the penalty, for when validation cannot choose one. */
const DEFAULT_C = 1;
const C_GRID = [0.1, 0.3, 1, 3, 10, 30, 100];
/** A validation ROC-AUC this far below the best ends the search: larger values overfit more, and fit slowly. */
const OVERFIT_DROP = 0.005;

/** Each is a logistic regression. With one feature, C cannot change the ranking. */
const BASELINES: Readonly<Record<BaselineName, FeatureSet & { grid: readonly number[] }>> = {
  length: { countNames: ["characters"], tokens: false, grid: [DEFAULT_C] },
  metrics: { countNames: ["characters", ...CODE_COUNT_NAMES], tokens: false, grid: C_GRID },
  tokens: { countNames: ["characters"], tokens: true, grid: C_GRID },
};

const savedSchema = z
  .object({
    formatVersion,
    name: z.enum(BASELINE_NAMES),
    c: z.number().positive(),
    counts: z.array(z.object({ name: z.string(), mean: z.number(), scale: z.number().positive() })),
    vocabulary: z.object({ tokens: z.array(z.string()), idf: z.array(z.number().positive()) }).nullable(),
    /** Set in older models, which read every row as this language. */
    language: z.string().optional(),
    /** Of the counts, then of the tokens, then the intercept. */
    weights: z.array(z.number()),
  })
  .refine(
    ({ name, counts, vocabulary, weights }) =>
      counts.map((count) => count.name).join() === BASELINES[name].countNames.join() &&
      (vocabulary !== null) === BASELINES[name].tokens &&
      vocabulary?.idf.length === vocabulary?.tokens.length &&
      weights.length === counts.length + (vocabulary?.tokens.length ?? 0) + 1,
    "its features and weights do not fit this baseline. Train it again.",
  );

export function isBaseline(name: string): name is BaselineName {
  return Object.hasOwn(BASELINES, name);
}

type Saved = z.output<typeof savedSchema>;

export interface BaselineOptions extends ThreadOptions {
  onProgress?: OnProgress;
}

const labelsOf = (rows: readonly LabelledRow[]) => Uint8Array.from(rows, (row) => row.label);
const readsTokens = (name: BaselineName) => name !== "length";

const asRead = ({ language }: Saved, rows: readonly Input[]) =>
  language ? rows.map(({ func }) => ({ func, language })) : rows;

function logitsFrom(saved: Saved, code: Code): Logits {
  return logitsOf(decisionFunction(matrixOf(saved, code), Float64Array.from(saved.weights)));
}

function baselineFrom(saved: Saved): Baseline {
  return {
    name: saved.name,
    score(rows) {
      const table = new CodeTable().add(lexBatch(readsTokens(saved.name) ? asRead(saved, rows) : []));
      return logitsFrom(saved, { rows, table });
    },
    save: (folder) => atomicWriteJson(join(folder, FILE_NAME), saved),
  };
}

/** Some functions, which are lexed once, when the first baseline needs that. */
function lexedOnce(rows: readonly Input[], options: ThreadOptions): (name: BaselineName) => Promise<Code> {
  let table: Promise<CodeTable> | undefined;
  return async (name) => {
    if (readsTokens(name)) table ??= CodeTable.of(rows, options);
    return { rows, table: (await table) ?? new CodeTable() };
  };
}

/** Gives the function that fits any baseline on these rows. */
function fitterOn(train: readonly LabelledRow[], valid: readonly LabelledRow[], options: BaselineOptions) {
  const [labels, validLabels] = [labelsOf(train), labelsOf(valid)];
  const lexed = [train, valid].map((rows) => lexedOnce(rows, options));
  return async (name: BaselineName): Promise<Saved> => {
    if (isConstant(labels)) {
      throw new InputError(
        `Cannot fit the ${name} baseline: give it training rows of both labels, vulnerable and benign.`,
      );
    }
    const grid = isConstant(validLabels) ? [DEFAULT_C] : BASELINES[name].grid;
    const task = `Fitting the ${name} baseline`;
    const report = (done: number) =>
      options.onProgress?.({ type: "progress", task, done, total: grid.length, unit: "fits" });

    report(0);
    const [code, validCode] = await Promise.all(lexed.map((codeFor) => codeFor(name)));
    const features = fitFeatures(BASELINES[name], code);
    const [x, validX] = [matrixOf(features, code), matrixOf(features, validCode)];
    let best = { c: DEFAULT_C, weights: new Float64Array(x.width + 1) as Weights, auc: -Infinity };
    let weights = best.weights;
    for (const [done, c] of grid.entries()) {
      if (done > 0) report(done);
      weights = await runTask(FIT, { x, labels, c, start: weights }, { ...options, size: 20 * x.values.length });
      const auc = rocAuc(validLabels, decisionFunction(validX, weights)) ?? 0;
      if (auc >= best.auc) best = { c, weights, auc };
      else if (auc < best.auc - OVERFIT_DROP) break;
    }
    report(grid.length);
    return { formatVersion: FORMAT_VERSION, name, c: best.c, ...features, weights: [...best.weights] };
  };
}

/**
 * Fits a baseline on `train`, with the C that has the best ROC-AUC on `valid`; the larger C wins a tie.
 * Unless `valid` has both labels, C is 1.
 */
export async function fitBaseline(
  name: BaselineName,
  train: readonly LabelledRow[],
  valid: readonly LabelledRow[],
  options: BaselineOptions = {},
): Promise<Baseline> {
  return baselineFrom(await fitterOn(train, valid, options)(name));
}

/** The baseline saved in a folder, or null when the folder holds none. */
export async function loadBaseline(folder: string): Promise<Baseline | null> {
  const saved = await readSaved(folder);
  return saved && baselineFrom(saved);
}

async function readSaved(folder: string): Promise<Saved | null> {
  const path = join(folder, FILE_NAME);
  if (!existsSync(path)) return null;
  await verifiedModelRecord(folder);
  return readStored(path, migratedBaseline(savedSchema));
}

/**
 * Baselines as detectors. They must all be fitted on the same rows: the first call of `fit` fits all of them in
 * parallel, or finds them in the cache. Each set is lexed once for all of them.
 */
export function linearDetectors(names: readonly BaselineName[], options: BaselineOptions): Detector[] {
  let models: Saved[] | undefined;
  const lexed = new Map<string, ReturnType<typeof lexedOnce>>();
  return names.map((name, place) => {
    const fitted = () => {
      if (!models) throw new Error(`linearDetectors: ${name} has not been fitted`);
      return models[place];
    };
    return {
      name,
      async fit(train, valid) {
        if (models) return;
        const fit = fitterOn(train.rows, valid.rows, options);
        const [rows, size] = [[train.rows, valid.rows].map(hashOfRows), charactersIn(train.rows)];
        models = await Promise.all(names.map((name) => cached(["baseline", name, rows], size, () => fit(name))));
      },
      async predict({ rows }) {
        const codeFor = remembered(lexed, hashOfRows(rows), () => lexedOnce(rows, options));
        return fromLogits(logitsFrom(fitted(), await codeFor(name)));
      },
      save: (folder) => baselineFrom(fitted()).save(folder),
    };
  });
}

/** It has nothing to set: it is deterministic, and tunes itself on validation. */
export const linear: Kind = {
  role: "baseline",
  version: 1,
  takes: isBaseline,
  plan: (model) => [{ kind: "baseline", model }],
  prepare: async ([{ model }], { settings: { threads } }) => ({
    revision: null,
    detectorOf: (_, { onProgress }) => linearDetectors([model as BaselineName], { threads, onProgress })[0],
  }),
  async load(source, { threads }) {
    const saved = await readSaved(source);
    if (!saved) return null;
    const predict = async ({ rows }: InputRows) =>
      fromLogits(logitsFrom(saved, await lexedOnce(asRead(saved, rows), { threads })(saved.name)));
    return { name: saved.name, predict, record: await readModelRecord(source), input: null, asTrained: true };
  },
};
