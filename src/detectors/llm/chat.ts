import { z } from "zod";

/** All that an answer depends on, besides the endpoint. */
export interface ChatRequest {
  model: string;
  prompt: string;
  maxAnswerTokens: number;
  /** With a seed the answer is sampled. Without one it is the likeliest, and comes with its log-probabilities. */
  seed?: number;
}

export interface Token {
  token: string;
  logprob: number;
  /**
   * The likeliest alternatives, kept only for a token that may begin YES or NO. Other tokens are stored joined in runs.
   */
  rivals?: Token[];
}

/** A schema would copy each of an answer's thousands of tokens, which takes longer than reading the file. */
function areTokens(value: unknown): boolean {
  const isToken = (one: Partial<Token> | null) =>
    typeof one?.token === "string" && Number.isFinite(one.logprob) && (!one.rivals || areTokens(one.rivals));
  return Array.isArray(value) && value.every(isToken);
}

/** An answer as it is stored. */
export const replySchema = z.object({
  text: z.string(),
  ending: z.enum(["whole", "cut-off", "refused"]),
  /** Null where the server gives no log-probabilities. */
  tokens: z.custom<Token[]>(areTokens).nullable(),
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
  if (/^[^a-zA-Z]*(?:yes|Yes|YES|YE|Y)[^a-zA-Z]*$/.test(token)) return 1;
  return /^[^a-zA-Z]*(?:no|No|NO|N)[^a-zA-Z]*$/.test(token) ? 0 : null;
}
