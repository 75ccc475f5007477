import { z } from "zod";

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

export const beyondLengthSchema = z.object({
  all: leadsSchema,
  fixShorter: leadsSchema,
  balanced: leadsSchema,
  /** The lead of the rule "the shorter one is vulnerable" on each group. */
  lengthRule: z.record(z.enum(PAIR_GROUPS), z.number()),
  /** The balanced leads that are above zero, after Holm's correction. */
  aboveZero: z.array(z.enum(LEAD_KINDS)),
});
export type BeyondLength = z.infer<typeof beyondLengthSchema>;
