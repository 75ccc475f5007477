import { z } from "zod";

/** All that an answer depends on, besides the endpoint. */
export interface ChatRequest {
  model: string;
  prompt: string;
  maxAnswerTokens: number;
  /** With a seed the answer is sampled. Without one it is the likeliest, and comes with its log-probabilities. */
  seed?: number;
}

const tokenSchema = z.object({ token: z.string(), logprob: z.number() });

/** An answer as it is stored. */
export const replySchema = z.object({
  text: z.string(),
  ending: z.enum(["whole", "cut-off", "refused"]),
  /** Null where the server gives no log-probabilities. Only a token that may begin YES or NO keeps its `rivals`. */
  tokens: z.array(tokenSchema.extend({ rivals: z.array(tokenSchema).optional() })).nullable(),
  /** What the server calls the model that answered. Empty where it sent an error instead. */
  servedBy: z.string(),
  /** The parameters that the server refused, and that were left out. */
  without: z.array(z.string()),
  usage: z.object({ input: z.number(), output: z.number() }),
});
export type Reply = z.infer<typeof replySchema>;

/** The server's answer to a prompt that is longer than its model can read. */
export const TOO_LONG = "too-long";

export type Ask = (request: ChatRequest) => Promise<Reply | typeof TOO_LONG>;

/** Source code has about three characters to a token. */
export function estimateTokens(text: string): number {
  return Math.ceil(text.length / 3);
}

/** 1 for a token that is or begins YES, 0 for NO, and else null. */
export function sideOf(token: string): 0 | 1 | null {
  const letters = token.replace(/^[^a-z]+|[^a-z]+$/gi, "");
  if (/^(yes|Yes|YES|YE|Y)$/.test(letters)) return 1;
  return /^(no|No|NO|N)$/.test(letters) ? 0 : null;
}
