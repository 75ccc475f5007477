import { Brackets } from "./brackets.js";
import type { Token } from "./configurations.js";
import { functionName } from "./function-name.js";
import {
  isMacro,
  isParenthesis,
  isStatement,
  type Part,
  SCOPE_KEYWORD,
  type Signature,
  type SignatureReader,
} from "./read-signature.js";

/** A function, by offsets in the source. */
export interface Span {
  name: string;
  start: number;
  body: number;
  end: number;
}

const LABEL = /^(?:public|protected|private|signals|slots|Q_SIGNALS|Q_SLOTS)$/;
/** The most declarations of parameters between an old-style signature and its body. */
const OLD_STYLE_PARAMETERS = 40;

/** Walks one configuration's declarations, into classes and namespaces and over the bodies of functions. */
export class Outline {
  readonly functions: Span[] = [];
  readonly brackets: Brackets;
  /** The first statement that lies in no function that was found. */
  strayStatement: Token | undefined;
  /** The enclosing classes and namespaces, with null for an unnamed scope. */
  private readonly scopes: (Signature | null)[] = [];
  private signature: Part[] = [];
  /** The declarations that have ended with a semicolon since the last brace. */
  private declarations: Part[][] = [];

  constructor(
    private readonly source: string,
    readonly tokens: readonly Token[],
    private readonly reader: SignatureReader,
  ) {
    this.brackets = new Brackets(source, tokens);
    for (let at = 0; at < tokens.length; at = this.step(at) + 1) reader.parser.checkTime();
  }

  /** Consumes the construct that starts at `at`, and returns its last token. */
  private step(at: number): number {
    const { text } = this.tokens[at];
    if (text === "{" && !this.signatureGoesOn()) return this.block(at);
    if (text === "}") {
      this.scopes.pop();
      this.declarations = [];
    } else if (text === ";") {
      if (isStatement(this.signature)) this.strayStatement ??= this.tokens[this.signature[0].first];
      this.declarations.push(this.signature);
    } else if (text !== ":" || !LABEL.test(this.signature.at(-1)?.text ?? "")) {
      const last = this.brackets.close(at);
      this.signature.push({ text: this.standIn(at, last), first: at, last });
      return last;
    }
    this.signature = [];
    return at;
  }

  /**
   * A placeholder for a pair of brackets. Their contents are dropped, since most macros are there, unless they hold a
   * name, as in `(*signal(int))`.
   */
  private standIn(first: number, last: number): string {
    const { text } = this.tokens[first];
    if (first === last) return text;
    if (text === "<") return "<>";
    if (text === "[") return this.tokens[first + 1].text === "[" ? "[[x]]" : "[]";
    if (text === "{") return "{}";
    const inside = this.tokens.slice(first + 1, last).map((token) => token.text);
    if (inside.length === 0) return "()";
    const after = this.tokens[last + 1]?.text;
    if (after !== "(" && after !== "[") return "(x)";
    // A calling convention stands before the name, as in `(WINAPI name)(int n)`.
    if (after === "(" && isMacro(this.tokens[first + 1]) && /^[\w*]/.test(inside[1] ?? "")) inside.shift();
    const call = inside.indexOf("(");
    return call < 0 ? `( ${inside.join(" ")} )` : `( ${inside.slice(0, call).join(" ")} (x) )`;
  }

  /** Whether a brace here belongs to an initializer or a requirement, and so opens neither body nor scope. */
  private signatureGoesOn(): boolean {
    const { signature } = this;
    const texts = signature.map(({ text }) => text);
    // A comparison in a template's parameters keeps them from being read as one part, which exposes the `=` of their
    // defaults.
    const hasDefaults = texts[texts.indexOf("template") + 1] === "<";
    if (!hasDefaults && texts.some((text, at) => text === "=" && texts[at - 1] !== "operator")) return true;
    const keyword = isParenthesis(signature.at(-1)) ? signature.length - 2 : signature.length - 1;
    if (texts[keyword] === "requires" && texts.indexOf("requires") < keyword) return true;
    const declarator = signature.slice(0, Math.max(0, texts.indexOf(":")));
    if (!declarator.some(isParenthesis) || hasScopeKeyword(declarator)) return false;
    // In a constructor's initializers, a brace after a member's name: `: size{0}, Base<T>{1} {`.
    const [before, last] = signature.slice(-2);
    return last.text === "<>" || (this.tokens[last.last].isWord && /^(?:,|::?)$/.test(before.text));
  }

  private block(opening: number): number {
    const parts = this.signature.length > 0 ? this.signature : this.oldStyleSignature(opening);
    const signature = isStatement(parts) ? null : this.reader.read(parts);
    this.signature = [];
    this.declarations = [];
    if (signature?.kind === "function") return this.addFunction(signature, parts, opening);
    const closing = this.brackets.close(opening);
    if (isStatement(parts)) {
      this.strayStatement ??= this.tokens[parts[0].first];
      return closing;
    }
    const isValue = this.tokens[closing + 1]?.text === ";" && !hasScopeKeyword(parts);
    if (!signature && isValue && !isMacro(parts[0])) return closing;
    this.scopes.push(signature);
    return opening;
  }

  /** The signature of `int f(a, b) int a; char *b; {`: a list of names, the first of which is then declared. */
  private oldStyleSignature(opening: number): Part[] {
    for (const parts of this.declarations.slice(-OLD_STYLE_PARAMETERS).toReversed()) {
      const list = parts.findLastIndex((part, at) => {
        if (!isParenthesis(part) || !this.tokens[parts[at + 1]?.first]?.isWord) return false;
        const names = this.tokens.slice(part.first + 1, part.last).filter(({ text }) => text !== ",");
        const declared = this.tokens.slice(part.last, opening).map(({ text }) => text);
        return names.every(({ isWord }) => isWord) && names.some(({ text }) => declared.includes(text));
      });
      if (list > 0) return parts.slice(0, list + 1);
    }
    return [];
  }

  private addFunction(signature: Signature, parts: readonly Part[], opening: number): number {
    const { tokens, brackets } = this;
    const { first } = this.firstPart(parts, signature.part);
    let last = brackets.bodyEnd(first, opening);
    while (tokens[last + 1]?.text === "catch" && tokens[last + 3]) {
      last = brackets.close(Math.min(brackets.close(last + 2) + 1, tokens.length - 1));
    }
    const [start, body] = [tokens[first].start, tokens[opening].start];
    const isFriend = parts.some(({ text }) => text === "friend");
    const scopes = this.scopes.flatMap((scope) => (scope && !(isFriend && scope.kind === "class") ? [scope.name] : []));
    const name = [...scopes, this.ownName(signature, body)].join("::");
    this.functions.push({ name, start, body, end: tokens[last].end });
    return last;
  }

  /** A macro that defines a function is told from its other uses by its arguments: `TEST(Parser,Empty)`. */
  private ownName({ name, part }: Signature, body: number): string {
    if (!isMacro(part) || name !== part.text) return name;
    const withArguments = functionName(this.source.slice(this.tokens[part.first].start, body));
    return withArguments?.startsWith(`${name}(`) ? withArguments : name;
  }

  /** A macro with no semicolon runs into the next signature. It is left out if a whole line separates the two. */
  private firstPart(parts: readonly Part[], name: Part): Part {
    const standsApart = (part: Part, at: number) => {
      const before = parts[at - 1];
      if (!before || part.first > name.first || !(isParenthesis(before) || isMacro(before))) return false;
      return /\n.*\n/.test(this.source.slice(this.tokens[before.last].end, this.tokens[part.first].start));
    };
    return parts.findLast(standsApart) ?? parts[0];
  }
}

function hasScopeKeyword(parts: readonly Part[]): boolean {
  return parts.some(({ text }) => SCOPE_KEYWORD.test(text));
}
