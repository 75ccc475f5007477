import { c } from "../../languages/c/c.js";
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

/** A function's counts, in the order of `CODE_COUNT_NAMES`. */
export function codeCounts(func: string, language: Language = c): number[] {
  const { keywords, counterparts } = language;
  const groups = Object.values(TOKEN_GROUPS).map(() => 0);
  const kinds = { identifier: 0, number: 0, string: 0, character: 0, comment: 0, operator: 0 };
  const names = new Set<string>();
  let [lines, calls, depth, deepest] = [0, 0, 0, 0];
  let afterName = false;
  for (const lexer = language.lexer(func); lexer.next(); ) {
    kinds[lexer.kind]++;
    if (lexer.kind === "comment") continue;
    const token = lexer.text();
    const group = GROUP_OF_TOKEN.get(counterparts.size > 0 ? (counterparts.get(token) ?? token) : token);
    if (group !== undefined) groups[group]++;
    if (lexer.firstOnLine) lines++;
    if (token === "(" && afterName && depth > 0) calls++;
    if (token === "{") deepest = Math.max(deepest, ++depth);
    if (token === "}") depth--;
    afterName = lexer.kind === "identifier" && !keywords.has(token);
    if (afterName) names.add(token);
  }
  const others: Record<(typeof OTHER_COUNTS)[number], number> = {
    lines,
    tokens: kinds.identifier + kinds.number + kinds.string + kinds.character + kinds.operator,
    distinctNames: names.size,
    calls,
    numbers: kinds.number,
    strings: kinds.string,
    comments: kinds.comment,
    depth: deepest,
  };
  return [...groups, ...OTHER_COUNTS.map((name) => others[name])];
}
