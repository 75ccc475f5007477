import type { Predictions } from "./options.js";
import { replyOf } from "./reply.js";

/** What follows a response that is known to have no verdict. */
export const MARKS = { "cut-off": " [cut off]", refused: " [refused]", "no-verdict": " [no verdict]" };

/** How a reply opens that is no answer: a missing value, an error that a script saved in its place, or a refusal. */
const NO_ANSWER = [
  /^\W*(?:nan|null|none|n\/a|-1)?\W?$/i,
  /^\W*(?:(?:api |http )?[\w.]*(?:error|exception)(?: code)?\b(?! [a-z])|traceback|no (?:response|answer)\b)/i,
  /^[^.]{0,60}\b(?:timed out|timeout\W*$|rate.limit|(?:request|call) failed|context length|api key|an error occurred)/i,
  /^.{0,40}\bI(?: am|['’]m)? (?:can(?:not|['’]t)|won['’]t|will not|unable to|not able to) (?:help|assist|comply|provide|fulfil)/i,
];

/** The rows without a prediction whose response may hold a verdict all the same. The others are unanswered. */
export function unreadRows({ scores, responses = [] }: Predictions): number[] {
  return [...responses.keys()].filter((row) => {
    if (!Number.isNaN(scores[row]) || Object.values(MARKS).some((mark) => responses[row].endsWith(mark))) return false;
    const opening = replyOf(responses[row]).trim().slice(0, 200);
    return !NO_ANSWER.some((pattern) => pattern.test(opening));
  });
}
