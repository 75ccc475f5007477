import type { Input } from "../../data/input.js";
import { c } from "../../languages/c/c.js";
import { languageOf } from "../../languages/languages.js";
import { hashOfText, type TokenKind } from "../../languages/token-reader.js";

/** The number of columns that features are hashed into. */
export const WIDTH = 2 ** 20;

/** The lines of a function that hold code. Line i has the columns from `offsets[i]` up to `offsets[i + 1]`, each once. */
export interface LineFeatures {
  /** Their numbers, from 1. */
  lines: number[];
  offsets: Int32Array;
  columns: Int32Array;
}

interface CodeToken {
  hash: number;
  /** The same as `hash`, except that a name or a literal is replaced by its kind. */
  shape: number;
  /** The token's text, if it is a name and not a keyword. */
  name?: string;
  parts: readonly number[];
}

interface CodeLine {
  number: number;
  tokens: CodeToken[];
}

const EDGE: CodeToken = { hash: 0, shape: 0, parts: [] };
const [OPENING, CLOSING, ASSIGN] = ["{", "}", "="].map((text) => hashOfText(text));
const COMPARISONS = new Set(["<", ">", "<=", ">=", "==", "!="].map((text) => hashOfText(text)));

/** `maxBuf_len2` has the parts max, buf and len. */
function partsOf(name: string): number[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((part) => hashOfText(part.toLowerCase()));
}

function tokenOf(text: string, kind: TokenKind, keywords: ReadonlySet<string>): CodeToken {
  const hash = hashOfText(text);
  if (kind === "operator" || keywords.has(text)) return { hash, shape: hash, parts: [] };
  const shape = hashOfText(`<${kind}>`);
  return kind === "identifier" ? { hash, shape, name: text, parts: partsOf(text) } : { hash, shape, parts: [] };
}

/** Neither comments nor the text of a string count, so nothing is left of whitespace but where lines end. */
function codeLines(row: Input): CodeLine[] {
  const { keywords, lexer: lexerOf } = languageOf(row) ?? c;
  const lines: CodeLine[] = [];
  const known = new Map<string, CodeToken>();
  let [number, end] = [0, -1];
  for (const lexer = lexerOf(row.func); lexer.nextCode(); ) {
    for (; end < lexer.start; number++) end = (row.func.indexOf("\n", end + 1) + 1 || Infinity) - 1;
    if (lines.at(-1)?.number !== number) lines.push({ number, tokens: [] });
    const { kind } = lexer;
    const text = kind === "string" ? '""' : lexer.text();
    const token = known.get(text) ?? tokenOf(text, kind, keywords);
    known.set(text, token);
    lines[lines.length - 1].tokens.push(token);
  }
  return lines;
}

function mix(a: number, b: number): number {
  const hash = Math.imul(Math.imul(a, 0x9e3779b1) ^ (a >>> 15) ^ b, 0x85ebca6b);
  return hash ^ (hash >>> 13);
}

/** 0, 1, 2–3, 4–7 and so on. */
const octave = (count: number) => 32 - Math.clz32(count);

/** Adds a feature to the current line: up to three numbers, and a `family` that keeps it apart from other features. */
type Add = (family: number, first: number, second?: number, third?: number) => void;

const tokenAt = (tokens: readonly CodeToken[], at: number) => (at >= 0 && at < tokens.length ? tokens[at] : EDGE);

function addOwn(tokens: readonly CodeToken[], add: Add): void {
  for (let at = 0; at <= tokens.length; at++) {
    const before = tokenAt(tokens, at - 1);
    const token = tokenAt(tokens, at);
    const after = tokenAt(tokens, at + 1);
    add(1, token.hash);
    add(2, before.hash, token.hash);
    add(3, before.shape, token.shape, after.shape);
    for (const part of token.parts) add(4, part);
  }
  add(5, octave(tokens.length));
  add(
    6,
    tokens.reduce((hash, { shape }) => mix(hash, shape), 0),
  );
}

/** An inserted check follows one line and precedes the next, so both matter. `side` is 0 before and 1 after. */
function addNeighbour(own: readonly CodeToken[], tokens: readonly CodeToken[], side: number, add: Add): void {
  const [first, last] = [tokenAt(tokens, 0), tokenAt(tokens, tokens.length - 1)];
  add(7, side, mix(first.shape, last.shape), own[0].shape);
  for (const [at, token] of tokens.entries()) {
    add(8, side, token.shape, tokenAt(tokens, at + 1).shape);
    for (const part of token.parts) add(9, side, part);
  }
}

/** What has become of a name on the lines so far. */
interface Use {
  uses: number;
  isParameter: boolean;
  compared: boolean;
  /** The place of the line that last assigned to it. */
  assigned?: number;
}

function addUses(
  tokens: readonly CodeToken[],
  place: number,
  inBody: boolean,
  names: Map<string, Use>,
  add: Add,
): void {
  const compares = tokens.some(({ hash }) => COMPARISONS.has(hash));
  for (const [at, { name }] of tokens.entries()) {
    if (!name) continue;
    const [before, after] = [tokenAt(tokens, at - 1), tokenAt(tokens, at + 1)];
    const use = names.get(name) ?? { uses: 0, isParameter: !inBody, compared: false };
    const since = use.assigned === undefined ? 0 : 1 + Math.min(3, octave(place - use.assigned));
    const state = 4 * since + 2 * Number(use.isParameter) + Number(use.compared);
    add(10, state, after.shape);
    add(11, state, Math.min(3, octave(use.uses)), tokens[0].shape);
    add(12, Math.min(3, octave(use.uses)), before.shape, after.shape);
    use.uses++;
    use.compared ||= compares;
    if (after.hash === ASSIGN) Object.assign(use, { assigned: place, compared: false });
    names.set(name, use);
  }
}

/** Marks the columns that the current line already has. It is cleared after each line. */
const TAKEN = new Uint8Array(WIDTH);

/** A language without a lexer of its own is read as C. */
export function lineFeatures(row: Input): LineFeatures {
  const lines = codeLines(row);
  const [offsets, columns]: number[][] = [[0], []];
  const names = new Map<string, Use>();
  const add: Add = (family, first, second = 0, third = 0) => {
    const column = mix(mix(mix(family, first), second), third) & (WIDTH - 1);
    if (!TAKEN[column]) columns.push(column);
    TAKEN[column] = 1;
  };
  let [depth, inBody] = [0, false];
  for (const [place, { tokens }] of lines.entries()) {
    addOwn(tokens, add);
    for (const side of [0, 1]) addNeighbour(tokens, lines[place + 2 * side - 1]?.tokens ?? [], side, add);
    addUses(tokens, place, inBody, names, add);
    add(13, Math.min(depth, 5), tokens[0].shape);
    add(14, Math.floor((8 * place) / lines.length));
    for (const { hash } of tokens) {
      depth += Number(hash === OPENING) - Number(hash === CLOSING);
      inBody ||= hash === OPENING;
    }
    for (let at = offsets[place]; at < columns.length; at++) TAKEN[columns[at]] = 0;
    offsets.push(columns.length);
  }
  return {
    lines: lines.map(({ number }) => number),
    offsets: Int32Array.from(offsets),
    columns: Int32Array.from(columns),
  };
}
