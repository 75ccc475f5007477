import { stripVTControlCharacters } from "node:util";
import { lineNumbersOf } from "../rows/stated-lines.js";

const THINKING = "think|thinking|thought|reasoning|scratchpad";
const THINKING_BLOCK = new RegExp(`<(${THINKING})>[^]*?</\\1>`, "gi");
const THINKING_END = new RegExp(`</(?:${THINKING})>|\\[/think\\]|<\\|channel\\|>final<\\|message\\|>`, "i");
const THINKING_START = new RegExp(`<(?:${THINKING})>|\\[think\\]|<\\|channel\\|>analysis`, "i");

/** Such as `3`, `L3`, `line 3` or `3 to 5`, but not the start of `3rd` or `3.5`. */
const ITEM = String.raw`["'\x60*]{0,3}(?:lines? ?|L|#)?\d+(?: ?(?:[-–]|to|through) ?L?\d+)?(?!\w|\.\d)["'\x60*]{0,3}(?: \([^()\n]{0,80}\))?`;
const LIST = `${ITEM}(?:(?: ?[,;] ?(?:and )?| and | )${ITEM})*`;
const KIND = "(?:(?:vulnerable|suspect|suspicious|affected|flawed|flaw|buggy|faulty)[ _])?";
/** A label such as `Vulnerable lines:`, at the start of a line or a clause, or as a key in JSON. */
const LABEL = String.raw`(?<=(?:^|[.,;|{(!]|\b(?:yes|no))[ \t>#*_"'\x60-]{0,8})${KIND}line(?:s|\(s\))?(?:[ _]numbers?)?[*_"'\x60 ]{0,4}[:=][*_ \t]{0,8}`;
const VALUE = String.raw`(?:\[[^\]]{0,2000}\]|${LIST}|\s{1,4}${LIST}\.?$|(?:\r?\n[ \t]*[-*] ${ITEM}.*)+|(?:none|n/a)\b|$)`;

/** A quick test that spares compiling the two patterns below, which takes 30 ms. */
const NAMES_LINES = /line/i;
const LISTED = new RegExp(`${LABEL}(${VALUE})`, "gim");
const MENTIONED = new RegExp(String.raw`\b(?:lines (${LIST})|line (${ITEM}))`, "gi");
const ONE_LIST = new RegExp(LIST, "i");
const CODE_BLOCK = /```[^`]*```/g;

/**
 * An answer without its thinking. The opening tag may be missing, since a chat template can hold it. So may the closing
 * tag, if the answer was cut off.
 */
export function replyOf(answer: string): string {
  const text = stripVTControlCharacters(answer);
  const closed = THINKING_END.test(text) ? text.replace(THINKING_BLOCK, "\n").split(THINKING_END) : [text];
  return closed[closed.length - 1].split(THINKING_START)[0];
}

function numbersIn(list: string): number[] {
  const items = list.replace(/\([^()]*\)/g, "").matchAll(/(\d+)(?: ?(?:[-–]|to|through) ?L?(\d+))?/gi);
  return Array.from(items, ([, first, last = first]) => lineNumbersOf(`${first}-${last}`) ?? []).flat();
}

/** Only the start of a bullet belongs to the list. The rest explains it. */
function listsIn(listed: string): string[] {
  return listed.startsWith("[") ? [listed] : listed.split("\n").map((line) => ONE_LIST.exec(line)?.[0] ?? "");
}

/**
 * The lines that an LLM's answer names, each once and in the answer's order. They come from its last list, such as
 * `LINES: 3, 7`, or else from mentions such as "line 3". Its thinking is ignored. Line 0 is dropped, but the rest are
 * not checked against the function.
 */
export function linesInAnswer(answer: string): number[] {
  const reply = replyOf(answer);
  if (!NAMES_LINES.test(reply)) return [];
  const listed = [...reply.matchAll(LISTED)].at(-1)?.[1];
  const lists = listed
    ? listsIn(listed)
    : Array.from(reply.replace(CODE_BLOCK, "").matchAll(MENTIONED), ([, some, one]) => some ?? one);
  return [...new Set(lists.flatMap(numbersIn))].filter((line) => line > 0);
}

/** A reply without its lists of lines, so that their numbers or `none` are not taken for a verdict. */
export function withoutLines(reply: string): string {
  return NAMES_LINES.test(reply) ? reply.replace(LISTED, "") : reply;
}
