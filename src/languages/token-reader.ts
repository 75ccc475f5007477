/** Keywords are identifiers here. An `operator` is any punctuation, or any other single character. */
export type TokenKind = "identifier" | "number" | "string" | "character" | "comment" | "operator";

export interface Token {
  text: string;
  kind: TokenKind;
}

/**
 * Reads a source one token at a time. It accepts any text.
 *
 *     for (const lexer = language.lexer(source); lexer.next(); ) use(lexer.kind, lexer.text());
 *
 * Where layout has meaning it is read as the operator that C would have there: `;` for a line break that ends a
 * statement, `{` and `}` around an indented block. Such a token has no width, and lies at the end of the one before.
 */
export abstract class TokenReader {
  kind: TokenKind = "operator";
  start = 0;
  end = 0;
  /** False for a literal that its line ends inside, or a comment or raw string that the source ends inside. */
  closed = true;
  /** Whether only whitespace and comments precede the token on its line. Spliced lines are one line. */
  firstOnLine = true;
  /** Whether the token is part of a preprocessor line, from its `#` on. */
  inDirective = false;

  constructor(readonly source: string) {}

  /** Moves to the next token, or returns false at the end. */
  abstract next(): boolean;

  abstract text(): string;

  /** `hashOfText` of the token's text. */
  abstract hash(): number;

  /** Moves to the next token that is not a comment. */
  nextCode(): boolean {
    while (this.next()) if (this.kind !== "comment") return true;
    return false;
  }
}

/** The signed 32-bit FNV-1a hash of the UTF-16 units from `start` to `end`. */
export function hashOfText(text: string, start = 0, end = text.length): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}
