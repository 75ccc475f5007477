import { createHash } from "node:crypto";
import type { Row } from "../data/row.js";
import { c } from "../languages/c/c.js";
import type { Language } from "../languages/language.js";
import { languageOf } from "../languages/languages.js";
import { isC } from "../languages/row-texts.js";
import { hashOfText, type TokenReader } from "../languages/token-reader.js";

const OPENING_BRACE = hashOfText("{");
const CLOSING_BRACE = hashOfText("}");

/**
 * Visits a function's tokens, without its comments. A comment that runs from inside the body to the end of the text
 * counts as code: where a dataset has lost its line breaks, the first `//` would hide the rest of the function.
 */
export function forEachCodeToken(
  source: string,
  visit: (lexer: TokenReader, hash: number) => void,
  language: Language = c,
): void {
  let depth = 0;
  for (const lexer = language.lexer(source); lexer.next(); ) {
    if (lexer.kind !== "comment") {
      const hash = lexer.hash();
      if (hash === OPENING_BRACE) depth++;
      else if (hash === CLOSING_BRACE) depth--;
      visit(lexer, hash);
    } else if (depth > 0 && lexer.end === source.length && source[lexer.start] === "/") {
      const hidden = lexer.text().replace(/\/[/*]+/g, " ");
      forEachCodeToken(hidden, visit, language);
    }
  }
}

let scratch = new Int32Array(0);

/** The hash of each of a function's tokens, without its comments. */
function codeTokens(source: string, language: Language): Int32Array {
  // With those that layout implies, a text may have more tokens than characters.
  if (scratch.length < 2 * source.length) scratch = new Int32Array(4 * source.length);
  let count = 0;
  const keep = (_: TokenReader, hash: number) => {
    scratch[count++] = hash;
  };
  forEachCodeToken(source, keep, language);
  return scratch.slice(0, count);
}

export type Languages = Map<string, string | undefined>;

/** The language of each text that is not C. A copy that states none must be read the same way, or it would be missed. */
export function otherLanguages(rows: readonly Row[]): Languages {
  return new Map(rows.filter((row) => !isC(row)).map((row) => [row.func, row.language]));
}

/**
 * The tokens by which a row is compared with others. Code in an unknown language gets a hash of its whole text, as too
 * few tokens for a 5-gram: it equals its exact copies and resembles nothing.
 */
export function comparableTokens(row: Pick<Row, "func" | "language">): Int32Array {
  const language = languageOf(row);
  if (language || row.func.trim() === "") return codeTokens(row.func, language ?? c);
  const digest = createHash("sha256").update(row.func).digest();
  return Int32Array.of(digest.readInt32LE(0), digest.readInt32LE(4));
}

/** MurmurHash3's finaliser. */
export function mix(value: number): number {
  let hash = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

/** A 53-bit hash of a sequence of tokens. */
export function sequenceKey(tokens: Int32Array): number {
  let high = tokens.length;
  let low = 0;
  for (let i = 0; i < tokens.length; i++) {
    high = mix(high + tokens[i]);
    low = Math.imul(low ^ high, 0x9e3779b1) + 1;
  }
  return (high >>> 0) * 2 ** 21 + (low >>> 11);
}
