import { remembered } from "../../support/group-by.js";
import { literalPattern } from "../../support/text.js";
import { hashOfText, type Token, type TokenKind, TokenReader } from "../token-reader.js";

/** A token with its place. `TokenReader` describes the fields. */
export interface Lexeme extends Token {
  start: number;
  end: number;
  closed: boolean;
  firstOnLine: boolean;
  /** The whitespace to put before it in compact text, where a plain space would change the meaning. */
  lead: string | undefined;
}

/** A comment or a literal. Without `close` it ends with its line. */
export interface Delimiter {
  kind: TokenKind;
  open: string;
  close?: string;
  multiline?: boolean;
  /** Whether a backslash is a character like any other. */
  raw?: boolean;
}

export const SLASH_COMMENTS: readonly Delimiter[] = [
  { kind: "comment", open: "//", raw: true },
  { kind: "comment", open: "/*", close: "*/", multiline: true, raw: true },
];

/** How a language's text is split into tokens. */
export interface Lexicon {
  /** The first that fits is taken. */
  delimiters: readonly Delimiter[];
  /** The operators of two or more characters, separated by spaces. */
  operators: string;
  /** Reads what delimiters cannot describe, if that is what comes next. */
  special?(lexing: Lexing): boolean;
  /** Adds the tokens that layout implies, and sets `lead`. */
  layout?(tokens: Lexeme[], source: string): Lexeme[];
}

const SPACE = /\s/;
const LINE_BREAK = /[\n\r]/;
const WORD = /[\p{ID_Continue}$]+/uy;
const NUMBER = /\.?\d[\w.]*(?:(?<=[eEpP])[+-]\d[\w.]*)?/y;
/** Literals may hold code, which may hold literals. Past this depth they are plain text, or the stack would overflow. */
const DEEPEST = 200;

const operatorPatterns = new WeakMap<Lexicon, RegExp>();

function operatorPattern(lexicon: Lexicon): RegExp {
  const longestFirst = lexicon.operators.split(/\s+/).sort((a, b) => b.length - a.length);
  return new RegExp(`${longestFirst.map(literalPattern).join("|")}|[^]`, "uy");
}

/** The state of the lexer in one source. */
export class Lexing {
  readonly tokens: Lexeme[] = [];
  /** The last token that is not a comment. */
  previous: Lexeme | undefined;
  at = 0;
  /** The `lead` of the next token. */
  nextLead: string | undefined;
  private firstOnLine = true;
  private depth = 0;
  private guesses = 0;
  private guessedWrong = false;
  private readonly operators: RegExp;

  constructor(
    readonly source: string,
    private readonly lexicon: Lexicon,
  ) {
    this.operators = remembered(operatorPatterns, lexicon, operatorPattern);
  }

  /** Where a sticky pattern that matches here ends, or 0. */
  endOf(pattern: RegExp, from = this.at): number {
    pattern.lastIndex = from;
    return pattern.test(this.source) ? pattern.lastIndex : 0;
  }

  /** Makes a token of the text from here to `end`. */
  take(kind: TokenKind, end: number, closed = true): Lexeme {
    const { source, at: start, firstOnLine } = this;
    const token = { kind, text: source.slice(start, end), start, end, closed, firstOnLine, lead: this.nextLead };
    this.tokens.push(token);
    this.nextLead = undefined;
    this.firstOnLine = kind === "comment" && (firstOnLine || LINE_BREAK.test(token.text));
    if (kind !== "comment") this.previous = token;
    this.at = end;
    return token;
  }

  /** Skips whitespace, and says whether any text is left. */
  hasMore(): boolean {
    for (const { source } = this; this.at < source.length; this.at++) {
      const unit = source.charCodeAt(this.at);
      if (unit === 0x0a || unit === 0x0d) this.firstOnLine = true;
      else if (unit !== 0x20 && ((unit > 0x20 && unit < 0x80) || !SPACE.test(source[this.at]))) return true;
    }
    return false;
  }

  readToken(): void {
    if (!this.lexicon.special?.(this)) this.readPlain();
  }

  readPlain(): void {
    const { source, at } = this;
    const first = source[at];
    const isLetter = (first >= "a" && first <= "z") || (first >= "A" && first <= "Z");
    const delimiter =
      !isLetter && this.lexicon.delimiters.find(({ open }) => open[0] === first && source.startsWith(open, at));
    const number = delimiter || first > "9" || first < "." ? 0 : this.endOf(NUMBER);
    const word = delimiter || number ? 0 : this.endOf(WORD);
    if (delimiter) this.readDelimited(delimiter, at + delimiter.open.length);
    else if (number) this.take("number", number);
    else if (word) this.take("identifier", word);
    else this.take("operator", this.endOf(this.operators));
  }

  readDelimited({ kind, close, multiline, raw }: Delimiter, from: number): void {
    const { source } = this;
    let at = from;
    for (; at < source.length && (multiline || (source[at] !== "\n" && source[at] !== "\r")); at++) {
      if (source[at] === close?.[0] && source.startsWith(close, at)) return void this.take(kind, at + close.length);
      if (!raw && source[at] === "\\") at += source.startsWith("\r\n", at + 1) ? 2 : 1;
    }
    this.take(kind, Math.min(at, source.length), close === undefined);
  }

  /** Reads from an opening brace to its partner, and says whether there is one. */
  readBraced(): boolean {
    return this.nested(() => {
      for (let open = 0; this.hasMore() && !(this.guessedWrong && this.guesses > 0); ) {
        const character = this.source[this.at];
        this.readToken();
        if (character === "{") open++;
        else if (character === "}" && --open === 0) return true;
      }
      return false;
    });
  }

  /** The result of `read`, or false where the nesting is too deep. */
  nested<Result>(read: () => Result): Result | false {
    if (this.depth >= DEEPEST) return false;
    this.depth++;
    const result = read();
    this.depth--;
    return result;
  }

  /**
   * Tries `read`, and backtracks if it fails. After one failure it stops trying, since each might scan the whole
   * source.
   */
  guess(read: () => boolean): boolean {
    if (this.guessedWrong) return false;
    const [{ at, previous, firstOnLine, nextLead }, { length }] = [this, this.tokens];
    this.guesses++;
    const isRight = read();
    this.guesses--;
    if (isRight) return true;
    Object.assign(this, { at, previous, firstOnLine, nextLead, guessedWrong: true });
    this.tokens.length = length;
    return false;
  }
}

export function lex(source: string, lexicon: Lexicon): Lexeme[] {
  const lexing = new Lexing(source, lexicon);
  while (lexing.hasMore()) lexing.readToken();
  return lexicon.layout?.(lexing.tokens, source) ?? lexing.tokens;
}

/**
 * After each token of code, adds the operators that `implied` returns for it. `implied` is given all the tokens of code
 * and that token's index.
 */
export function withImplied(tokens: Lexeme[], implied: (code: Lexeme[], at: number) => string): Lexeme[] {
  const code = tokens.filter(({ kind }) => kind !== "comment");
  const all: Lexeme[] = [];
  let at = 0;
  for (const token of tokens) {
    all.push(token);
    for (const text of token.kind === "comment" ? "" : implied(code, at++)) {
      all.push({
        kind: "operator",
        text,
        start: token.end,
        end: token.end,
        closed: true,
        firstOnLine: false,
        lead: undefined,
      });
    }
  }
  return all;
}

/** 1 for an opening bracket, -1 for a closing one, else 0. */
export function bracketStep({ kind, text }: Token): number {
  if (kind !== "operator" || text.length > 1) return 0;
  return Number("([{".includes(text)) - Number(")]}".includes(text));
}

/** The code without comments, and with one space wherever tokens were apart and ask for nothing else. */
export function compactText(tokens: readonly Lexeme[]): string {
  let text = "";
  let previous: Lexeme | undefined;
  for (const token of tokens) {
    if (token.kind === "comment" || token.start === token.end) continue;
    if (previous && token.start > previous.end) text += token.lead ?? (previous.closed ? " " : "\n");
    text += token.text;
    previous = token;
  }
  return text;
}

export class ListReader extends TokenReader {
  private at = -1;

  constructor(
    source: string,
    private readonly tokens: readonly Lexeme[],
  ) {
    super(source);
  }

  next(): boolean {
    const token = this.tokens[this.at + 1];
    if (!token) return false;
    this.at++;
    ({ kind: this.kind, start: this.start, end: this.end, closed: this.closed, firstOnLine: this.firstOnLine } = token);
    return true;
  }

  text(): string {
    return this.tokens[this.at].text;
  }

  hash(): number {
    return hashOfText(this.text());
  }
}
