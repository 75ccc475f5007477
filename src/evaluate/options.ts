import { z } from "zod";
import type { ReadOptions } from "../data/read-file.js";
import type { PredictionOptions } from "../data/read-predictions.js";
import { FINDING_KINDS } from "../records/finding-kinds.js";
import { bootstrapOptionsSchema } from "../records/judgement.js";
import { scoringOptionsSchema } from "../records/scores.js";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { flagName } from "../support/text.js";

const PROBABILITY = "expected a probability, from 0 to 1";

/** What `evaluate` and `compare` share. Each key is also a flag. */
export const judgingSchema = z.object({
  data: z.string().describe("the labelled rows that were predicted"),
  validData: z.string().optional().describe("the labelled validation rows"),
  threshold: z
    .number()
    .min(0, PROBABILITY)
    .max(1, PROBABILITY)
    .optional()
    .describe("flag a row at this probability or above"),
  ...scoringOptionsSchema.shape,
  ...bootstrapOptionsSchema.shape,
  without: z.string().optional().describe("leave out the rows that this output of `audit --json` flags"),
  checks: z
    .array(z.enum(FINDING_KINDS))
    .min(1)
    .optional()
    .describe("with --without, the audit's checks to use, or leak or overlap (default: all)"),
});
export type Judging = z.output<typeof judgingSchema>;

export interface ReadingOptions {
  /** How to read the data files. */
  read?: ReadOptions;
  /** How to read the predictions. */
  format?: PredictionOptions;
  onProgress?: OnProgress;
}

export type JudgingOptions = z.input<typeof judgingSchema> & ReadingOptions;

/** Checks the options and fills in their defaults. */
export function resolveJudging(options: JudgingOptions): Judging & ReadingOptions {
  const { data, error } = judgingSchema.safeParse(options);
  if (error)
    throw new InputError(
      error.issues.map((issue) => `--${flagName(String(issue.path[0]))}: ${issue.message}`).join("\n"),
    );
  if (data.checks && !data.without) throw new InputError("--checks chooses among an audit's findings: add --without.");
  const { read, format, onProgress } = options;
  return { ...data, read: { onProgress, ...read }, format, onProgress };
}
