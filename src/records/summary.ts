import { z } from "zod";
import { beyondLengthSchema, LEAD_KINDS, pairLeadsSchema } from "./beyond-length.js";
import { curvesSchema } from "./curves.js";
import { estimateSchema, testSchema } from "./estimates.js";
import { basisSchema, judgementSchema } from "./judgement.js";
import { encoderSettingsSchema, REMEDY_NAMES, runSettingsSchema, STRATEGY_NAMES } from "./run-settings.js";
import { metricNameSchema, scoringOptionsSchema } from "./scores.js";
import { formatVersion } from "./stored-json.js";
import { studyRecordSchema } from "./study-record.js";

/** Over seeds. The mean is null when the value is undefined for any of them, and `sd` also for a single one. */
const spreadSchema = z.object({ mean: z.number().nullable(), sd: z.number().nullable() });
export type Spread = z.infer<typeof spreadSchema>;

const metricSpreadsSchema = z.record(metricNameSchema, spreadSchema);

/** Counts of pairs, as means over seeds, and each seed's sign test. */
const meanPairsSchema = z.object({
  count: z.int(),
  correct: z.number(),
  bothVulnerable: z.number(),
  bothBenign: z.number(),
  reversed: z.number(),
  correctMinusReversed: z.number(),
  signTestP: z.array(z.number()),
});
export type MeanPairs = z.infer<typeof meanPairsSchema>;

/** One table row on one set, calibrated and at τ*. */
const setResultSchema = judgementSchema.extend({
  metrics: metricSpreadsSchema,
  undefinedMetrics: z.partialRecord(metricNameSchema, z.string()),
  threshold: spreadSchema,
  temperature: spreadSchema,
  atValidationBudget: z.object({ missRate: spreadSchema, falsePositiveRate: spreadSchema }),
  pairs: meanPairsSchema.nullable(),
  pairsAtFullThreshold: meanPairsSchema.nullable(),
  /** Null without pairs. */
  beyondLength: beyondLengthSchema.nullable().default(null),
  /** A fine-tuned row's ROC-AUC minus that of each fitted baseline, by its name. */
  overBaselines: z.record(z.string(), estimateSchema).default({}),
});
export type SetResult = z.infer<typeof setResultSchema>;

const tableRowSchema = z.object({
  /** Unique in the summary, such as `codebert focal`, `codebert focal +windows` or `length`. */
  name: z.string(),
  model: z.string(),
  /** The folders under `runs/` that it is the mean of. None for a constant answer. */
  runs: z.array(z.string()),
  /** The metrics and verdict of `sets.test`. */
  test: metricSpreadsSchema,
  verdict: judgementSchema.shape.verdict,
  /** Each of the summary's `sets`. */
  sets: z.record(z.string(), setResultSchema),
});
export type TableRow = z.infer<typeof tableRowSchema>;

const bestRowSchema = tableRowSchema.extend({
  strategy: z.enum(STRATEGY_NAMES),
  settings: encoderSettingsSchema.omit({ seed: true }),
  /** The finished seeds, in the order of `runs`, and the planned ones that are not. */
  seeds: z.array(z.int()),
  missingSeeds: z.array(z.int()),
  /** Of this row: all, and those whose every seed has finished. */
  configurations: z.object({ planned: z.int(), finished: z.int() }),
  /** The name of an earlier row that is the very same runs. */
  sameAs: z.string().nullable(),
  valid: metricSpreadsSchema,
});
export type BestRow = z.infer<typeof bestRowSchema>;

const mainMetricsSchema = z.record(metricNameSchema.extract(["f1", "mcc", "rocAuc", "vdScore"]), z.number().nullable());

const runRowSchema = z.object({
  run: z.string(),
  settings: runSettingsSchema,
  state: z.enum(["done", "failed", "pending"]),
  cause: z.string().nullable(),
  /** An earlier row names the same run. */
  repeat: z.boolean(),
  /** It is behind a row of `best`. */
  chosen: z.boolean(),
  seconds: z.number().nullable(),
  valid: mainMetricsSchema.nullable(),
  test: mainMetricsSchema.nullable(),
});
export type RunRow = z.infer<typeof runRowSchema>;

/** A model's distinct finished runs with one value of a setting that the grid varies, all else being equal. */
const effectSchema = z.object({
  model: z.string(),
  setting: z.string(),
  value: z.union([z.string(), z.number(), z.boolean()]),
  runs: z.int(),
  validMcc: spreadSchema,
  testMcc: spreadSchema,
  testRocAuc: spreadSchema,
});
export type Effect = z.infer<typeof effectSchema>;

/** What a remedy is tested on: ROC-AUC, and on pairs the two balanced leads. */
export const REMEDY_FIGURES = ["rocAuc", ...LEAD_KINDS] as const;

/** On one set, a row with a remedy minus the row without it. */
const remedyChangeSchema = z.object({
  /** Null on a set with one class. */
  rocAuc: testSchema.nullable(),
  pairs: pairLeadsSchema.nullable(),
  /** The figures that clearly changed, after Holm's correction. */
  raised: z.array(z.enum(REMEDY_FIGURES)),
  lowered: z.array(z.enum(REMEDY_FIGURES)),
});
export type RemedyChange = z.infer<typeof remedyChangeSchema>;

const remedyEffectSchema = z.object({
  /** Such as `reading` and `windows`. */
  remedy: z.enum([...REMEDY_NAMES, "strategy"]),
  value: z.string(),
  /** The names of the rows of `best` with it and without it. */
  row: z.string(),
  against: z.string(),
  sets: z.record(z.string(), remedyChangeSchema),
});
export type RemedyEffect = z.infer<typeof remedyEffectSchema>;

/** Of a table row's run with the median validation MCC. */
const rowCurvesSchema = z.object({
  name: z.string(),
  run: z.string(),
  /** The mean training loss of the steps up to each `step`. Null for a baseline. */
  loss: z.object({ step: z.array(z.int()), loss: z.array(z.number()) }).nullable(),
  /** With this run's own ROC-AUC and τ*. A set with one class has none. */
  sets: z.record(z.string(), curvesSchema.extend({ rocAuc: z.number().nullable(), threshold: z.number() })),
});
export type RowCurves = z.infer<typeof rowCurvesSchema>;

export const summarySchema = z.object({
  formatVersion,
  preset: z.string().nullable(),
  data: studyRecordSchema.shape.data,
  scoring: scoringOptionsSchema,
  /** The encoders' grid alone. `done`, `failed` and `pending` count its distinct runs. */
  plan: z.object({ runs: z.int(), distinct: z.int(), done: z.int(), failed: z.int(), pending: z.int() }),
  /** What a reader must know: the study's notes, what marks the results, and what is missing. */
  notes: z.array(z.string()),
  /** `test`, then `test-paired` and each `extra-<name>`, with the validation set that calibrates each.
   * An extra set with copies of rows that the study learnt from is followed by `extra-<name>.unseen`, the rest of it. */
  sets: z.record(z.string(), basisSchema.extend({ fittedOn: z.string(), partOf: z.string().optional() })),
  /** Table 1: the best configuration of each model, strategy and choice of remedies that has a finished run. */
  best: z.array(bestRowSchema),
  /** The fitted baselines, then `flag-everything` and `prevalence`. */
  baselines: z.array(tableRowSchema),
  effects: z.array(effectSchema),
  /** For each two rows that differ in one remedy alone. */
  remedies: z.array(remedyEffectSchema).default([]),
  /** Every planned run, baselines included. */
  runs: z.array(runRowSchema),
  /** For figures. A row with `sameAs` has those of the row it names. */
  curves: z.array(rowCurvesSchema),
});
export type Summary = z.infer<typeof summarySchema>;
