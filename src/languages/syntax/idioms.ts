import type { Idioms } from "../language.js";
import type { Token } from "../token-reader.js";
import { bracketStep, type Lexeme } from "./lex.js";
import type { Patterns } from "./syntax.js";

const NAMED_CONSTANT = /^(?:true|false|null|undefined|nil|True|False|None|_*[A-Z][A-Z\d_]+)$/;
const PLACEHOLDER = /%(?:\(\w*\))?[-+ #\d.*$]*[A-Za-z]|\{[^{}]*\}/g;
const MAKES_ERROR = /(?:Error|Exception|Errorf)$|^(?:errors\.(?:New|Wrapf?)|panic)$/;
/** How many tokens around a name or a string are looked at. */
const CONTEXT = 60;
const LONGEST_SIGNATURE = 500;
const SEMICOLON: Token = { kind: "operator", text: ";" };

/** Without the text of literals, which could pass for code. */
function joined(tokens: readonly Token[]): string {
  return tokens.map(({ kind, text }) => (kind === "string" || kind === "character" ? '""' : text)).join(" ");
}

/**
 * These rules are stricter than C's. A string is often a query, a command or markup, so it counts as a message only in
 * an error or a logging call. And any value may be secret text, so removing a logging call is never cosmetic.
 */
export function idiomsOf({ declaration, logger }: Patterns): Idioms {
  return {
    namedConstant: NAMED_CONSTANT,
    placeholders: PLACEHOLDER,
    normalise: (tokens) =>
      tokens.flatMap((token, at) =>
        token.text === "}" && !/^[;{}]$/.test(tokens[at - 1]?.text) ? [SEMICOLON, token] : token,
      ),
    isDeclared(tokens, at) {
      const [before, after] = [tokens.slice(Math.max(0, at - CONTEXT), at), tokens.slice(at + 1, at + CONTEXT)];
      return !NAMED_CONSTANT.test(tokens[at].text) && declaration.test(`${joined(before)} § ${joined(after)}`);
    },
    mayBeMessage(tokens, at) {
      let open = at - 1;
      for (let depth = 0; open > 0 && open > at - CONTEXT; open--) {
        depth += bracketStep(tokens[open]);
        if (depth > 0) break;
      }
      let start = open - 1;
      while (tokens[start - 1]?.text === ".") start -= 2;
      const callee = calleeAt(tokens, start);
      return tokens[open]?.text === "(" && (MAKES_ERROR.test(callee) || logger.test(callee));
    },
    callsLogger: (tokens, at) => logger.test(calleeAt(tokens, at)),
    printsOnlyNumbers: () => false,
  };
}

/** The dotted name that starts at `start`, if it is called. */
function calleeAt(tokens: readonly Token[], start: number): string {
  let end = start + 1;
  while (tokens[end]?.text === ".") end += 2;
  return start >= 0 && tokens[end]?.text === "(" ? joined(tokens.slice(start, end)).replaceAll(" ", "") : "";
}

/** The tokens before a function's body, with nothing inside their brackets. */
function signatureOf(tokens: readonly Lexeme[]): string {
  const outer: Lexeme[] = [];
  let depth = 0;
  for (const token of tokens) {
    if ((depth === 0 && token.text === "{") || outer.length === LONGEST_SIGNATURE) break;
    const step = bracketStep(token);
    if (token.kind !== "comment" && depth + Math.min(step, 0) <= 0) outer.push(token);
    depth += step;
  }
  return joined(outer);
}

export function functionName(tokens: readonly Lexeme[], patterns: Patterns): string | null {
  const groups = patterns.functionName.exec(signatureOf(tokens))?.slice(1);
  return groups?.find((group) => group !== undefined) ?? null;
}

export function describeBreak(tokens: readonly Lexeme[], { needsNoBraces }: Patterns): string | null {
  const open: string[] = [];
  let hasBody = false;
  for (const token of tokens) {
    const step = bracketStep(token);
    hasBody ||= token.text === "{";
    if (token.start === token.end) continue;
    if (step > 0) open.push(token.text);
    if (step < 0 && open.pop() !== "([{"[")]}".indexOf(token.text)]) {
      return `unbalanced: its ${token.text} closes no such bracket`;
    }
  }
  const endless = tokens.find(({ closed }) => !closed);
  if (endless) return `cut off: a ${endless.kind === "comment" ? "comment" : "literal"} is never closed`;
  if (open.length > 0)
    return `cut off: ${open.length === 1 ? "a bracket is" : `${open.length} brackets are`} never closed`;
  if (hasBody || needsNoBraces?.test(signatureOf(tokens))) return null;
  // A semicolon that the lexer supplied has no width.
  const last = tokens.findLast(({ start, end, kind }) => start < end && kind !== "comment");
  return last?.text === ";" ? "empty: it is a declaration, with no body" : "cut off: it has no body";
}
