import { languageFrom } from "../syntax/language-from.js";
import { type Lexeme, SLASH_COMMENTS, withImplied } from "../syntax/lex.js";
import { GO_REWRITING } from "./rewriting.js";

const CONTINUED = `case chan const default defer else for func go goto if import interface map package range select struct
  switch type var`;
const CONTINUED_WORDS = new Set(CONTINUED.split(/\s+/));

/** The specification's rule. It lets a semicolon be left out before a closing bracket, so none is implied there. */
function impliedSemicolon(code: Lexeme[], at: number): string {
  const [{ kind, text }, next] = [code[at], code[at + 1]];
  const ends = kind === "operator" ? /^(?:[)\]}]|\+\+|--)$/.test(text) : !CONTINUED_WORDS.has(text);
  if (!ends || !next?.firstOnLine || next.text === ")" || next.text === "}") return "";
  next.lead = "\n";
  return ";";
}

export const go = languageFrom({
  name: "go",
  title: "Go",
  extension: "go",
  aliases: /^golang$/,
  fileName: /\.go$/i,
  keywords: `${CONTINUED} break continue fallthrough return`,
  counterparts: {
    ":=": "=",
    "&^": "^",
    select: "switch",
    panic: "goto",
    len: "sizeof",
    make: "malloc",
    copy: "memcpy",
  },
  lexicon: {
    delimiters: [
      ...SLASH_COMMENTS,
      { kind: "string", open: "`", close: "`", multiline: true, raw: true },
      { kind: "string", open: '"', close: '"' },
      { kind: "character", open: "'", close: "'" },
    ],
    operators: ":= <- ... ++ -- << >> &^ <= >= == != && || += -= *= /= %= &= |= ^= <<= >>= &^=",
    layout: (tokens) => withImplied(tokens, impliedSemicolon),
  },
  nodes: { functions: ["function_declaration", "method_declaration", "func_literal"], classes: [], holders: {} },
  patterns: {
    functionName: /^func (?:\( \) )?(?!func )([\p{L}\d_]+) (?:\[ \] )?\( \)/u,
    declaration: /§ (?:, \w+ )*:= |\bvar (?:\w+ , )*§ |^func [^{]*[(,] § (?:[\w*[]|\.\.\.|, \w+ \w)/,
    logger: /^(?:\w+\.)?(?:[gk]?log|slog|logger|logrus)\.(?:Print|Trace|Debug|Info|Warn(?:ing)?|Error)(?:f|ln)?$/i,
  },
  rewriting: GO_REWRITING,
});
