import { z } from "zod";

const factor = z.number().positive();
const common = { rope_theta: factor, partial_rotary_factor: z.literal(1, "only 1 is supported").nullish() };

const rotarySchema = z.discriminatedUnion(
  "rope_type",
  [
    z.object({ ...common, rope_type: z.literal("default") }),
    z.object({ ...common, rope_type: z.literal("linear"), factor }),
    z.object({
      ...common,
      rope_type: z.literal("llama3"),
      factor,
      low_freq_factor: factor,
      high_freq_factor: factor,
      original_max_position_embeddings: factor,
    }),
  ],
  {
    error: ({ input }) =>
      `the rope_type ${JSON.stringify((input as RotarySettings).rope_type)} is not supported: only "default", "linear" and "llama3" are`,
  },
);

/** The settings of rotary position embeddings. */
export type Rotary = z.output<typeof rotarySchema>;

/** `rope_parameters`, or `rope_scaling` as transformers 4 wrote it. */
export const rotarySettings = z.record(z.string(), z.unknown());
type RotarySettings = z.output<typeof rotarySettings>;

/** `defaults` are what the rest of config.json gives. */
export function readRotary(settings: RotarySettings, defaults: RotarySettings, context: z.RefinementCtx): Rotary {
  const { data, error } = rotarySchema.safeParse({ rope_type: settings.type ?? "default", ...defaults, ...settings });
  for (const { message, path } of error?.issues ?? []) context.addIssue({ code: "custom", message, path });
  return data ?? z.NEVER;
}

/**
 * θ^(−2i / headSize), scaled as `rope_type` says. Each step rounds as torch does, since a long input magnifies any
 * difference.
 */
export function frequenciesOf(rotary: Rotary, headSize: number): Float32Array {
  const { fround } = Math;
  return Float32Array.from({ length: headSize / 2 }, (_, pair) => {
    const frequency = fround(1 / fround(rotary.rope_theta ** fround((2 * pair) / headSize)));
    if (rotary.rope_type === "default") return frequency;
    if (rotary.rope_type === "linear") return frequency / rotary.factor;
    // Slow pairs are slowed by the factor, fast ones are kept, and those between are blended.
    const turnsInContext = (rotary.original_max_position_embeddings * frequency) / (2 * Math.PI);
    const between = (turnsInContext - rotary.low_freq_factor) / (rotary.high_freq_factor - rotary.low_freq_factor);
    const kept = Math.min(1, Math.max(0, between));
    return ((1 - kept) * frequency) / rotary.factor + kept * frequency;
  });
}
