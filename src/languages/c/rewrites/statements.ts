import { type Edit, insertBefore, sharedAnalysis } from "../../rewrite.js";
import { type Code, outermost, readCode } from "./code.js";
import { declaredNames } from "./declarators.js";

/** A place in a block where a statement may go, in every configuration, and take no `else` or loop from another. */
export interface Gap {
  /** The token that follows. */
  before: number;
  /** It is in the function's own block. */
  outermost: boolean;
  /** A declaration follows, before which C89 allows no statement. */
  beforeDeclaration: boolean;
  /** A `return` or another jump comes just before it. */
  afterJump: boolean;
}

export interface Declaration {
  name: number;
  /** The last token of its scope. */
  until: number;
}

export interface ParsedFunction extends Code {
  /** In their order. */
  gaps: Gap[];
  /** The declarations of parameters and local variables. */
  declarations: Declaration[];
  /** The parenthesis of each `if` and `while` that holds an expression. */
  conditions: number[];
}

const HEADED = /^(?:if|while|for|switch|catch)$/;
const JUMP = /^(?:return|goto|break|continue|throw)$/;
const STARTS_STATEMENT = /^(?:if|else|while|for|switch|do|case|default|return|goto|break|continue)$/;
/** Words that continue the statement before them, or macros that are named after such words. */
const CONTINUES = /^(?:case|default)$|else|catch|finally|except/i;
/** Deeper than this, the stack could overflow. */
const DEEPEST = 1000;

class Unparsable extends Error {}

/**
 * Parses statements and leaves expressions as they are. A function comes without its headers, so a full grammar fails
 * on its macros; here a macro may stand for a loop, a statement or a type.
 */
class StatementParser {
  readonly gaps: Gap[] = [];
  readonly declarations: Declaration[] = [];
  readonly conditions: number[] = [];
  private depth = 0;
  /** A macro heads the statement that ended last, as in `TRY { … }`, and what follows may be its other half. */
  private endedMacro = false;

  constructor(private readonly code: Code) {}

  parameters(): void {
    const { tokens, text, name, body } = this.code;
    if (name === null) return;
    const [open, close] = [name + 1, tokens[name + 1].partner];
    const isOldStyle = outermost(tokens, close + 1, body).some((at) => text(at) === ";");
    let from = open + 1;
    for (const to of [...outermost(tokens, from, close).filter((at) => text(at) === ","), close]) {
      const declared = isOldStyle && to === from + 1 ? from : declaredNames(this.code, from, to)?.[0];
      if (declared !== undefined) this.declarations.push({ name: declared, until: tokens[body].partner });
      from = to + 1;
    }
  }

  block(open: number): number {
    const { tokens, text, body } = this.code;
    const close = tokens[open].partner;
    this.endedMacro = false;
    for (let at = open + 1, previous = open; ; ) {
      const { conditional, afterDirective } = tokens[at];
      const follows = at === open + 1 || /^[;}:]$/.test(text(at - 1));
      const gap = {
        before: at,
        outermost: open === body,
        beforeDeclaration: false,
        afterJump: JUMP.test(text(previous)),
      };
      if (follows && !this.endedMacro && !conditional && !afterDirective && !CONTINUES.test(text(at)))
        this.gaps.push(gap);
      if (at === close) return close + 1;
      const declared = this.declarations.length;
      previous = at;
      this.endedMacro = false;
      at = this.label(at, close) ?? this.statement(at, close);
      gap.beforeDeclaration = this.declarations[declared]?.until === close && text(at - 1) === ";";
    }
  }

  /** The token after the label at `at`, if there is one. */
  private label(at: number, close: number): number | null {
    const { tokens, text } = this.code;
    if (text(at) !== "case")
      return (tokens[at].isName || text(at) === "default") && text(at + 1) === ":" ? at + 2 : null;
    let questions = 0;
    for (let end = at; end < close; end = Math.max(end, tokens[end].partner) + 1) {
      if (text(end) === "?") questions++;
      if (text(end) === ":" && questions-- === 0) return end + 1;
    }
    throw new Unparsable();
  }

  /** Takes one statement of the block that ends at `close`, and returns the token after it. */
  private statement(at: number, close: number): number {
    if (at >= close) return close;
    if (++this.depth > DEEPEST) throw new Unparsable();
    const word = this.code.text(at);
    const labelled = this.label(at, close);
    let next: number;
    if (labelled !== null) next = this.statement(labelled, close);
    else if (word === "{") next = this.block(at);
    else if (HEADED.test(word)) next = this.headed(at, close);
    else if (word === "else" || word === "try") next = this.statement(at + 1, close);
    else if (word === "do") next = this.statement(this.statement(at + 1, close), close);
    else next = this.simple(at, close);
    this.depth--;
    return next;
  }

  private headed(at: number, close: number): number {
    const { tokens, text } = this.code;
    const open = text(at + 1) === "constexpr" ? at + 2 : at + 1;
    if (text(open) !== "(") return this.underMacro(open, close);
    const end = tokens[open].partner;
    const inside = outermost(tokens, open + 1, end);
    const semicolon = inside.find((part) => text(part) === ";");
    // A condition declares only with a value: `if (a & b)` and `while (a * b)` do not.
    const names = (declaredNames(this.code, open + 1, semicolon ?? end) ?? []).filter(
      (name) => /^(?:for|catch)$/.test(text(at)) || text(name + 1) === "=",
    );
    if (
      /^(?:if|while)$/.test(text(open - 1)) &&
      !inside.some((part) => /^[;,?]$|^(?:[^=!<>]|<<|>>)?=$/.test(text(part)))
    ) {
      this.conditions.push(open);
    }
    let next = this.statement(end + 1, close);
    if (text(at) === "if" && text(next) === "else") next = this.statement(next + 1, close);
    for (const name of names) this.declarations.push({ name, until: next - 1 });
    return next;
  }

  private simple(from: number, close: number): number {
    const { tokens, text } = this.code;
    if (tokens[from].isName) {
      const next = text(from + 1) === "(" ? tokens[from + 1].partner + 1 : from + 1;
      const isBlock = text(next) === "{" && /^[;{}]$/.test(text(tokens[next].partner - 1));
      if (isBlock || (next > from + 1 && tokens[next].isName)) return this.underMacro(next, close);
    }
    let end = from;
    for (; end < close && text(end) !== ";"; end = Math.max(end, tokens[end].partner) + 1) {
      if (end > from && STARTS_STATEMENT.test(text(end))) return this.underMacro(end, close);
    }
    for (const name of declaredNames(this.code, from, end) ?? []) this.declarations.push({ name, until: close });
    return Math.min(end + 1, close);
  }

  private underMacro(at: number, close: number): number {
    const next = this.statement(at, close);
    this.endedMacro = true;
    return next;
  }
}

/** Null for a text that cannot be parsed with confidence. */
export const parseFunction = sharedAnalysis((func): ParsedFunction | null => {
  const code = readCode(func);
  if (!code) return null;
  const parser = new StatementParser(code);
  try {
    parser.parameters();
    parser.block(code.body);
  } catch (error) {
    if (error instanceof Unparsable) return null;
    throw error;
  }
  return { ...code, gaps: parser.gaps, declarations: parser.declarations, conditions: parser.conditions };
});

/** Puts lines in a gap, indented as the function is. A tab at a line's start stands for one level. */
export function insertAt(func: string, { tokens, body }: Code, gap: Gap, lines: readonly string[]): Edit {
  const indentOf = (at: number) => /^[ \t]*/.exec(func.slice(func.lastIndexOf("\n", tokens[at].start) + 1))?.[0] ?? "";
  const level = indentOf(body + 1).slice(indentOf(tokens[body].partner).length) || "  ";
  const inside = tokens[gap.before].text === "}" ? level : "";
  const indented = lines.map((line) => inside + line.replace(/^\t/, level));
  return insertBefore(func, tokens[gap.before].start, indented);
}
