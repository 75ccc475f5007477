import { KEYWORDS, Lexer } from "./lexer.js";

const MACRO = /^[A-Z][A-Z\d_]*$/;
const ATTRIBUTE = /^__(?:attribute__|declspec|printf|acquires|releases|must_hold)$/;
const WORD = /^[\w$]/;

/**
 * A function's name with its class, or null when its text shows none. It stands before the signature's first parenthesis
 * that is not a macro's. Where there are only macros, the last one names it, as `TEST(Parser,Empty)` does.
 */
export function functionName(source: string): string | null {
  const signature = signatureTokens(source);
  let macroName: string | null = null;
  for (let i = 1, depth = 0; i < signature.length; i++) {
    if (signature[i] === ")") depth--;
    if (signature[i] !== "(" || depth++ > 0) continue;
    const word = signature[i - 1];
    if (signature[i - 2] === "operator") return `operator ${word}`;
    if (!WORD.test(word) || KEYWORDS.has(word) || ATTRIBUTE.test(word)) continue;
    if (signature[i - 2] === "::") return `${signature[i - 3] ?? ""}::${word}`;
    if (!MACRO.test(word)) return word;
    macroName = word + namingArguments(signature.slice(i + 1, i + 5));
  }
  return macroName;
}

function signatureTokens(source: string): string[] {
  const signature: string[] = [];
  for (const lexer = new Lexer(source); lexer.nextCode() && lexer.text() !== "{"; ) {
    if (!lexer.inDirective) signature.push(lexer.text());
  }
  return signature;
}

/** A macro's first one or two arguments where they are bare words, unlike a function's parameters. */
function namingArguments([first, afterFirst, second, afterSecond]: string[]): string {
  const ends = (token: string) => token === "," || token === ")";
  if (!ends(afterFirst) || KEYWORDS.has(first)) return "";
  return afterFirst === "," && ends(afterSecond) ? `(${first},${second})` : `(${first})`;
}
