import type { Language } from "../../languages/language.js";

/** The counts that are simply of these tokens, or of their counterparts in another language. */
const TOKEN_GROUPS = {
  branches: "if else ?",
  cases: "switch case default",
  loops: "for while do",
  jumps: "goto break continue",
  returns: "return",
  statements: ";",
  blocks: "{",
  subscripts: "[",
  members: "-> .",
  stars: "*",
  ampersands: "&",
  arithmetic: "+ - / % += -= *= /= %= ++ --",
  bitwise: "| ^ ~ << >> &= |= ^= <<= >>=",
  comparisons: "< <= > >=",
  equalities: "== !=",
  logical: "&& || !",
  assignments: "=",
  sizeofs: "sizeof",
  integerTypes: "char short int long unsigned size_t ssize_t",
  allocations: "malloc calloc realloc alloca strdup new free delete",
  copies: "memcpy memmove memset strcpy strncpy strcat strncat sprintf vsprintf snprintf gets",
};

const OTHER_COUNTS = ["lines", "tokens", "distinctNames", "calls", "numbers", "strings", "comments", "depth"] as const;

export const CODE_COUNT_NAMES: readonly string[] = [...Object.keys(TOKEN_GROUPS), ...OTHER_COUNTS];

const GROUP_OF_TOKEN = new Map(
  Object.values(TOKEN_GROUPS).flatMap((tokens, group) => tokens.split(" ").map((token) => [token, group] as const)),
);

/** A distinct token, other than a comment. */
export interface Word {
  text: string;
  /** Its index in the dictionary. */
  place: number;
  /** The word list of the last function that had it. `times` and `isIdentifier` describe its use in that function. */
  lastIn: Word[] | null;
  times: number;
  isIdentifier: boolean;
}

/**
 * A function's counts, in the order of `CODE_COUNT_NAMES`, and its distinct words. Sharing a `dictionary` between
 * functions saves making most of those words again.
 */
export function countCode(func: string, language: Language, dictionary = new Map<string, Word>()) {
  const { keywords, counterparts } = language;
  const words: Word[] = [];
  let [lines, tokens, calls, numbers, strings, comments, depth, deepest] = [0, 0, 0, 0, 0, 0, 0, 0];
  let identifier: string | null = null;
  for (const lexer = language.lexer(func); lexer.next(); ) {
    const { kind } = lexer;
    if (kind === "comment") {
      comments++;
      continue;
    }
    const text = lexer.text();
    let word = dictionary.get(text);
    if (!word) {
      word = { text, place: dictionary.size, lastIn: null, times: 0, isIdentifier: false };
      dictionary.set(text, word);
    }
    if (word.lastIn !== words) {
      word.lastIn = words;
      word.times = 0;
      word.isIdentifier = false;
      words.push(word);
    }
    word.times++;
    tokens++;
    if (lexer.firstOnLine) lines++;
    if (kind === "identifier") word.isIdentifier = true;
    else if (kind === "number") numbers++;
    else if (kind === "string") strings++;
    // V8 compares single characters inline, and longer strings through a call.
    const character = text.length === 1 ? text[0] : "";
    if (character === "(" && depth > 0 && identifier !== null && !keywords.has(identifier)) calls++;
    else if (character === "{") deepest = Math.max(deepest, ++depth);
    else if (character === "}") depth--;
    identifier = kind === "identifier" ? text : null;
  }
  const groups = Object.values(TOKEN_GROUPS).map(() => 0);
  let distinctNames = 0;
  for (const { text, times, isIdentifier } of words) {
    const group = GROUP_OF_TOKEN.get(counterparts.get(text) ?? text);
    if (group !== undefined) groups[group] += times;
    if (isIdentifier && !keywords.has(text)) distinctNames++;
  }
  const others = { lines, tokens, distinctNames, calls, numbers, strings, comments, depth: deepest };
  return { counts: [...groups, ...OTHER_COUNTS.map((name) => others[name])], words };
}
