import { KEYWORDS, Lexer } from "../text/lexer.js";

const MACRO = /^[A-Z][A-Z\d_]*$/;
const ATTRIBUTE = /^__(?:attribute__|declspec|printf|acquires|releases|must_hold)$/;
const WORD = /^[\w$]/;

/**
 * A function's name with its class, or null when its text shows none. It stands before the head's first parenthesis
 * that is not a macro's. Where there are only macros, the last one names it, as `TEST(Parser,Empty)` does.
 */
export function functionName(source: string): string | null {
  const head = headTokens(source);
  let macroName: string | null = null;
  for (let i = 1, depth = 0; i < head.length; i++) {
    if (head[i] === ")") depth--;
    if (head[i] !== "(" || depth++ > 0) continue;
    const word = head[i - 1];
    if (head[i - 2] === "operator") return `operator ${word}`;
    if (!WORD.test(word) || KEYWORDS.has(word) || ATTRIBUTE.test(word)) continue;
    if (head[i - 2] === "::") return `${head[i - 3] ?? ""}::${word}`;
    if (!MACRO.test(word)) return word;
    macroName = word + namingArguments(head.slice(i + 1, i + 5));
  }
  return macroName;
}

function headTokens(source: string): string[] {
  const head: string[] = [];
  for (const lexer = new Lexer(source); lexer.nextCode() && lexer.text() !== "{"; ) {
    if (!lexer.inDirective) head.push(lexer.text());
  }
  return head;
}

/** A macro's first one or two arguments where they are bare words, unlike a function's parameters. */
function namingArguments([first, afterFirst, second, afterSecond]: string[]): string {
  const ends = (token: string) => token === "," || token === ")";
  if (!ends(afterFirst) || KEYWORDS.has(first)) return "";
  return afterFirst === "," && ends(afterSecond) ? `(${first},${second})` : `(${first})`;
}
