import type { TokenReader } from "../token-reader.js";
import { Lexer } from "./lexer.js";

/** `= default;` and `= delete;` stand for a body, and Python, which some datasets mix in, has no braces. */
const NEEDS_NO_BRACES = /=\s*(?:default|delete)\s*;\s*$|^\s*(?:@|(?:async\s+)?def\s)/;
/** To C's lexer, a lifetime such as `'a` opens a literal that hides the brackets after it. */
const RUST_SIGNATURE = /^[ \t]*(?:(?:pub(?:\([\w :]+\))?|async|const|unsafe|extern(?: "\w+")?) )*fn \w+[<(]/m;

/** Each branch of an `#if` may open the same bracket, so a function is whole if any one reading of it is. */
export function describeBreak(source: string): string | null {
  const fault = bracketFault(source, "first");
  if (fault === null || NEEDS_NO_BRACES.test(source) || RUST_SIGNATURE.test(source)) return null;
  return bracketFault(source, "else") && bracketFault(source, "every") && fault;
}

type Branches = "first" | "else" | "every";

function bracketFault(source: string, branches: Branches): string | null {
  const brackets = new BracketCount(branches);
  for (const lexer = new Lexer(source); lexer.nextCode(); ) brackets.follow(lexer);
  return brackets.fault();
}

/** Counts the brackets in a function's tokens, given without comments. The function is complete if `fault` is null. */
export class BracketCount {
  private readonly conditionals: Conditionals;
  private braces = 0;
  private parentheses = 0;
  private hasBody = false;
  private hasStrayBrace = false;

  constructor(branches: Branches = "first") {
    this.conditionals = new Conditionals(branches);
  }

  follow(lexer: TokenReader): void {
    if (lexer.inDirective) this.conditionals.follow(lexer);
    if (lexer.inDirective || lexer.kind !== "operator" || this.conditionals.skipping) return;
    const bracket = lexer.source[lexer.start];
    if (bracket === "(") this.parentheses++;
    else if (bracket === ")") this.parentheses--;
    else if (bracket === "{") this.braces++;
    else if (bracket === "}" && --this.braces < 0) this.hasStrayBrace = true;
    this.hasBody ||= this.braces > 0;
  }

  fault(): string | null {
    const { braces } = this;
    if (this.hasStrayBrace) return "unbalanced: it closes a brace that it never opened";
    if (!this.hasBody) return "cut off: it has no body";
    if (braces > 0) return `cut off: ${braces === 1 ? "a brace is" : `${braces} braces are`} never closed`;
    return this.parentheses === 0 ? null : "unbalanced: its parentheses do not match";
  }
}

/** Follows `#if`, `#elif`, `#else` and `#endif`, taking the same branch of each. */
class Conditionals {
  skipping = false;
  private readonly taken: boolean[] = [];
  private afterHash = false;

  constructor(private readonly branches: Branches) {}

  follow(lexer: TokenReader): void {
    const word = this.afterHash ? lexer.text() : "";
    this.afterHash = lexer.firstOnLine;
    if (word === "" || this.branches === "every") return;
    if (word.startsWith("if")) this.taken.push(this.branches === "first");
    else if (word === "endif") this.taken.pop();
    else if (word.startsWith("el") && this.taken.length > 0) {
      this.taken[this.taken.length - 1] = this.branches === "else" && word === "else";
    }
    this.skipping = this.taken.includes(false);
  }
}
