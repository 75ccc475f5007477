import { z } from "zod";
import { METRIC_NAMES } from "../metrics/metric-names.js";
import { fittedTuningSchema } from "./tuning.js";

/** 95%, as [low, high]. */
export const intervalSchema = z.tuple([z.number(), z.number()]);
export type Interval = z.infer<typeof intervalSchema>;

/** `p` is two-sided, and `adjustedP` is after Holm's correction. */
export const testSchema = z.object({
  estimate: z.number(),
  interval: intervalSchema,
  p: z.number(),
  adjustedP: z.number(),
});
export type Test = z.infer<typeof testSchema>;
export type Estimate = Omit<Test, "adjustedP">;

/** The figures of a set's pairs: over all, over those whose fix is shorter, and balanced between the two kinds. */
export const PAIR_GROUPS = ["all", "fixShorter", "balanced"] as const;
export type PairGroup = (typeof PAIR_GROUPS)[number];

/** A lead is the share of pairs that are correct minus the share reversed: by their flags, or by their scores. */
export const LEAD_KINDS = ["atThreshold", "byScore"] as const;
export type LeadKind = (typeof LEAD_KINDS)[number];

/** Only the balanced leads are tested, so only they have an `adjustedP`. */
const leadSchema = testSchema.partial({ adjustedP: true }).nullable();

const leadsSchema = z.object({
  pairs: z.int(),
  atThreshold: leadSchema,
  byScore: leadSchema,
  /** Why a lead is null. */
  reason: z.string().nullable(),
});

/** The leads of a detector, or the differences between those of two. */
export type PairLeads = Record<PairGroup, z.infer<typeof leadsSchema>>;

const beyondLengthSchema = z.object({
  all: leadsSchema,
  fixShorter: leadsSchema,
  balanced: leadsSchema,
  /** The lead of the rule "the shorter one is vulnerable" on each group. */
  lengthRule: z.record(z.enum(PAIR_GROUPS), z.number()),
  /** The balanced leads that are above zero, after Holm's correction. */
  aboveZero: z.array(z.enum(LEAD_KINDS)),
});
export type BeyondLength = z.infer<typeof beyondLengthSchema>;

export const scoringOptionsSchema = z.object({
  thresholdRule: z.enum(["mcc", "f1"]).default("mcc").describe("what the threshold maximises on validation"),
  thresholds: z
    .enum(["scores", "grid"])
    .default("scores")
    .describe("where the threshold is sought: among the validation scores, or on the grid 0.01 … 0.99"),
  calibration: z.enum(["platt", "temperature"]).default("platt").describe("how probabilities are calibrated"),
  fprBudget: z.number().min(0).max(1).default(0.005).describe("the false-positive rate that VD-S allows"),
});

export const cutoffSchema = z
  .string()
  .refine(
    (date) => z.iso.date().safeParse(date.length === 7 ? `${date}-01` : date).success,
    "expected a day or a month, such as 2024-06-30 or 2024-06",
  )
  .optional()
  .describe(
    "the date when a model's training data ends, as 2024-06-30 or 2024-06: also judge the rows before and after it",
  );

/** A study leaves no row out, so that all its runs are chosen and judged on the same ones. Without a rule, `benign`. */
export const studyScoringSchema = scoringOptionsSchema.extend({
  invalid: z.enum(["benign", "vulnerable", "wrong"]).optional(),
  cutoff: cutoffSchema,
});
export type ScoringOptions = z.infer<typeof studyScoringSchema>;

/** A record that does not say where its thresholds were sought used the grid. */
export const storedScoringSchema = studyScoringSchema.extend({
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
