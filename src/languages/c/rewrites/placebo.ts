import { diffArrays } from "diff";
import { linesOf } from "../../../data/changed-lines.js";
import type { Random } from "../../../support/random.js";
import { lineStarts, withoutWhitespace } from "../../../support/text.js";
import { applyEdits, type Choices, type Edit, type Rewrite } from "../../rewrite.js";
import { Lexer } from "../lexer.js";
import { outermost } from "./code.js";
import { localNames } from "./scopes.js";
import { insertAt, type ParsedFunction, parseFunction } from "./statements.js";

/** A placebo's growth may miss the fix's by this share of it, or by `SLACK` characters if that is more. */
const TOLERANCE = 0.25;
const SLACK = 8;
/** How many lines from a hunk its stand-in may go. */
const REACH = 3;

/** Sizes count the characters that are not whitespace. */
const sizeOf = (text: string) => withoutWhitespace(text).length;

interface Shape {
  code: number;
  comments: number;
  ifs: number;
  statements: number;
}

/** A run of changed lines. Its shape is what the fix adds there, less what it removes. */
interface Hunk extends Shape {
  /** The offsets of the lines that it replaces, which are equal for an insertion. */
  start: number;
  end: number;
  /** The tokens of its new lines. */
  added: string[];
}

/** Lexes the whole text, since a line alone may lie inside a comment. */
function tokensByLine(func: string): { text: string; isComment: boolean }[][] {
  const lines = linesOf(func).map((): { text: string; isComment: boolean }[] => []);
  let [line, lineEnd] = [0, func.indexOf("\n")];
  for (const lexer = new Lexer(func); lexer.next(); ) {
    for (; lineEnd >= 0 && lineEnd < lexer.start; line++) lineEnd = func.indexOf("\n", lineEnd + 1);
    for (const [more, text] of linesOf(lexer.text()).entries()) {
      lines[line + more].push({ text, isComment: lexer.kind === "comment" });
    }
  }
  return lines;
}

function hunksOf(func: string, fixed: string): Hunk[] {
  const [before, after] = [func, fixed].map(tokensByLine);
  const starts = [...lineStarts(func), func.length + 1];
  const hunks: Hunk[] = [];
  let [old, fresh, inHunk] = [0, 0, false];
  for (const { added, removed, count } of diffArrays(
    linesOf(func).map(withoutWhitespace),
    linesOf(fixed).map(withoutWhitespace),
  )) {
    if (added || removed) {
      const start = starts[old];
      if (!inHunk) hunks.push({ start, end: start, added: [], code: 0, comments: 0, ifs: 0, statements: 0 });
      const [hunk, sign] = [hunks[hunks.length - 1], added ? 1 : -1];
      for (const { text, isComment } of (added
        ? after.slice(fresh, fresh + count)
        : before.slice(old, old + count)
      ).flat()) {
        hunk[isComment ? "comments" : "code"] += sign * sizeOf(text);
        if (isComment) continue;
        if (text === "if") hunk.ifs += sign;
        if (text === ";") hunk.statements += sign;
        if (added) hunk.added.push(text);
      }
      if (removed) hunk.end = starts[old + count];
    }
    inHunk = added || removed;
    if (!added) old += count;
    if (!removed) fresh += count;
  }
  return hunks;
}

/** A false condition of about `size` characters. It holds only numbers, since any name may sway a detector by itself. */
function neverTrue(random: Random, size: number): string {
  const terms: string[] = [];
  for (let left = size; terms.length === 0 || left > 3; left -= sizeOf(terms[terms.length - 1]) + 2) {
    const [small, large] = [1 + random.int(9), 1000 + random.int(9000)];
    const fitting = [
      `${small} < 0`,
      `${small} >= ${large}`,
      `(${large} - ${small}) == 0`,
      `${large} + ${small} <= ${large - small}`,
      `${large} / ${small} > ${large + small}`,
    ].filter((term, place) => place === 0 || sizeOf(term) <= left);
    terms.push(random.pick(fitting.slice(-3)));
  }
  return terms.join(" || ");
}

/**
 * The hunk's `return`, `goto`, `break` and `continue` statements that are also valid in the vulnerable function, since
 * they name nothing that the fix declares.
 */
function exitsOf({ added }: Hunk, { tokens, text }: ParsedFunction): string[] {
  const addsLoop = added.some((word) => /^(?:for|while|do|switch)$/.test(word));
  const isConstant = (word: string) => /^(?:-|\d\w*|[A-Z][A-Z\d_]+|true|false|nullptr)$/.test(word);
  return added.flatMap((word, at) => {
    if (!/^(?:return|goto|break|continue)$/.test(word) || !added.includes(";", at)) return [];
    const rest = added.slice(at + 1, added.indexOf(";", at));
    const hasLabel = () => tokens.some((token, place) => token.text === rest[0] && text(place + 1) === ":");
    const isUsable =
      word === "return"
        ? rest.every(isConstant)
        : word === "goto"
          ? rest.length === 1 && hasLabel()
          : rest.length === 0 && !addsLoop;
    return isUsable ? [`${[word, ...rest].join(" ").replace(/^return - /, "return -")};`] : [];
  });
}

/** As many guards and statements as the hunk adds, as far as `size` allows. No guard is ever taken. */
function idleLines(hunk: Hunk, size: number, parsed: ParsedFunction, random: Random): string[] {
  const exits = exitsOf(hunk, parsed);
  const idle = "(void)(@);";
  const guards = Array.from({ length: hunk.ifs }, (_, guard) => ["if (@) {", `\t${exits[guard] ?? idle}`, "}"]);
  const others = Array.from({ length: hunk.statements - guards.length }, () => [idle]);
  const pieces = [...guards, ...others];
  // Each `@` becomes a condition of at least 3 characters.
  const leastOf = (piece: string[]) => sizeOf(piece.join("").replaceAll("@", "@@@"));
  let least = pieces.reduce((sum, piece) => sum + leastOf(piece), 0);
  while (pieces.length > 1 && least > size) least -= leastOf(pieces.pop() ?? []);
  const lines = pieces.length > 0 ? pieces.flat() : [idle];
  let slots = lines.filter((line) => line.includes("@")).length;
  let left = size - sizeOf(lines.join("")) + slots;
  return lines.map((line) =>
    line.replace("@", () => {
      const condition = neverTrue(random, left / slots--);
      left -= sizeOf(condition);
      return condition;
    }),
  );
}

/** An edit within a statement that the hunk changes: a clause more in its condition, or parentheses around an operand. */
function editWithin(hunk: Hunk, size: number, parsed: ParsedFunction, random: Random): Edit | null {
  const { tokens, text } = parsed;
  const open = parsed.conditions.find(
    (at) => tokens[at].start < hunk.end && tokens[tokens[at].partner].start >= hunk.start,
  );
  if (open !== undefined && size >= 4 && hunk.end > hunk.start) {
    const close = tokens[open].partner;
    // Compilers warn of an `&&` beside an `||`.
    const isConjunction = outermost(tokens, open + 1, close).some((at) => text(at) === "&&");
    const clause = isConjunction ? ` && !(${neverTrue(random, size - 5)})` : ` || ${neverTrue(random, size - 2)}`;
    return { start: tokens[close].start, end: tokens[close].start, text: clause };
  }
  if (size > SLACK) return null;
  const declared = new Set(parsed.declarations.map(({ name }) => name));
  const variables = new Set([...localNames(parsed).values()].flat().filter((at) => !declared.has(at)));
  const operand = tokens.find(({ start, text: word }, at) => {
    if (start < hunk.start || start >= hunk.end || at < parsed.body) return false;
    const isOperand = /^(?:[-+=!<>]?=|[-+/%<>]|&&|\|\||return)$/.test(text(at - 1)) || /^(?:->|\.)$/.test(text(at + 1));
    return isOperand && (variables.has(at) || /^\d/.test(word));
  });
  return operand ? { start: operand.start, end: operand.end, text: `(${operand.text})` } : null;
}

function standIn(func: string, hunk: Hunk, scale: number, parsed: ParsedFunction, choices: Choices): Edit[] {
  const random = choices.random("placebo", hunk.start);
  const [code, comments] = [hunk.code * scale, hunk.comments * scale];
  const addsStatements = hunk.ifs > 0 || hunk.statements > 0;
  const within = addsStatements ? null : editWithin(hunk, code, parsed, random);
  const lines = !within && code > SLACK ? idleLines(hunk, code, parsed, random) : [];
  if (comments > SLACK) {
    const words = choices.comment().split(" ");
    const comment: string[] = [];
    for (let left = comments - 4; left > 0; left -= comment[comment.length - 1].length) {
      comment.push(words[comment.length % words.length]);
    }
    lines.unshift(`/* ${comment.join(" ")} */`);
  }
  const placeOf = (before: number) => parsed.tokens[before].start;
  const gaps = parsed.gaps.filter(({ afterJump }) => !afterJump);
  const next = gaps.findIndex(({ before }) => placeOf(before) >= hunk.start);
  const linesAway = (at: number) => linesOf(func.slice(Math.min(at, hunk.start), Math.max(at, hunk.start))).length - 1;
  const [gap] = (next < 0 ? gaps.slice(-1) : gaps.slice(Math.max(0, next - 1), next + 1).reverse())
    .filter(({ before }) => linesAway(placeOf(before)) <= REACH)
    .sort((a, b) => linesAway(placeOf(a.before)) - linesAway(placeOf(b.before)));
  return [...(within ? [within] : []), ...(gap && lines.length > 0 ? [insertAt(func, parsed, gap, lines)] : [])];
}

/**
 * A change that does nothing, where the real fix goes and of its size and shape. It only adds to the vulnerable
 * function, so the bug stays. Null where no such change comes near the fix's size, as when the fix removes code.
 */
export const placebo: Rewrite = {
  name: "placebo",
  apply(func, choices, fixed = func) {
    if (withoutWhitespace(func) === withoutWhitespace(fixed)) return func;
    const parsed = parseFunction(func);
    if (!parsed) return null;
    const hunks = hunksOf(func, fixed);
    const growth = sizeOf(fixed) - sizeOf(func);
    // The placebo only adds, so it adds less to make up for what the fix removes.
    const gross = hunks.reduce((sum, { code, comments }) => sum + Math.max(0, code) + Math.max(0, comments), 0);
    const scale = Math.max(0, growth) / (gross || 1);
    const edits = hunks.flatMap((hunk) => standIn(func, hunk, scale, parsed, choices));
    const result = applyEdits(func, edits);
    const miss = Math.abs(sizeOf(result) - sizeOf(fixed));
    return edits.length > 0 && miss <= Math.max(SLACK, TOLERANCE * growth) ? result : null;
  },
};
