import { Lexer } from "./lexer.js";

/**
 * C or C++ without its comments, and with one space wherever whitespace or a comment parted two tokens. Literals stay
 * as they are. A line break stays where the meaning needs it: around a preprocessor line, and after an open literal.
 */
export function compact(source: string): string {
  let text = "";
  let previous = { end: -1, endsWithItsLine: false };
  for (const lexer = new Lexer(source); lexer.nextCode(); ) {
    if (previous.end >= 0 && lexer.start > previous.end) {
      text += lexer.firstOnLine && (lexer.inDirective || previous.endsWithItsLine) ? "\n" : " ";
    }
    text += lexer.text();
    previous = { end: lexer.end, endsWithItsLine: lexer.inDirective || !lexer.closed };
  }
  return text;
}
