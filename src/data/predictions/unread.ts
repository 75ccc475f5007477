import type { Predictions } from "./options.js";
import { replyOf } from "./reply.js";

/** The mark that is appended to a response which is known to have no verdict. */
export const MARKS = { "cut-off": " [cut off]", refused: " [refused]", "no-verdict": " [no verdict]" };

/** The openings of replies that are not answers: a missing value, an error that a script saved, or a refusal. */
const NO_ANSWER = [
  /^\W*(?:nan|null|none|n\/a|-1)?\W?$/i,
  /^\W*(?:(?:api |http )?[\w.]*(?:error|exception)(?: code)?\b(?! [a-z])|traceback|no (?:response|answer)\b)/i,
  /^[^.]{0,60}\b(?:timed out|timeout\W*$|rate.limit|(?:request|call) failed|context length|api key|an error occurred)/i,
  /^.{0,40}\bI(?: am|['’]m)? (?:can(?:not|['’]t)|won['’]t|will not|unable to|not able to) (?:help|assist|comply|provide|fulfil)/i,
];

/** The rows that have no prediction, but whose response may hold a verdict that our rules could not read. */
export function unreadRows({ scores, responses = [] }: Predictions): number[] {
  return [...responses.keys()].filter((row) => {
    if (!Number.isNaN(scores[row]) || Object.values(MARKS).some((mark) => responses[row].endsWith(mark))) return false;
    const opening = replyOf(responses[row]).trim().slice(0, 200);
    return !NO_ANSWER.some((pattern) => pattern.test(opening));
  });
}
