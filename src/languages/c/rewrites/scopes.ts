import { groupBy } from "../../../support/group-by.js";
import { MACRO_NAME, outermost } from "./code.js";
import { TAG_KEYWORD } from "./declarators.js";
import type { ParsedFunction } from "./statements.js";

/** Macros that take a member's bare name after their first argument. */
const TAKES_MEMBER = /offsetof|container_of|_entry|for_?each|field|member|struct_size|^(?:S?LIST|\w+Q|RB|HASH)_/i;
const ASSEMBLY = /^_*asm_*$/;

/** Whether a name at this token is a member's, a tag's or a namespace's, and so no variable's. */
export function isQualified({ text }: ParsedFunction, at: number): boolean {
  return /^(?:\.|->|::)$/.test(text(at - 1)) || TAG_KEYWORD.test(text(at - 1)) || text(at + 1) === "::";
}

/**
 * The tokens of each name that stands for parameters and local variables alone. A name is left out whole if any one use
 * lies outside the scopes that declare it, or may mean something else.
 */
export function localNames(parsed: ParsedFunction): Map<string, number[]> {
  const { tokens, text, body } = parsed;
  const declared = groupBy(parsed.declarations, ({ name }) => text(name));
  const mentions = [...tokens.keys()].filter((at) => tokens[at].isName && declared.has(text(at)));
  const doubtful = doubtfulNames(parsed);
  const locals = new Map<string, number[]>();
  for (const [name, all] of groupBy(mentions, text)) {
    if (doubtful.has(name) || MACRO_NAME.test(name)) continue;
    const declarations = declared.get(name) ?? [];
    const own = all.filter((at) => !isQualified(parsed, at));
    const uses = own.filter((at) => !declarations.some((declaration) => declaration.name === at));
    const inScope = (at: number) =>
      declarations.some(
        ({ name: from, until }) => from < at && at <= until && (tokens[at].conditional || !tokens[from].conditional),
      );
    // `min(a, b)` may be a macro beside a variable `min`, and `size(size)` starts with a member in a constructor.
    const isCalled = uses.some((at) => text(at + 1) === "(" || (at < body && text(at + 1) === "{"));
    const pointsToFunction = declarations.every(
      ({ name: at }) => text(at - 1) + text(at + 1) === "*)" && text(at - 2) === "(",
    );
    // Where it is a member's name too, a macro may take it as either.
    const isAmbiguous = own.length < all.length && uses.some((at) => isMacroArgument(parsed, at));
    // A name that nothing uses is either used by a macro or not a variable.
    if (uses.length > 0 && uses.every(inScope) && (!isCalled || pointsToFunction) && !isAmbiguous)
      locals.set(name, own);
  }
  return locals;
}

function isMacroArgument({ tokens, text }: ParsedFunction, at: number): boolean {
  if (!/^[(,]$/.test(text(at - 1)) || !/^[,)]$/.test(text(at + 1))) return false;
  let open = at - 1;
  while (open > 0 && tokens[open].partner <= open) open = tokens[open].partner - 1;
  return MACRO_NAME.test(text(open - 1));
}

/** Names in preprocessor lines, types' bodies, assembly and `extern` declarations; labels; members given to macros. */
function doubtfulNames({ tokens, text, directiveWords }: ParsedFunction): Set<string> {
  const names = new Set(directiveWords);
  const add = (from: number, to: number) => {
    for (let at = from; at < to; at++) names.add(text(at));
  };
  const next = (from: number, pattern: RegExp) => {
    let at = from;
    while (at < tokens.length && !pattern.test(text(at))) at++;
    return at;
  };
  for (const [at, { text: word, isName }] of tokens.entries()) {
    if (word === "extern" || word === "typedef" || ASSEMBLY.test(word)) add(at, next(at, /^;$/));
    else if (TAG_KEYWORD.test(word)) {
      const open = text(at + 2) === ":" ? next(at, /^[{;]$/) : at + (text(at + 1) === "{" ? 1 : 2);
      if (text(open) === "{") add(open, tokens[open].partner);
    } else if (!isName) continue;
    else if (text(at - 1) === "goto" || (text(at + 1) === ":" && /^[;{},:)]$/.test(text(at - 1)))) names.add(word);
    else if (text(at + 1) === "(" && TAKES_MEMBER.test(word)) {
      const close = tokens[at + 1].partner;
      for (const part of outermost(tokens, at + 2, close)) if (text(part) === ",") names.add(text(part + 1));
    }
  }
  return names;
}

/**
 * Whether code that the function does not show is likely to use its variables by name: an included file, or a macro
 * that is a whole statement and is given none of them, as `LOAD();` and `NEEDBITS(16);` are.
 */
export function hidesUses({ tokens, text, body, directiveWords, declarations }: ParsedFunction): boolean {
  if (directiveWords.has("include")) return true;
  const variables = new Set(declarations.map(({ name }) => text(name)));
  return tokens.some(({ text: word, isName }, at) => {
    if (at < body || !isName || !/^[A-Z][A-Z\d_]+$/.test(word) || !/^(?:[;{}):]|else)$/.test(text(at - 1)))
      return false;
    const end = text(at + 1) === "(" ? tokens[at + 1].partner + 1 : at + 1;
    if (text(end) !== ";" || directiveWords.has(word) || (end === at + 1 && /^[):]$/.test(text(at - 1)))) return false;
    // A macro that is given a string most likely just prints it.
    return !tokens.slice(at, end).some((token) => variables.has(token.text) || token.text.endsWith('"'));
  });
}
