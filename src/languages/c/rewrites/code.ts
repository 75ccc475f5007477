import { KEYWORDS, Lexer } from "../lexer.js";

export interface CodeToken {
  text: string;
  start: number;
  end: number;
  /** An identifier that is no keyword. */
  isName: boolean;
  firstOnLine: boolean;
  /** It lies under an `#if`. */
  conditional: boolean;
  /** A preprocessor line lies between it and the token before. */
  afterDirective: boolean;
  /** For a bracket, the index of its partner; for any other token, its own. */
  partner: number;
}

/** One function without its comments and preprocessor lines. Tokens are named by their index. */
export interface Code {
  tokens: CodeToken[];
  /** A token's text, or nothing past either end. */
  text(at: number): string;
  /** The words of its preprocessor lines. */
  directiveWords: Set<string>;
  /** The brace that opens its body. */
  body: number;
  /** Its own name, which its parameters follow. Null for an operator, and where a macro defines the function. */
  name: number | null;
}

export const MACRO_NAME = /^(?:[A-Z][A-Z\d_]+|__\w+)$/;
/** Words that take a parenthesis within a type or beside a declared name. */
export const SPECIFIER = /^(?:_*(?:typeof|attribute|declspec|alignas|printf)_*|decltype|_Alignas|_Atomic|[A-Z]+_OF)$/;
const OPENING: Record<string, string> = { ")": "(", "]": "[", "}": "{" };

/** Null unless the text is one function whose brackets match when all branches of each `#if` are read in a row. */
export function readCode(func: string): Code | null {
  const tokens: CodeToken[] = [];
  const directiveWords = new Set<string>();
  const open: number[] = [];
  let [depth, afterDirective, afterHash] = [0, false, false];
  for (const lexer = new Lexer(func); lexer.next(); ) {
    const { kind, start, end, firstOnLine } = lexer;
    if (!lexer.closed && (kind === "comment" || !lexer.inDirective)) return null;
    if (kind === "comment") continue;
    const text = lexer.text();
    if (lexer.inDirective) {
      if (afterHash && /^if(?:n?def)?$/.test(text)) depth++;
      // A function may start inside a branch that opened before its text.
      if (afterHash && text === "endif") depth = Math.max(0, depth - 1);
      if (kind === "identifier") directiveWords.add(text);
      [afterHash, afterDirective] = [firstOnLine, true];
      continue;
    }
    let partner = tokens.length;
    if (text === "(" || text === "[" || text === "{") open.push(partner);
    else if (text === ")" || text === "]" || text === "}") {
      partner = open.pop() ?? -1;
      if (tokens[partner]?.text !== OPENING[text]) return null;
      tokens[partner].partner = tokens.length;
    }
    const isName = kind === "identifier" && !KEYWORDS.has(text);
    tokens.push({ text, start, end, isName, firstOnLine, conditional: depth > 0, afterDirective, partner });
    afterDirective = false;
  }
  const last = tokens.findLast(({ text }) => text !== ";");
  if (open.length > 0 || last?.text !== "}") return null;
  const body = last.partner;
  const signature = outermost(tokens, 0, body);
  if (!signature.some((at) => tokens[at].text === "(")) return null;
  // An earlier body is that of another function, or of a `try` around this one.
  if (signature.some((at) => tokens[at].text === "{" && /^[;}]$/.test(tokens[tokens[at].partner - 1].text)))
    return null;
  return { tokens, text: (at) => tokens[at]?.text ?? "", directiveWords, body, name: nameIn(tokens, signature) };
}

/** The tokens of a range that lie in none of its brackets. An opening bracket stands for all up to its partner. */
export function outermost(tokens: readonly CodeToken[], from: number, to: number): number[] {
  const found: number[] = [];
  for (let at = from; at < to; at = Math.max(at, tokens[at].partner) + 1) found.push(at);
  return found;
}

function nameIn(tokens: readonly CodeToken[], signature: readonly number[]): number | null {
  for (const at of signature) {
    const { text, isName } = tokens[at];
    if (text === "operator" || text === ":") break;
    if (isName && tokens[at + 1].text === "(" && !SPECIFIER.test(text) && !/^[A-Z\d_]+$/.test(text)) return at;
  }
  return null;
}
