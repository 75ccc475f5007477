import { z } from "zod";
import { intervalSchema, testSchema } from "./estimates.js";
import { metricNameSchema } from "./scores.js";

export const bootstrapOptionsSchema = z.object({
  resamples: z.int().min(100).max(1_000_000).default(2000).describe("how many bootstrap resamples to draw"),
  seed: z.int().default(1).describe("the seed of the resampling"),
});
export type BootstrapOptions = z.infer<typeof bootstrapOptionsSchema>;

export type Interval = z.infer<typeof intervalSchema>;

/** What a scored set can support, whatever the detector. */
export const basisSchema = bootstrapOptionsSchema.extend({
  rows: z.int(),
  vulnerable: z.int(),
  pairs: z.int(),
  /** What the bootstrap draws whole, and how many of them there are. */
  unit: z.enum(["commit", "pair", "row"]),
  units: z.int(),
  fprBudget: z.number(),
  allowedFalsePositives: z.int(),
  /** The rule "the shorter one is vulnerable": the share of pairs it gets right, and that with ties as a half. */
  shorterIsVulnerable: z.object({ right: z.number(), pairRanking: z.number() }).nullable(),
  warnings: z.array(z.string()),
});
export type Basis = z.infer<typeof basisSchema>;

export type Test = z.infer<typeof testSchema>;

export const VERDICT_LABELS = {
  undetermined: "No verdict",
  collapsed: "Collapsed",
  chance: "Not distinguishable from chance",
  "not-better-than-baseline": "Not better than a baseline",
  "better-than-chance": "Better than chance",
  "better-than-baselines": "Better than the baselines",
} as const;

const verdictSchema = z.object({
  level: z.enum(Object.keys(VERDICT_LABELS) as (keyof typeof VERDICT_LABELS)[]),
  /** The level in words, and why, in sentences. */
  label: z.string(),
  reason: z.string(),
  metric: z.enum(["rocAuc", "balancedAccuracy"]),
  /** The metric against 0.5. */
  chance: testSchema.nullable(),
  /** The metric minus that of the baseline that is best on validation, against 0. */
  baseline: testSchema.extend({ name: z.string() }).nullable(),
});
export type Verdict = z.infer<typeof verdictSchema>;

export const judgementSchema = z.object({
  /** A metric that is undefined, ECE and the official VD-S have none. */
  intervals: z.partialRecord(metricNameSchema, intervalSchema),
  verdict: verdictSchema,
  warnings: z.array(z.string()),
});
export type Judgement = z.infer<typeof judgementSchema>;
