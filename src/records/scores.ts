import { z } from "zod";
import { METRIC_NAMES } from "../metrics/metric-names.js";
import { beyondLengthSchema } from "./estimates.js";
import { fittedTuningSchema } from "./tuning.js";

export const scoringOptionsSchema = z.object({
  thresholdRule: z.enum(["mcc", "f1"]).default("mcc").describe("what the threshold maximises on validation"),
  thresholds: z
    .enum(["scores", "grid"])
    .default("scores")
    .describe("where the threshold is sought: among the validation scores, or on the grid 0.01 … 0.99"),
  calibration: z.enum(["platt", "temperature"]).default("platt").describe("how probabilities are calibrated"),
  fprBudget: z.number().min(0).max(1).default(0.005).describe("the false-positive rate that VD-S allows"),
});
export type ScoringOptions = z.infer<typeof scoringOptionsSchema>;

/** A record that does not say where its thresholds were sought used the grid. */
export const storedScoringSchema = scoringOptionsSchema.extend({
  thresholds: scoringOptionsSchema.shape.thresholds.unwrap().default("grid"),
});

export const metricNameSchema = z.enum(METRIC_NAMES);

/** Null where a metric is undefined. The pair metrics are shares of the pairs. */
const metricsSchema = z.record(metricNameSchema, z.number().nullable());
export type Metrics = z.infer<typeof metricsSchema>;

const pairOutcomesSchema = z.object({
  count: z.int(),
  correct: z.int(),
  bothVulnerable: z.int(),
  bothBenign: z.int(),
  reversed: z.int(),
  correctMinusReversed: z.int(),
  /** Exact and two-sided, of correct against reversed. */
  signTestP: z.number(),
});
export type PairOutcomes = z.infer<typeof pairOutcomesSchema>;

const measurementSchema = z.object({
  metrics: metricsSchema,
  /** Why each null metric is undefined. */
  undefinedMetrics: z.partialRecord(metricNameSchema, z.string()),
  confusion: z.object({ tp: z.int(), fp: z.int(), fn: z.int(), tn: z.int() }),
  pairs: pairOutcomesSchema.nullable(),
});
export type Measurement = z.infer<typeof measurementSchema>;

const viewSchema = measurementSchema.extend({ threshold: z.number() });

/** The rates at the threshold that meets the false-positive budget on validation. */
const operatingPointSchema = z.object({
  missRate: z.number().nullable(),
  falsePositiveRate: z.number().nullable(),
});
export type OperatingPoint = z.infer<typeof operatingPointSchema>;

const setScoresSchema = fittedTuningSchema.extend({
  /** The validation set that gave the calibration and the thresholds. */
  fittedOn: z.string(),
  /** {raw, calibrated} × {0.5, τ*}. Tables and selection use `calibratedTuned`. */
  views: z.object({ raw: viewSchema, rawTuned: viewSchema, calibrated: viewSchema, calibratedTuned: viewSchema }),
  atValidationBudget: operatingPointSchema,
  /** With the full validation set's calibration and τ*, where the set's own come from paired validation. */
  pairsAtFullThreshold: pairOutcomesSchema.nullable(),
  /** Of a paired test set, calibrated and at τ*. */
  beyondLength: beyondLengthSchema.optional(),
});
export type SetScores = z.infer<typeof setScoresSchema>;

export const runScoresSchema = z.object({
  options: storedScoringSchema,
  sets: z.record(z.string(), setScoresSchema),
});
export type RunScores = z.infer<typeof runScoresSchema>;
