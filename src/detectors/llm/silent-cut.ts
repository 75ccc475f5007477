import { type Ask, type ChatRequest, type Reply, TOO_LONG } from "./chat.js";

/** No model's context is this short. A lower count either omits cached tokens or is made up. */
const SHORTEST_CONTEXT = 250;
/** A cut prompt's count usually lies within a few tokens of a multiple of one of these. */
const ROUND_LENGTHS = [1000, 1024];
const NEAR = 4;
/** Above this, each count that is the highest so far is checked. That is about ln n checks for n prompts. */
const LONG_PROMPT = 1000;

/** Put before a prompt, this adds tokens to it and keeps the server from using its cache. */
const PADDING = "Please read all of what follows with care, from the first line to the last.\n\n";

/** A low estimate of a prompt's tokens. No token spans two words, and on code they average under four characters. */
function fewestTokens(prompt: string): number {
  const pieces = prompt.match(/[^\p{L}\d\n]?\p{L}+|\d+|[^\s\p{L}\d]+/gu) ?? [];
  return Math.min(pieces.length, Math.floor(prompt.length / 4));
}

/** Whether a server's count of a prompt's tokens is too low for any tokenizer. */
export function mustBeCut(prompt: string, count: number): boolean {
  return count >= SHORTEST_CONTEXT && count < 0.7 * fewestTokens(prompt);
}

/**
 * Makes a function that tells whether the server silently cut a prompt. If the token count looks suspicious, it asks
 * again with a longer prompt. A server that cuts will not report more tokens for that one.
 */
export function cutCheck(ask: Ask): (request: ChatRequest, reply: Reply) => Promise<boolean> {
  let mostReadWhole = LONG_PROMPT;
  let cutsAt: number | undefined;
  return async (request, { usage: { input: count }, ending }) => {
    if (ending === "refused" || count < SHORTEST_CONTEXT) return false;
    if (count === cutsAt) return true;
    const isRound = ROUND_LENGTHS.some((length) => (count + NEAR) % length <= 2 * NEAR);
    if (!isRound && count <= mostReadWhole && count >= fewestTokens(request.prompt)) return false;
    const longer = await ask({ ...request, prompt: PADDING + request.prompt });
    if (longer === TOO_LONG || longer.ending === "refused") return false;
    const recount = longer.usage.input;
    if (recount === count) cutsAt = count;
    if (recount <= count || mustBeCut(request.prompt, recount)) return true;
    mostReadWhole = Math.max(mostReadWhole, count);
    return false;
  };
}
