import { bracketStep, type Lexeme, type Lexicon, type Lexing, withImplied } from "../syntax/lex.js";

const STRING_OPENING = /(?:[rR]?[bBfFtT]|[bBfFtT]?[rR]|[uU])?(?:"""|'''|"|')/y;
const FORMATTED = /[ft]/i;
const LINE_SPLICE = /\\\r?\n/y;
const DOCSTRING = /^[rRuU]?(?:"""|''')/;

export const PYTHON_LEXICON: Lexicon = {
  delimiters: [{ kind: "comment", open: "#", raw: true }],
  operators: "** // << >> <= >= == != -> := += -= *= /= %= &= |= ^= @= **= //= <<= >>= ...",
  special(lexing) {
    const splice = lexing.endOf(LINE_SPLICE);
    if (splice) lexing.at = splice;
    return splice > 0 || readString(lexing);
  },
  layout(tokens, source) {
    markDocstrings(tokens, source);
    return withBlocks(tokens, source);
  },
};

/** An f-string is one token, since a space in one of its fields may be printed. */
function readString(lexing: Lexing): boolean {
  const from = lexing.endOf(STRING_OPENING);
  if (!from) return false;
  const open = lexing.source.slice(lexing.at, from);
  const close = open.replace(/^\w+/, "");
  const readFormatted = () => {
    const end = endOfString(lexing, lexing.at);
    if (end) lexing.take("string", end);
    return end > 0;
  };
  if (!FORMATTED.test(open) || !lexing.guess(readFormatted)) {
    lexing.readDelimited({ kind: "string", open, close, multiline: close.length > 1 }, from);
  }
  return true;
}

/** Since Python 3.12 a field may hold its string's own quotes. 0 where the string does not end. */
function endOfString(lexing: Lexing, start: number): number {
  const { source } = lexing;
  const from = lexing.endOf(STRING_OPENING, start);
  const open = source.slice(start, from);
  const [close, hasFields] = [open.replace(/^\w+/, ""), FORMATTED.test(open)];
  /** For each open bracket, whether text follows it, as in a format after its colon, and not code. */
  const inText: boolean[] = [];
  for (let at = from; at < source.length; at++) {
    const character = source[at];
    if (inText.at(-1) ?? true) {
      if (source.startsWith(close, at)) return at + close.length;
      if (character === "\n" && close.length === 1) return 0;
      if (character === "\\" ? !/[{}]/.test(source[at + 1]) : inText.length === 0 && source.startsWith("{{", at)) at++;
      else if (character === "{" && hasFields) inText.push(false);
      else if (character === "}") inText.pop();
    } else if (character === '"' || character === "'") {
      const end = lexing.nested(() => endOfString(lexing, /f/i.test(source[at - 1]) ? at - 1 : at));
      if (!end) return 0;
      at = end - 1;
    } else if (character === "#") at = lexing.endOf(/.*/y, at);
    else if ("([{".includes(character)) inText.push(false);
    else if (")]}".includes(character)) inText.pop();
    else if (character === ":" && inText.length === 1) inText[0] = true;
  }
  return 0;
}

/** The width of the whitespace before a token that starts its line. A tab goes to the next multiple of 8. */
function indentOf({ start }: Lexeme, source: string): number {
  let from = start;
  while (source[from - 1] === " " || source[from - 1] === "\t") from--;
  let width = 0;
  for (let at = from; at < start; at++) width += source[at] === "\t" ? 8 - (width % 8) : 1;
  return width;
}

/** A triple-quoted string that is a statement by itself is a comment, unless its block ends with it and may need it. */
function markDocstrings(tokens: readonly Lexeme[], source: string): void {
  const code = tokens.filter(({ kind }) => kind !== "comment");
  let depth = 0;
  for (const [at, token] of code.entries()) {
    depth = Math.max(0, depth + bracketStep(token));
    const next = code[at + 1];
    if (depth > 0 || !token.firstOnLine || !next?.firstOnLine || !DOCSTRING.test(token.text)) continue;
    if (indentOf(next, source) === indentOf(token, source)) token.kind = "comment";
  }
}

function withBlocks(tokens: Lexeme[], source: string): Lexeme[] {
  const indents: number[] = [];
  let depth = 0;
  let inDecorators = true;
  return withImplied(tokens, (code, at) => {
    const [token, next] = [code[at], code[at + 1]];
    if (at === 0) indents.push(indentOf(token, source));
    if (at === 0 || token.lead) inDecorators &&= token.text === "@";
    depth = Math.max(0, depth + bracketStep(token));
    if (next && (depth > 0 || !next.firstOnLine)) return "";
    const width = next ? indentOf(next, source) : 0;
    // A dataset may have taken the indentation off a method's first line alone.
    if (inDecorators) indents[0] = width;
    let implied = token.text === ":" || token.text === ";" ? "" : ";";
    for (; indents.length > 1 && width < indents[indents.length - 1]; indents.pop()) implied += "}";
    if (width > indents[indents.length - 1]) {
      indents.push(width);
      implied += "{";
    }
    if (next) next.lead = `\n${" ".repeat(indents.length - 1)}`;
    return implied;
  });
}
