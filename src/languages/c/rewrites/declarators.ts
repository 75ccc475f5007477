import { type Code, MACRO_NAME, outermost, SPECIFIER } from "./code.js";

const TYPE_KEYWORDS = new Set(
  `auto bool char char8_t char16_t char32_t class const constexpr double enum extern float int long register restrict short
  signed static struct thread_local typedef typename union unsigned void volatile wchar_t _Bool _Complex`.split(/\s+/),
);
export const TAG_KEYWORD = /^(?:struct|union|enum|class)$/;
const POINTER = /^(?:\*|&|&&)$/;
const AFTER_NAME = /^[=,;:[({)]$/;

/**
 * The names that the tokens from `from` up to `to` declare, or null where they are no declaration. No header is at hand,
 * so it goes by shape alone: `a * b;` declares, since as a product it would do nothing.
 */
export function declaredNames(code: Code, from: number, to: number): number[] | null {
  const first = declarator(code, from, to, true);
  if (first === null) return null;
  const names = [first];
  let compares = false;
  for (const at of outermost(code.tokens, first, to)) {
    // After a `<`, a comma may separate a template's arguments.
    compares ||= code.text(at) === "<";
    const name = code.text(at) === "," && !compares ? declarator(code, at + 1, to, false) : null;
    if (name !== null) names.push(name);
  }
  return names;
}

/** The name in `const struct s *name`, `map<a, b> &name` or `int (*name)(void)`. */
function declarator({ tokens, text }: Code, from: number, to: number, needsType: boolean): number | null {
  let [words, at, hasTag] = [0, from, false];
  for (; at < to; at++) {
    if (SPECIFIER.test(text(at)) && text(at + 1) === "(") {
      at = tokens[at + 1].partner;
      words++;
    } else if (tokens[at].isName || TYPE_KEYWORDS.has(text(at))) {
      hasTag ||= TAG_KEYWORD.test(text(at));
      if (text(at - 1) !== "::") words++;
    } else if (text(at) === "{" && hasTag && [1, 2].some((back) => TAG_KEYWORD.test(text(at - back)))) {
      at = tokens[at].partner;
    } else if (text(at) === "<" && words > 0) {
      at = endOfArguments({ tokens, text }, at, to);
    } else if (text(at) !== "::" && !(POINTER.test(text(at)) && (words > 0 || !needsType))) break;
  }
  if (at > to) return null;
  const pointsToFunction = text(at) === "(" && text(at + 1) === "*" && /^\)[([]$/.test(text(at + 3) + text(at + 4));
  // `free(*p)[0]` has the same shape, so the words before it must clearly be a type.
  if (pointsToFunction && (words > 1 || !tokens[at - 1]?.isName)) return tokens[at + 2].isName ? at + 2 : null;
  const name = at - 1;
  if (name < from || !tokens[name].isName || (at < to && !AFTER_NAME.test(text(at)))) return null;
  if (text(name - 1) === "::" || TAG_KEYWORD.test(text(name - 1)) || (needsType && words < 2)) return null;
  // A macro with no semicolon, such as `BEGIN_THREADS`, runs into the assignment or call on the next line.
  const followsMacro = name === from + 1 && tokens[name].firstOnLine && tokens[from].isName && /^[=([]$/.test(text(at));
  return needsType && followsMacro && (text(at) !== "[" || MACRO_NAME.test(text(from))) ? null : name;
}

/** The `>` that ends a template's arguments, or `to` where the `<` is a comparison. */
function endOfArguments({ tokens, text }: Pick<Code, "tokens" | "text">, opening: number, to: number): number {
  let depth = 0;
  for (const at of outermost(tokens, opening, to)) {
    if (/^(?:&&|\|\||\?|=)$/.test(text(at))) break;
    if (text(at) === "<") depth++;
    if (text(at) === ">" || text(at) === ">>") depth -= text(at).length;
    if (depth === 0) return at;
  }
  return to;
}
