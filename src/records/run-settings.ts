import { z } from "zod";

export const STRATEGY_NAMES = ["baseline", "class-weights", "undersample", "oversample", "focal"] as const;
export type StrategyName = (typeof STRATEGY_NAMES)[number];

export const PRECISIONS = ["fp32", "bf16", "fp16"] as const;
export type Precision = (typeof PRECISIONS)[number];

/** One fine-tuning. */
export const encoderSettingsSchema = z.object({
  kind: z.literal("encoder"),
  /** As the user named it. */
  model: z.string(),
  strategy: z.enum(STRATEGY_NAMES),
  lr: z.number(),
  maxLength: z.int(),
  batchSize: z.int(),
  epochs: z.int(),
  warmupSteps: z.int(),
  keepEpoch: z.enum(["last", "best-f1"]),
  commitContext: z.boolean(),
  precision: z.enum(PRECISIONS),
  seed: z.int(),
});
export type EncoderSettings = z.infer<typeof encoderSettingsSchema>;

/** A baseline has nothing to set: it is deterministic and tunes itself on validation. */
export const baselineSettingsSchema = z.object({ kind: z.literal("baseline"), model: z.string() });
export type BaselineSettings = z.infer<typeof baselineSettingsSchema>;

export const runSettingsSchema = z.discriminatedUnion("kind", [encoderSettingsSchema, baselineSettingsSchema]);
export type RunSettings = z.infer<typeof runSettingsSchema>;
