import { z } from "zod";
import { CONTEXT_MODES } from "../data/context.js";
import { publicName } from "../support/paths.js";

export const PAPER_STRATEGIES = ["baseline", "class-weights", "undersample", "oversample", "focal"] as const;
export const STRATEGY_NAMES = [...PAPER_STRATEGIES, "gce"] as const;
export type StrategyName = (typeof STRATEGY_NAMES)[number];

export const PRECISIONS = ["fp32", "bf16", "fp16"] as const;
export type Precision = (typeof PRECISIONS)[number];

/** The settings that go beyond the paper. The first value of each is the paper's, and the default in older records. */
export const REMEDIES = {
  reading: ["head", "windows"],
  text: ["raw", "compact"],
  objective: ["pointwise", "pairwise", "lines"],
  prefix: ["none", "encoder-only"],
} as const;
export type RemedyName = keyof typeof REMEDIES;
export type Remedies = { [Name in RemedyName]: (typeof REMEDIES)[Name][number] };
/** A value that is not the paper's. */
export type Remedy = Exclude<Remedies[RemedyName], (typeof REMEDIES)[RemedyName][0]>;
export const REMEDY_NAMES = Object.keys(REMEDIES) as RemedyName[];

/** The remedies whose value is not the paper's. */
export function remediesOf(settings: Partial<Remedies>): RemedyName[] {
  return REMEDY_NAMES.filter((name) => (settings[name] ?? REMEDIES[name][0]) !== REMEDIES[name][0]);
}

/** The values of those remedies, such as `windows` and `pairwise`. */
export function remediesIn(settings: Partial<Remedies>): Remedy[] {
  return remediesOf(settings).map((name) => settings[name] as Remedy);
}

/** One fine-tuning. */
export const encoderSettingsSchema = z.object({
  kind: z.literal("encoder"),
  /** As the user named it, and in a record without its folders. */
  model: z.string(),
  strategy: z.enum(STRATEGY_NAMES),
  reading: z.enum(REMEDIES.reading).default("head"),
  text: z.enum(REMEDIES.text).default("raw"),
  objective: z.enum(REMEDIES.objective).default("pointwise"),
  prefix: z.enum(REMEDIES.prefix).default("none"),
  /** The most windows of one row in a training step. It is 1 where only a function's head is read. */
  trainWindows: z.int().default(1),
  /** The rank of the adapters that train in place of the weights, or 0. */
  lora: z.int().default(0),
  lr: z.number(),
  maxLength: z.int(),
  batchSize: z.int(),
  epochs: z.int(),
  warmupSteps: z.int(),
  keepEpoch: z.enum(["last", "best-f1"]),
  commitContext: z.boolean(),
  /** Absent for `none`. */
  context: z.enum(CONTEXT_MODES).optional(),
  precision: z.enum(PRECISIONS),
  seed: z.int(),
});
export type EncoderSettings = z.infer<typeof encoderSettingsSchema>;

/** A run's settings. Its kind of detector may add others, which only that kind reads. */
export type RunSettings = Partial<Omit<EncoderSettings, "kind">> & {
  kind: string;
  model: string;
  /** A prompt's name or file, and an analyser's rules, as the user named them. */
  prompt?: string;
  rules?: string;
};

export const runSettingsSchema: z.ZodType<RunSettings> = z.union([
  encoderSettingsSchema,
  z.looseObject({
    kind: z.string().refine((kind) => kind !== "encoder"),
    model: z.string(),
    prompt: z.string().optional(),
    rules: z.string().optional(),
    context: z.enum(CONTEXT_MODES).optional(),
    seed: z.int().optional(),
  }),
]);

/** Settings as a record holds them, without the folders of a model, a prompt or rules. `peers` are the other runs'. */
export function publicSettings(settings: RunSettings, peers: readonly Partial<RunSettings>[] = []): RunSettings {
  const named = (["model", "prompt", "rules"] as const).flatMap((key) => {
    const name = settings[key];
    return name ? [[key, publicName(name, new Set(peers.flatMap((peer) => peer[key] ?? [])))]] : [];
  });
  return { ...settings, ...Object.fromEntries(named) };
}

/** Such as `lora8`. Empty where all the weights train. */
export function loraMark({ lora }: Pick<RunSettings, "lora">): string[] {
  return lora ? [`lora${lora}`] : [];
}

/** Such as `real-context`. Empty where the function is read alone. */
export function contextMark({ context }: Pick<RunSettings, "context">): string[] {
  return context ? [`${context}-context`] : [];
}

/** A model with the adapters that train in it, such as `codebert` or `codebert +lora8`. */
export function variantName(settings: Pick<RunSettings, "model" | "lora">): string {
  return [settings.model, ...loraMark(settings)].join(" +");
}

/** What tells a detector from the others of its model, such as `focal +lora8 +windows +pairwise`. */
export function recipeName(settings: RunSettings): string {
  const message = settings.commitContext ? "context" : [];
  return [
    settings.strategy ?? settings.prompt ?? [],
    loraMark(settings),
    message,
    remediesIn(settings),
    contextMark(settings),
  ]
    .flat()
    .join(" +");
}

export function detectorName(settings: RunSettings): string {
  return `${settings.model} ${recipeName(settings)}`.trimEnd();
}

/** A strategy's name for display. `baseline` is reworded, so that the word only ever means a simple rival. */
export function strategyWords(strategy: string): string {
  return strategy === "baseline" ? "no rebalancing" : strategy;
}

/** `recipeName` as people read it. */
export function recipeWords(settings: RunSettings): string {
  const recipe = recipeName(settings);
  return settings.strategy ? recipe.replace(settings.strategy, strategyWords) : recipe;
}

/** `detectorName` as people read it, such as `codebert (no rebalancing +windows)`. */
export function detectorWords(settings: RunSettings): string {
  return recipeName(settings) ? `${settings.model} (${recipeWords(settings)})` : settings.model;
}
