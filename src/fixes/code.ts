import type { Input } from "../data/input.js";
import { hashOfText } from "../languages/token-reader.js";
import { Positions } from "./positions.js";

const hashesOf = (texts: string) => Int32Array.from(texts.split(" "), (text) => hashOfText(text));
const [OPEN, CLOSE, SEMICOLON, CALL, DOT, ARROW] = hashesOf("{ } ; ( . ->");
export const PUNCTUATION = new Positions(hashesOf("( ) [ ] , ; . -> = == != < > + - * & ! && ||"));

/** The lengths of the runs of tokens that are compared. Each is twice the one before. */
export const RUN_LENGTHS = [4, 8, 16, 32];
export const SHAPE_LENGTH = 8;

/** A function with a hash of each of its tokens, without comments. */
export interface Lexed extends Input {
  tokens: Int32Array;
}

/** A function as it is compared. */
export interface Code {
  /** A hash of each token that counts. A member and a variable of the same name have different hashes. */
  tokens: Int32Array;
  /** A hash of each run of `SHAPE_LENGTH`, in which only punctuation, callees and members count, and no local name. */
  shapes: Int32Array;
}

/** The places of the tokens that count: all but the braces around a single statement, which are a matter of style. */
export function significant(tokens: Int32Array): Int32Array {
  const kept = new Int32Array(tokens.length);
  const blocks: { start: number; statementsBefore: number }[] = [];
  let [count, statements] = [0, 0];
  for (let at = 0; at < tokens.length; at++) {
    if (tokens[at] === SEMICOLON) statements++;
    if (tokens[at] === OPEN) blocks.push({ start: count, statementsBefore: statements });
    const block = tokens[at] === CLOSE ? blocks.pop() : undefined;
    if (block && statements === block.statementsBefore + 1) kept.copyWithin(block.start, block.start + 1, count--);
    else kept[count++] = at;
  }
  return kept.subarray(0, count);
}

export function codeOf({ tokens: all }: Lexed): Code {
  const kept = significant(all);
  const [tokens, shape] = [new Int32Array(kept.length), new Int32Array(kept.length)];
  for (let place = 0; place < kept.length; place++) {
    const at = kept[place];
    const isMember = at > 0 && (all[at - 1] === DOT || all[at - 1] === ARROW);
    const isCallee = at + 1 < all.length && all[at + 1] === CALL;
    tokens[place] = isMember ? ~all[at] : all[at];
    if (isMember || isCallee || PUNCTUATION.of(all[at]) >= 0) shape[place] = all[at];
  }
  return { tokens, shapes: double(double(double(shape, 1), 2), 4) };
}

/** `runs[i]` hashes the `length` tokens from i. This overwrites it with a hash of twice as many. */
function double(runs: Int32Array, length: number): Int32Array {
  const count = Math.max(0, runs.length - length);
  for (let at = 0; at < count; at++)
    runs[at] = Math.imul(runs[at] ^ (runs[at] >>> 15), 0x9e3779b1 + 2 * length) + runs[at + length];
  return runs.subarray(0, count);
}

/** For each of `RUN_LENGTHS`, a hash of each run of that many tokens, by where it starts. */
export function runsOf(tokens: Int32Array): Int32Array[] {
  let runs = double(tokens.slice(), 1);
  return RUN_LENGTHS.map((length) => {
    runs = double(runs.slice(), length / 2);
    return runs;
  });
}
