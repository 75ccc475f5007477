import { z } from "zod";

/** Each level of verdict: as a label, in a narrow column, and as what is said of a detector. */
export const VERDICTS = {
  undetermined: { label: "No verdict", short: "no verdict", clause: "gets no verdict" },
  collapsed: { label: "Collapsed", short: "collapsed", clause: "has collapsed: it tells no function from another" },
  inverted: {
    label: "Inverted: worse than chance",
    short: "inverted",
    clause: "is inverted: it does worse than chance",
  },
  chance: {
    label: "Not distinguishable from chance",
    short: "could be chance",
    clause: "is not distinguishable from chance",
  },
  "not-better-than-baseline": {
    label: "Not better than a baseline",
    short: "not above baseline",
    clause: "beats chance",
  },
  "better-than-chance": { label: "Better than chance", short: "beats chance", clause: "beats chance" },
  "better-than-baselines": {
    label: "Better than the baselines",
    short: "beats baselines",
    clause: "beats chance and the baselines",
  },
} as const;

const levelSchema = z.enum(Object.keys(VERDICTS) as (keyof typeof VERDICTS)[]);

export const intervalSchema = z.tuple([z.number(), z.number()]);

const testSchema = z.object({ estimate: z.number(), interval: intervalSchema, p: z.number(), adjustedP: z.number() });

/** The metric minus a rival's `value`, against 0. Against yes-or-no answers, the rival flags the same `share` of the rows. */
const rivalTestSchema = testSchema.extend({ value: z.number().optional(), share: z.number().optional() });

export const verdictSchema = z.object({
  level: levelSchema,
  /** The level in words, and why, in sentences. */
  label: z.string(),
  reason: z.string(),
  metric: z.enum(["rocAuc", "balancedAccuracy"]),
  /** The metric against 0.5. */
  chance: testSchema.nullable(),
  /** Against the baseline that is best on validation. */
  baseline: rivalTestSchema.extend({ name: z.string() }).nullable(),
  /** Against length alone, in the direction that suits the judged rows better. */
  length: rivalTestSchema.extend({ vulnerable: z.enum(["longer", "shorter"]) }).nullable(),
  /** Where the rule for unanswered rows decides the level, the level on the answered rows alone. */
  onAnswered: levelSchema.optional(),
  /** Where unread answers could change the level, what it is if they are all right, and all wrong. */
  ifUnread: z.object({ right: levelSchema, wrong: levelSchema }).optional(),
});
export type Verdict = z.infer<typeof verdictSchema>;

export function beatsChance({ level }: Verdict): boolean {
  return level === "not-better-than-baseline" || level === "better-than-chance" || level === "better-than-baselines";
}

/** The simple rival with the higher figure. A detector must beat both, so this one usually decides. */
export function strongestRival({ baseline, length }: Verdict): { name: string; value?: number } | null {
  if (baseline && length && length.estimate < baseline.estimate)
    return { ...length, name: `${length.vulnerable} first` };
  return baseline;
}

/** Which of two detectors is better. `better` is null when the data cannot tell them apart. */
export interface WhichIsBetter extends Pick<Verdict, "label" | "reason" | "metric"> {
  better: "a" | "b" | null;
}
