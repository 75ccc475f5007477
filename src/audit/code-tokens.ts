import { createHash } from "node:crypto";
import type { Input } from "../data/input.js";
import { c } from "../languages/c/c.js";
import type { BracketCount } from "../languages/c/describe-break.js";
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

/** Each row as it is lexed. A row takes the language of any exact copy that states one, or the copy would be missed. */
export function comparedInputs(rows: readonly Input[]): Input[] {
  const stated = new Map(rows.filter((row) => !isC(row)).map((row) => [row.func, row.language]));
  return rows.map(({ func }) => ({ func, language: stated.size > 0 ? stated.get(func) : undefined }));
}

/**
 * The tokens by which a row is compared with others. Code in an unknown language becomes a two-token hash of its text.
 * That is too short for a 5-gram, so it equals its exact copies and resembles nothing else.
 */
export function comparableTokens(row: Input): Int32Array {
  return borrowedTokens(row).slice();
}

let scratch = new Int32Array(0);

/** Like `comparableTokens`, but in a buffer that the next call overwrites. `brackets` is fed each token. */
export function borrowedTokens(row: Input, brackets?: BracketCount): Int32Array {
  const { func } = row;
  const language = languageOf(row);
  if (!language && func.trim() !== "") {
    const digest = createHash("sha256").update(func).digest();
    return Int32Array.of(digest.readInt32LE(0), digest.readInt32LE(4));
  }
  // Counting implied tokens, such as Python's indents, a text may have more tokens than characters.
  if (scratch.length < 2 * func.length) scratch = new Int32Array(4 * func.length);
  const tokens = scratch;
  let count = 0;
  const keep = (lexer: TokenReader, hash: number) => {
    tokens[count++] = hash;
    if (lexer.source === func) brackets?.follow(lexer);
  };
  forEachCodeToken(func, keep, language ?? c);
  return tokens.subarray(0, count);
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
