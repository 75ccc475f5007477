import { z } from "zod";
import { CONTEXT_MODES } from "../../data/context.js";
import type { RunRecord } from "../../records/run-record.js";
import type { Settings } from "../../settings/settings.js";
import { InputError } from "../../support/errors.js";
import { counted, listOf } from "../../support/text.js";
import type { Kind, SingleUse } from "../kind.js";
import { endpointOf } from "./endpoint.js";
import { asksForLines, takesExamples, templateOf } from "./prompts.js";

export const PREFIX = "llm:";

/** One LLM with one prompt. */
export const llmSettingsSchema = z.object({
  kind: z.literal("llm"),
  model: z.string(),
  endpoint: z.string(),
  /** The prompt's name or file, and its text. */
  prompt: z.string(),
  template: z.string(),
  context: z.enum(CONTEXT_MODES).optional(),
  /** 0 for a prompt without examples. */
  shots: z.int(),
  votes: z.int(),
  maxChars: z.int(),
  maxAnswerTokens: z.int(),
  /** Only with examples or several votes. */
  seed: z.int().optional(),
});
export type LlmSettings = z.infer<typeof llmSettingsSchema>;

export const checkFlags: Kind["checkFlags"] = ({ endpoint, shots, prompt, tokenBudget, runner }, models) => {
  if (endpoint && !models.some((model) => model.startsWith(PREFIX))) {
    throw new InputError(`--endpoint is for an LLM, which is named as in --model ${PREFIX}${models[0] ?? "NAME"}.`);
  }
  if (shots && !prompt) throw new InputError("--shots is for a prompt with examples, such as --prompt few-shot.");
  if (tokenBudget && runner === "slurm") {
    throw new InputError(
      "--token-budget holds for one process, and Slurm runs many. Run the LLM without --runner slurm.",
    );
  }
};

/** Only a prompt with examples or votes has a run for each seed. */
export async function plan(model: string, grid: Settings): Promise<LlmSettings[]> {
  if (model === PREFIX) throw new InputError(`Give the model's name after ${PREFIX}, as its server knows it.`);
  const { votes, maxChars, maxAnswerTokens } = grid;
  const shared = { kind: "llm", model, endpoint: endpointOf(grid, model), votes, maxChars, maxAnswerTokens } as const;
  const runs: LlmSettings[] = [];
  for (const prompt of grid.prompt) {
    const template = await templateOf(prompt, grid.context[0]);
    const shots = takesExamples(template) ? grid.shots : 0;
    for (const seed of shots > 0 || votes > 1 ? grid.seed : [undefined])
      runs.push({ ...shared, prompt, template, shots, seed });
  }
  return runs;
}

/** Examples and votes take the first seed. */
export async function planOne(
  model: string,
  { settings, given, needsLines, trainData }: SingleUse,
): Promise<LlmSettings> {
  const prompt = given.prompt ?? (needsLines ? ["lines"] : settings.prompt);
  if (prompt.length > 1) throw new InputError("--prompt takes one value here.");
  const [run] = await plan(model, { ...settings, prompt });
  if (run.shots > 0 && !trainData) {
    throw new InputError(`The prompt ${run.prompt} shows examples. Give their file with --train-data.`);
  }
  if (needsLines && !asksForLines(run.template)) {
    throw new InputError(
      `--lines needs a prompt with {numbered_code}, such as --prompt lines, and ${run.prompt} has none.`,
    );
  }
  return run;
}

export function describe(records: readonly RunRecord[]): string {
  const all = records.map(({ settings }) => llmSettingsSchema.parse(settings));
  const [{ model, votes, maxChars, maxAnswerTokens }] = all;
  const prompts = all.map(
    ({ prompt, shots }) => `"${prompt}"${shots ? ` (with ${shots} examples from the training set)` : ""}`,
  );
  const scoring =
    votes > 1
      ? `We sampled ${votes} answers at temperature 1, and took the share of YES as the score.`
      : records.every(({ hardLabels }) => hardLabels)
        ? "We asked for temperature 0, and took its verdict as a flag."
        : "We asked for temperature 0, and took the log-odds of YES against NO as the score.";
  return (
    `We asked ${model} about each function, with the prompt${new Set(prompts).size > 1 ? "s" : ""} ${listOf(prompts)}, at most ` +
    `${counted(maxChars, "character")} of code and ${counted(maxAnswerTokens, "token")} for an answer. ${scoring}`
  );
}
