import { z } from "zod";
import type { Estimate } from "../metrics/inference.js";
import { DEFAULT_EFFORT } from "../metrics/measure.js";

/** The figures of a set's pairs: over all, over those whose fix is shorter, and balanced between the two kinds. */
export const PAIR_GROUPS = ["all", "fixShorter", "balanced"] as const;
export type PairGroup = (typeof PAIR_GROUPS)[number];

/** A lead is the share of pairs that are correct minus the share reversed: by their flags, or by their scores. */
export const LEAD_KINDS = ["atThreshold", "byScore"] as const;
export type LeadKind = (typeof LEAD_KINDS)[number];

/** Only the balanced leads are corrected, so only they have an `adjustedP`. `reason` says why a lead is null. */
type Leads = Record<LeadKind, (Estimate & { adjustedP?: number }) | null> & { pairs: number; reason: string | null };

/** The leads of a detector, or the differences between those of two. */
export type PairLeads = Record<PairGroup, Leads>;

export interface BeyondLength extends PairLeads {
  /** The lead of the rule "the shorter one is vulnerable" on each group. */
  lengthRule: Record<PairGroup, number>;
  /** The balanced leads that are above zero, after Holm's correction. */
  aboveZero: LeadKind[];
}

export const scoringOptionsSchema = z.object({
  thresholdRule: z.enum(["mcc", "f1"]).default("mcc").describe("what the threshold maximises on validation"),
  thresholds: z
    .enum(["scores", "grid"])
    .default("scores")
    .describe("where the threshold is sought: among the validation scores, or on the grid 0.01 … 0.99"),
  calibration: z.enum(["platt", "temperature"]).default("platt").describe("how probabilities are calibrated"),
  fprBudget: z.number().min(0).max(1).default(0.005).describe("the false-positive rate that VD-S allows"),
  /** The share of all non-blank lines that is read for `recallAtEffort`. By default 0.2. */
  effort: z
    .number()
    .gt(0)
    .lt(1)
    .optional()
    .describe(`the share of all lines that is read for recall at effort (default: ${DEFAULT_EFFORT})`),
  /** The share of vulnerable functions that `precisionAtPrevalence` assumes. */
  prevalence: z
    .number()
    .gt(0)
    .lt(1)
    .optional()
    .describe("also give the precision to expect where this share of the functions is vulnerable, such as 0.01"),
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

const columnList = z.array(z.string().trim().min(1)).min(1).optional();

export const namedColumnsSchema = z.object({
  /** Columns of the data. Each of their values gets figures of its own. */
  sliceBy: columnList.describe("also give the figures for each value of these columns"),
  /** Columns of the data. The rows that share their values are judged as one, by their highest score. */
  groupBy: columnList.describe("judge files, commits or these columns' groups, each by its highest score"),
});
export type NamedColumns = z.infer<typeof namedColumnsSchema>;

/** A study has no `omit`, so that all its runs are chosen and judged on the same rows. The default rule is `benign`. */
export const studyScoringSchema = scoringOptionsSchema.extend({
  invalid: z.enum(["benign", "vulnerable", "wrong"]).optional(),
  cutoff: cutoffSchema,
});
export type ScoringOptions = z.infer<typeof studyScoringSchema>;
