import { answerReader } from "../../data/predictions/answer.js";
import { replyOf } from "../../data/predictions/reply.js";
import type { Label } from "../../data/row.js";
import { type Reply, sideOf, type Token } from "./chat.js";
import { heldKey } from "./key.js";

const readAnswer = answerReader();

/** Null for a refusal, an answer that was cut off, and one with no verdict or two. */
function verdictOf({ text, ending }: Reply): Label | null {
  return ending === "whole" ? readAnswer(text) : null;
}

/** Whether the model itself replied. An empty reply, a filter's refusal and an error sent as text are the server's. */
export function isAnswer(reply: Reply): boolean {
  const { text, ending } = reply;
  if (ending === "cut-off") return true;
  if (text.trim() === "" || (ending === "refused" && !reply.servedBy)) return false;
  const looksLikeError = /^\W*error\b/i.test(text) || heldKey(text);
  return !looksLikeError || verdictOf(reply) !== null;
}

/** All that scoring needs of a reply. It drops the tokens, which take twenty times the memory of the text. */
export function readReply(reply: Reply) {
  const { tokens, ...rest } = reply;
  const verdict = verdictOf(reply);
  const logOdds = verdict === null ? null : logOddsOf(reply, verdict);
  return { ...rest, verdict, logOdds, hasTokens: tokens !== null, isAnswer: isAnswer(reply) };
}

/** Where the deciding YES or NO may be, the surest place first: after a heading, at the start, or at the end. */
const BEFORE_VERDICT = [
  /\b(?:verdict|answer|vulnerable)(?: is)?[\s:*"'`]{1,8}(?=(?:yes|no)\b)/gi,
  /^\W*(?=(?:yes|no)\b)/gi,
  /\b(?=(?:yes|no)\W*(?:<[^<>]*>)?$)/gi,
];

const YES_OR_NO = /(?:yes|no)\b/gi;

/**
 * The tokens may begin with thinking that the reply's text leaves out. So the deciding word is found in the text, and
 * its token by counting each yes and no from the end.
 */
function verdictToken(reply: string, tokens: Token[], verdict: Label) {
  const text = replyOf(reply);
  const spelt = tokens.map(({ token }) => token).join("");
  let [passed, end] = [0, 0];
  const words = Array.from(spelt.matchAll(YES_OR_NO), ({ index }) => {
    while (end <= index) end += tokens[passed++].token.length;
    return tokens[passed - 1];
  });
  for (const pattern of BEFORE_VERDICT) {
    const match = [...text.matchAll(pattern)].at(-1);
    if (!match) continue;
    const fromEnd = [...text.slice(match.index + match[0].length).matchAll(YES_OR_NO)].length;
    const found = words.at(Math.max(words.length - fromEnd, 0));
    if (found && sideOf(found.token) === verdict) return found;
  }
  return null;
}

/** Servers write −9999 for "next to none". */
const LEAST_LOGPROB = -100;
/** Log-odds are capped here. Beyond it probabilities round to 1, and would rank rows differently from the logits. */
export const SUREST = 30;

/**
 * log P(YES) − log P(NO) at the token that gives the verdict, each summed over its spellings. A side that the server
 * does not list is taken to be as likely as the last token that it does. Null where no YES or NO gives the verdict.
 */
export function logOddsOf({ text, tokens }: Reply, verdict: Label): number | null {
  const chosen = tokens && verdictToken(text, tokens, verdict);
  if (!chosen) return null;
  const rivals = chosen.rivals ?? [];
  const listed = rivals.some(({ token }) => token === chosen.token) ? rivals : [...rivals, chosen];
  const chances = listed.map(({ logprob }) => Math.exp(Math.max(logprob, LEAST_LOGPROB)));
  const unlisted = listed.length > 1 ? Math.min(...chances) : Math.max(1 - chances[0], Math.exp(LEAST_LOGPROB));
  const [no, yes] = [0, 1].map(
    (side) =>
      chances.reduce((sum, chance, at) => sum + (sideOf(listed[at].token) === side ? chance : 0), 0) || unlisted,
  );
  return Math.max(-SUREST, Math.min(SUREST, Math.log(yes) - Math.log(no)));
}
