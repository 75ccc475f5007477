import { z } from "zod";
import { estimateTokens, type Reply, sideOf, type Token } from "./chat.js";

const NEXT_TO_NONE = -9999;
const token = z.object({
  token: z.string(),
  logprob: z
    .number()
    .nullable()
    .transform((value) => value ?? NEXT_TO_NONE),
});
const rivalsSchema = z.array(token).nullish();
/** Some servers send a list of parts, of which the thinking is one. */
const parts = z
  .array(z.object({ type: z.string(), text: z.string().nullish() }))
  .transform((all) => all.map(({ type, text }) => (type === "text" ? text : "")).join(""));
const count = z.number().nullish();
const completionSchema = z.object({
  model: z.string().nullish(),
  choices: z.array(
    z.object({
      message: z.object({ content: z.string().or(parts).nullish(), refusal: z.string().nullish() }).nullish(),
      finish_reason: z.string().nullish(),
      logprobs: z
        .object({ content: z.array(token.extend({ top_logprobs: z.unknown().optional() })).nullish() })
        .nullish(),
    }),
  ),
  usage: z.object({ prompt_tokens: count, completion_tokens: count, total_tokens: count }).nullish(),
});

function endingOf(finishReason: string): Reply["ending"] {
  if (/filter|safety|refus|prohibited|block|recitation|sensitive|guardrail/i.test(finishReason)) return "refused";
  return /length|max_tokens|context/i.test(finishReason) ? "cut-off" : "whole";
}

/** Joins a run of other tokens into one, which takes a tenth of the space. "n" and "o" are not joined into a "no". */
function joined(run: Token[]): Token[] {
  const token = run.map((one) => one.token).join("");
  if (run.length === 0 || sideOf(token) !== null) return run;
  return [{ token, logprob: run.reduce((sum, { logprob }) => Math.max(sum + logprob, NEXT_TO_NONE), 0) }];
}

/** What a server sent in answer to a prompt. Null if it is no chat completion. */
export function readCompletion(completion: unknown, prompt: string): Omit<Reply, "without"> | null {
  const { data } = completionSchema.safeParse(completion);
  if (!data) return null;
  const { message, finish_reason: reason, logprobs } = data.choices.at(0) ?? {};
  const text = message?.refusal || message?.content || "";
  const tokens: Token[] = [];
  let run: Token[] = [];
  for (const { token, logprob, top_logprobs: listed } of logprobs?.content ?? []) {
    if (sideOf(token) === null) {
      run.push({ token, logprob });
      continue;
    }
    // Each token has up to 20 rivals, so only those that are kept are checked.
    const rivals = rivalsSchema.safeParse(listed);
    if (!rivals.success) return null;
    tokens.push(...joined(run), { token, logprob, rivals: rivals.data ?? undefined });
    run = [];
  }
  tokens.push(...joined(run));
  const input = data.usage?.prompt_tokens || estimateTokens(prompt);
  // Some servers count thinking in the total alone, though they bill it as output.
  const output = Math.max(
    data.usage?.completion_tokens || estimateTokens(text),
    (data.usage?.total_tokens ?? 0) - input,
  );
  return {
    text,
    ending: message?.refusal ? "refused" : endingOf(reason ?? ""),
    tokens: tokens.length > 0 ? tokens : null,
    servedBy: data.model ?? "",
    usage: { input, output },
  };
}
