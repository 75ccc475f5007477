import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Input, InputRows } from "../../data/input.js";
import type { LabelledRow } from "../../data/row.js";
import { c as cLanguage } from "../../languages/c/c.js";
import { languageOf } from "../../languages/languages.js";
import { isConstant } from "../../metrics/calibration.js";
import { rocAuc } from "../../metrics/ranking.js";
import type { Logits } from "../../records/logits.js";
import { logitsOf } from "../../records/logits.js";
import { migratedBaseline } from "../../records/migrate.js";
import { readModelRecord, verifiedModelRecord } from "../../records/model-record.js";
import { FORMAT_VERSION, formatVersion, readStored } from "../../records/stored-json.js";
import { InputError } from "../../support/errors.js";
import { atomicWriteJson } from "../../support/files.js";
import type { OnProgress } from "../../support/progress.js";
import type { Detector } from "../detector.js";
import { fromLogits } from "../detector.js";
import type { Kind } from "../kind.js";
import { CODE_COUNT_NAMES, codeCounts } from "./code-counts.js";
import { type FeatureSet, featuresOf, fitFeatures } from "./features.js";
import { decisionFunction, fitLogisticRegression, type Weights } from "./logistic-regression.js";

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

/** C, the inverse strength of the penalty, where validation has nothing to choose by. */
const DEFAULT_C = 1;
const C_GRID = [0.1, 0.3, 1, 3, 10, 30, 100];
/** A validation ROC-AUC this far below the best ends the search: larger values overfit more, and fit slowly. */
const OVERFIT_DROP = 0.005;

const LENGTH: FeatureSet = { countNames: ["characters"], counts: (func) => [func.length], tokens: false };

/** Each is a logistic regression. With one feature, C cannot change the ranking. */
const BASELINES: Readonly<Record<BaselineName, FeatureSet & { grid: readonly number[] }>> = {
  length: { ...LENGTH, grid: [DEFAULT_C] },
  metrics: {
    countNames: [...LENGTH.countNames, ...CODE_COUNT_NAMES],
    counts: (func, language) => [...LENGTH.counts(func, language), ...codeCounts(func, language)],
    tokens: false,
    grid: C_GRID,
  },
  tokens: { ...LENGTH, tokens: true, grid: C_GRID },
};

const savedSchema = z
  .object({
    formatVersion,
    name: z.enum(BASELINE_NAMES),
    c: z.number().positive(),
    counts: z.array(z.object({ name: z.string(), mean: z.number(), scale: z.number().positive() })),
    vocabulary: z.object({ tokens: z.array(z.string()), idf: z.array(z.number().positive()) }).nullable(),
    /** The language that it reads every row as, if it does not go by each row's own. */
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

/** C's lexer also serves for an unknown language. */
const funcsOf = (rows: readonly Input[], language?: string) =>
  rows.map((row) => ({ func: row.func, language: languageOf(language ? { language } : row) ?? cLanguage }));
const labelsOf = (rows: readonly LabelledRow[]) => Uint8Array.from(rows, (row) => row.label);

function baselineFrom(saved: z.output<typeof savedSchema>): Baseline {
  const matrixOf = featuresOf(BASELINES[saved.name], saved);
  const weights = Float64Array.from(saved.weights);
  return {
    name: saved.name,
    score: (rows) => logitsOf(decisionFunction(matrixOf(funcsOf(rows, saved.language)), weights)),
    save: (folder) => atomicWriteJson(join(folder, FILE_NAME), saved),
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
  { onProgress }: { onProgress?: OnProgress } = {},
): Promise<Baseline> {
  const [labels, validLabels] = [labelsOf(train), labelsOf(valid)];
  if (isConstant(labels)) {
    throw new InputError(
      `Cannot fit the ${name} baseline: give it training rows of both labels, vulnerable and benign.`,
    );
  }
  const grid = isConstant(validLabels) ? [DEFAULT_C] : BASELINES[name].grid;
  const report = (done: number) =>
    onProgress?.({ type: "progress", task: `Fitting the ${name} baseline`, done, total: grid.length, unit: "fits" });

  report(0);
  const { features, x } = fitFeatures(BASELINES[name], funcsOf(train));
  const validX = featuresOf(BASELINES[name], features)(funcsOf(valid));
  let best = { c: DEFAULT_C, weights: new Float64Array(x.width + 1) as Weights, auc: -Infinity };
  let weights = best.weights;
  for (const [done, c] of grid.entries()) {
    if (done > 0) report(done);
    weights = fitLogisticRegression(x, labels, c, weights);
    const auc = rocAuc(validLabels, decisionFunction(validX, weights)) ?? 0;
    if (auc >= best.auc) best = { c, weights, auc };
    else if (auc < best.auc - OVERFIT_DROP) break;
  }
  report(grid.length);
  return baselineFrom({
    formatVersion: FORMAT_VERSION,
    name,
    c: best.c,
    ...features,
    weights: [...best.weights],
  });
}

/** The baseline saved in a folder, or null when the folder holds none. */
export async function loadBaseline(folder: string): Promise<Baseline | null> {
  const path = join(folder, FILE_NAME);
  if (!existsSync(path)) return null;
  await verifiedModelRecord(folder);
  return baselineFrom(await readStored(path, migratedBaseline(savedSchema)));
}

/** One of the logistic regressions. It must be fitted before it is asked. */
export function linearDetector(name: BaselineName, onProgress?: OnProgress): Detector {
  let model: Baseline | undefined;
  const fitted = () => {
    if (!model) throw new Error(`linearDetector: ${name} has not been fitted`);
    return model;
  };
  return {
    name,
    async fit(train, valid) {
      model = await fitBaseline(name, train.rows, valid.rows, { onProgress });
    },
    predict: ({ rows }) => fromLogits(fitted().score(rows)),
    save: (folder) => fitted().save(folder),
  };
}

/** It has nothing to set: it is deterministic, and tunes itself on validation. */
export const linear: Kind = {
  role: "baseline",
  version: 1,
  takes: isBaseline,
  plan: (model) => [{ kind: "baseline", model }],
  prepare: async ([{ model }]) => ({
    revision: null,
    detectorOf: (_, { onProgress }) => linearDetector(model as BaselineName, onProgress),
  }),
  async load(source) {
    const baseline = await loadBaseline(source);
    if (!baseline) return null;
    const predict = ({ rows }: InputRows) => fromLogits(baseline.score(rows));
    return { name: baseline.name, predict, record: await readModelRecord(source), input: null, asTrained: true };
  },
};
