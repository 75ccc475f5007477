import { Lexer } from "./lexer.js";

/**
 * C or C++ without its comments, and with one space wherever whitespace or a comment parted two tokens. Literals stay
 * as they are. A line break stays where the meaning needs it: around a preprocessor line, and after an open literal.
 */
export function compact(source: string): string {
  const pieces: string[] = [];
  let previous = { end: -1, endsWithItsLine: false };
  for (const lexer = new Lexer(source); lexer.nextCode(); ) {
    if (previous.end >= 0 && lexer.start > previous.end) {
      pieces.push(lexer.firstOnLine && (lexer.inDirective || previous.endsWithItsLine) ? "\n" : " ");
    }
    pieces.push(lexer.text());
    previous = { end: lexer.end, endsWithItsLine: lexer.inDirective || !lexer.closed };
  }
  return pieces.join("");
}
