import { z } from "zod";
import { estimateTokens, type Reply, sideOf } from "./chat.js";

const token = z.object({
  token: z.string(),
  logprob: z
    .number()
    .nullable()
    .transform((value) => value ?? -9999),
});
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
        .object({ content: z.array(token.extend({ top_logprobs: z.array(token).nullish() })).nullish() })
        .nullish(),
    }),
  ),
  usage: z.object({ prompt_tokens: count, completion_tokens: count, total_tokens: count }).nullish(),
});

function endingOf(finishReason: string): Reply["ending"] {
  if (/filter|safety|refus|prohibited|block|recitation|sensitive|guardrail/i.test(finishReason)) return "refused";
  return /length|max_tokens|context/i.test(finishReason) ? "cut-off" : "whole";
}

/** What a server sent in answer to a prompt. Null if it is no chat completion. */
export function readCompletion(completion: unknown, prompt: string): Omit<Reply, "without"> | null {
  const { data } = completionSchema.safeParse(completion);
  if (!data) return null;
  const { message, finish_reason: reason, logprobs } = data.choices.at(0) ?? {};
  const text = message?.refusal || message?.content || "";
  const tokens = logprobs?.content?.map(({ top_logprobs: rivals, ...own }) =>
    rivals && sideOf(own.token) !== null ? { ...own, rivals } : own,
  );
  const input = data.usage?.prompt_tokens || estimateTokens(prompt);
  // Some servers count thinking in the total alone, though they bill it as output.
  const output = Math.max(
    data.usage?.completion_tokens || estimateTokens(text),
    (data.usage?.total_tokens ?? 0) - input,
  );
  return {
    text,
    ending: message?.refusal ? "refused" : endingOf(reason ?? ""),
    tokens: tokens?.length ? tokens : null,
    servedBy: data.model ?? "",
    usage: { input, output },
  };
}
