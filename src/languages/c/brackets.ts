import type { Token } from "./configurations.js";

/** Template arguments longer than this are taken for comparisons. */
const LONGEST_ARGUMENTS = 2000;

/** Matches the brackets of one configuration. Tokens are named by their index. */
export class Brackets {
  /** A brace that has no partner, if there is one. */
  readonly loneBrace: Token | undefined;
  /** For an opening bracket its closing one, and else 0. */
  private readonly partners: Int32Array;

  constructor(
    private readonly source: string,
    private readonly tokens: readonly Token[],
  ) {
    const partners = new Int32Array(tokens.length);
    const [braces, parentheses, squares]: number[][] = [[], [], []];
    let stray: number | undefined;
    for (let at = 0; at < tokens.length; at++) {
      const { text } = tokens[at];
      // Single characters compare faster than strings.
      const mark = text.length === 1 ? text[0] : "";
      let opening: number | undefined;
      if (mark === "(") parentheses.push(at);
      else if (mark === "[") squares.push(at);
      else if (mark === "{") braces.push(at);
      else if (mark === ")") opening = parentheses.pop();
      else if (mark === "]") opening = squares.pop();
      else if (mark === "}") opening = braces.pop();
      if (opening !== undefined) partners[opening] = at;
      else if (mark === "}") stray ??= at;
    }
    this.partners = partners;
    this.loneBrace = tokens[stray ?? braces.at(-1) ?? -1];
  }

  /** The token that closes the bracket at `at`, or `at` itself where that opens nothing. */
  close(at: number): number {
    return this.partners[at] || (this.tokens[at].text === "<" ? this.closeAngle(at) : at);
  }

  private closeAngle(opening: number): number {
    const before = this.tokens[opening - 1];
    if (!before?.isWord || before.text === "operator") return opening;
    const limit = Math.min(this.tokens.length, opening + LONGEST_ARGUMENTS);
    for (let at = opening, depth = 0; at < limit; at = (this.partners[at] || at) + 1) {
      const { text } = this.tokens[at];
      if (text === ";" || text === "}") break;
      if (text === "<" && this.tokens[at - 1].isWord) depth++;
      if (text === ">" || text === ">>") depth -= text.length;
      if (depth <= 0) return at;
    }
    return opening;
  }

  /**
   * The last token of the function whose signature starts at `first` and whose body opens at `opening`. Where the file's
   * braces don't balance, as when a macro holds one, the body ends where the indentation returns to the signature's.
   */
  bodyEnd(first: number, opening: number): number {
    const partner = this.partners[opening] || undefined;
    if (partner !== undefined && (!this.loneBrace || !this.tokens[partner].firstOnLine)) return partner;
    const { closing, nextSignature } = this.outdented(opening, this.column(first));
    if (closing !== undefined && (closing === partner || nextSignature === undefined)) return closing;
    const last = (nextSignature ?? this.tokens.length) - 1;
    return Math.min(partner ?? last, last);
  }

  /**
   * The first `}` after `from` that starts a line at the margin, and the first word before it that does so and is not a
   * label.
   */
  private outdented(from: number, margin: number): { closing?: number; nextSignature?: number } {
    let nextSignature: number | undefined;
    for (let at = from + 1; at < this.tokens.length; at++) {
      const { text, isWord, firstOnLine } = this.tokens[at];
      if (!firstOnLine || this.column(at) > margin) continue;
      if (text === "}") return { closing: at, nextSignature };
      if (isWord && this.tokens[at + 1]?.text !== ":") nextSignature ??= at;
    }
    return { nextSignature };
  }

  private column(at: number): number {
    const { start } = this.tokens[at];
    return start - this.source.lastIndexOf("\n", start) - 1;
  }
}
