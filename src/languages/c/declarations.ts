import { KEYWORDS } from "./lexer.js";
import type { Outline } from "./outline.js";
import { MACRO_NAME, SPECIFIER } from "./rewrites/code.js";
import { TAG_KEYWORD } from "./rewrites/declarators.js";

/** The name under which `struct tag` is kept, apart from a variable or function that is called `tag`. */
export const tagName = (tag: string) => `struct ${tag}`;

/** The statements of one configuration that lie outside its functions. Tokens are named by their index. */
export class Declarations {
  constructor(
    private readonly source: string,
    private readonly outline: Outline,
  ) {}

  private readonly text = (at: number) => this.outline.tokens[at]?.text ?? "";
  private readonly isName = (at: number) => this.outline.tokens[at]?.isWord && !KEYWORDS.has(this.text(at));

  /** Each as the tokens that lie in none of its brackets, up to its `;`. An opening bracket stands for what it holds. */
  *statements(): Generator<number[]> {
    const { text, outline } = this;
    const { tokens, brackets, functions } = outline;
    const functionEnds = new Map(functions.map(({ start, end }) => [start, end]));
    let parts: number[] = [];
    for (let at = 0; at < tokens.length; at++) {
      const end = functionEnds.get(tokens[at].start);
      const opensScope = text(at) === "{" && parts.some((part) => /^(?:namespace|"C(?:\+\+)?")$/.test(text(part)));
      if (end !== undefined) while (tokens[at].end < end) at++;
      else if (text(at) === ";") yield [...parts, at];
      else if (text(at) !== "}" && !opensScope) {
        if (parts.length > 0 && this.followsLoneMacro(at)) parts = [];
        parts.push(at);
        at = brackets.close(at);
        continue;
      }
      parts = [];
    }
  }

  /** A macro with no semicolon, such as `BEGIN_DECLS`, would run into the next statement. */
  private followsLoneMacro(at: number): boolean {
    const [before, token] = [this.outline.tokens[at - 1], this.outline.tokens[at]];
    if (!token.firstOnLine || !token.isWord || !(before.text === ")" || MACRO_NAME.test(before.text))) return false;
    return /\n.*\n/.test(this.source.slice(before.end, token.start));
  }

  /** The variables or typedefs that a statement names. A prototype names none. */
  declarators(parts: readonly number[]): string[] {
    const names: string[] = [];
    let [name, isSettled]: [string | undefined, boolean] = [undefined, false];
    const isTypedef = parts.some((at) => this.text(at) === "typedef");
    for (const [place, at] of parts.entries()) {
      const [word, before, after] = [at, parts[place - 1], parts[place + 1]].map(this.text);
      if (word === "," || word === ";") {
        if (name) names.push(name);
        [name, isSettled] = [undefined, false];
      } else if (isSettled) continue;
      else if (word === "=" || word === "[") isSettled = true;
      else if (word === "{") name = undefined;
      else if (word === "(" && (after === "(" || after === "["))
        [name, isSettled] = [isTypedef || !this.wrapsFunction(at) ? this.innerName(at) : undefined, true];
      else if (word === "(") {
        // `STACK_OF(Item) *items` goes on after its parenthesis, and a prototype ends with its own.
        isSettled = !SPECIFIER.test(before) && !(MACRO_NAME.test(before) && after !== ";");
        if (isSettled && !isTypedef) name = undefined;
      } else if (this.isName(at) && !TAG_KEYWORD.test(before) && !(name && word.startsWith("__"))) name = word;
    }
    // The commas among a class's bases part no declarators.
    const body = parts.findIndex((at) => this.text(at) === "{");
    return parts.slice(0, Math.max(0, body)).some((at) => this.text(at) === ":") ? [] : names;
  }

  /** The words of a statement that defines nothing, with a function's name where parentheses hold it. */
  declaredNames(parts: readonly number[]): string[] {
    return parts.map((at) => (this.wrapsFunction(at) && this.innerName(at)) || this.text(at));
  }

  /** `int (name)(void)` declares a function, out of a macro's reach, where `int (*name)(void)` defines a pointer. */
  private wrapsFunction(opening: number): boolean {
    const { tokens, brackets } = this.outline;
    const closing = brackets.close(opening);
    if (this.text(opening) !== "(" || this.text(closing + 1) !== "(") return false;
    return tokens.slice(opening + 1, closing).every(({ isWord }) => isWord);
  }

  /** The name in `(CALL *name)` or `(*name[4])`. */
  private innerName(opening: number): string | undefined {
    let end = opening + 1;
    while (!/^[()[]?$/.test(this.text(end))) end++;
    return this.isName(end - 1) ? this.text(end - 1) : undefined;
  }

  /** The tags that get a body in a statement, however deep, and the constants of its enums. */
  typeNames(parts: readonly number[]): string[] {
    const { text, outline } = this;
    const names: string[] = [];
    for (let at = parts[0]; at < parts[parts.length - 1]; at++) {
      if (!outline.tokens[at].isWord || !TAG_KEYWORD.test(text(at))) continue;
      let [body, tag] = [at + 1, ""];
      for (; outline.tokens[body]?.isWord || text(body) === "::"; body++) {
        if (text(body + 1) === "(" && MACRO_NAME.test(text(body))) body = outline.brackets.close(body + 1);
        else if (this.isName(body) && text(body) !== "final") tag = text(body);
      }
      if (text(body) === ":") while (!/^[{;]?$/.test(text(body))) body++;
      if (text(body) !== "{") continue;
      if (tag) names.push(tagName(tag));
      if (text(at) !== "enum") continue;
      for (let inner = body + 1; inner < outline.brackets.close(body); inner = outline.brackets.close(inner) + 1) {
        if (/^[{,]$/.test(text(inner - 1)) && this.isName(inner) && text(inner + 1) !== "(") names.push(text(inner));
      }
    }
    return names;
  }
}
