import { type Ask, type ChatRequest, type Reply, TOO_LONG } from "./chat.js";

/** No context is this short. A lower count leaves out what the server had cached, or is made up. */
const SHORTEST_CONTEXT = 250;
/** Most contexts' lengths are multiples of one of these, and a cut prompt ends within a few tokens of it or of its half. */
const ROUND_LENGTHS = [1000, 1024];
const NEAR = 4;
/** Above this, each count that is the highest so far is checked, which is about ln n of n counts. */
const LONG_PROMPT = 1000;

/** Put before a prompt, this adds tokens to it and keeps the server from using its cache. */
const PADDING = "Please read all of what follows with care, from the first line to the last.\n\n";

/** Tokenizers join neither two words nor a word and the marks after it, and on code average under four characters. */
function fewestTokens(prompt: string): number {
  const pieces = prompt.match(/[^\p{L}\d\n]?\p{L}+|\d+|[^\s\p{L}\d]+/gu) ?? [];
  return Math.min(pieces.length, Math.floor(prompt.length / 4));
}

/** Whether a server's count of a prompt's tokens is too low for any tokenizer. */
export function mustBeCut(prompt: string, count: number): boolean {
  return count >= SHORTEST_CONTEXT && count < 0.7 * fewestTokens(prompt);
}

/**
 * Makes a check of whether a model's server cut a prompt without saying so. Where the count of tokens raises a doubt,
 * it asks again with a longer prompt, in which a server that cuts counts no more.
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
