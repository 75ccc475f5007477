import { hashOfText, type TokenKind, TokenReader } from "../token-reader.js";

const code = (character: string): number => character.charCodeAt(0);
const NEWLINE = code("\n");
const RETURN = code("\r");
const BACKSLASH = code("\\");
const SLASH = code("/");
const STAR = code("*");
const DOT = code(".");
const QUOTE = code('"');
const APOSTROPHE = code("'");
const HASH = code("#");

const SPACE = 1;
const LETTER = 2;
const DIGIT = 3;
/** The class of each UTF-16 unit. Whatever lies beyond ASCII and is not a space may be part of a name. */
const CLASSES = new Uint8Array(0x10000).fill(LETTER, 0x80);
for (const character of "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$") CLASSES[code(character)] = LETTER;
for (const character of "0123456789") CLASSES[code(character)] = DIGIT;
for (const character of " \t\n\v\f\r\u0085\u00a0\u2028\u2029\u3000\ufeff") CLASSES[code(character)] = SPACE;

const TWO_CHARACTER_OPERATORS = new Uint8Array(0x80 * 0x80);
for (const operator of "-> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= :: ##".split(" ")) {
  TWO_CHARACTER_OPERATORS[(operator.charCodeAt(0) << 7) | operator.charCodeAt(1)] = 1;
}
const THREE_CHARACTER_OPERATORS = new Set(["<<=", ">>=", "<=>", "->*"]);

const LITERAL_PREFIX = /^(?:u8|[uUL])?$/;
const RAW_STRING_OPENING = /(?:u8|[uUL])?R"([^\s()\\]{0,16})\(/y;

/**
 * Scans C or C++ one token at a time and allocates nothing for it. It accepts any text: every character is
 * whitespace, a line splice or part of exactly one token.
 */
export class Lexer extends TokenReader {
  next(): boolean {
    if (this.end > 0 && this.kind !== "comment") this.firstOnLine = false;
    this.start = this.skipSpace(this.end);
    if (this.start >= this.source.length) return false;
    this.closed = true;
    this.end = this.scanToken(this.start);
    return true;
  }

  text(): string {
    return this.source.slice(this.start, this.end);
  }

  hash(): number {
    return hashOfText(this.source, this.start, this.end);
  }

  /** The unit at `at`, or 0 past the end. */
  private unit(at: number): number {
    return at < this.source.length ? this.source.charCodeAt(at) : 0;
  }

  /** Where the line break at `at` ends, or `at` when there is none. */
  private pastLineBreak(at: number): number {
    const next = this.unit(at) === RETURN ? at + 1 : at;
    return this.unit(next) === NEWLINE ? next + 1 : next;
  }

  private skipSpace(from: number): number {
    const { source } = this;
    let at = from;
    while (at < source.length) {
      const unit = source.charCodeAt(at);
      if (CLASSES[unit] === SPACE) {
        if (unit === NEWLINE || unit === RETURN) {
          this.firstOnLine = true;
          this.inDirective = false;
        }
        at++;
      } else if (unit === BACKSLASH && this.pastLineBreak(at + 1) > at + 1) at = this.pastLineBreak(at + 1);
      else break;
    }
    return at;
  }

  /** Sets the kind of the token at `start` and returns its end, as every `scan` method does. */
  private scanToken(start: number): number {
    const unit = this.source.charCodeAt(start);
    if (CLASSES[unit] === LETTER) return this.scanWord(start);
    const following = this.unit(start + 1);
    if (CLASSES[unit] === DIGIT || (unit === DOT && CLASSES[following] === DIGIT)) return this.scanNumber(start);
    if (unit === QUOTE || unit === APOSTROPHE) return this.scanLiteral(start);
    if (unit === SLASH && following === STAR) return this.scanUntil("comment", "*/", start + 2);
    if (unit === SLASH && following === SLASH) return this.scanLineComment(start);
    this.kind = "operator";
    if (unit === HASH && this.firstOnLine) this.inDirective = true;
    if (unit === DOT) return this.source.startsWith("...", start) ? start + 3 : start + 1;
    if (following >= 0x80 || !TWO_CHARACTER_OPERATORS[(unit << 7) | following]) return start + 1;
    const third = this.unit(start + 2);
    const mayContinue = third === code("=") || third === code(">") || third === STAR;
    return mayContinue && THREE_CHARACTER_OPERATORS.has(this.source.slice(start, start + 3)) ? start + 3 : start + 2;
  }

  private scanWord(start: number): number {
    const { source } = this;
    let end = start + 1;
    while (end < source.length && CLASSES[source.charCodeAt(end)] >= LETTER) end++;
    this.kind = "identifier";
    const following = this.unit(end);
    if (following !== QUOTE && following !== APOSTROPHE) return end;
    if (LITERAL_PREFIX.test(source.slice(start, end))) return this.scanLiteral(end);
    RAW_STRING_OPENING.lastIndex = start;
    const opening = RAW_STRING_OPENING.exec(source);
    return opening ? this.scanUntil("string", `)${opening[1]}"`, RAW_STRING_OPENING.lastIndex) : end;
  }

  /** The standard's preprocessing number, which covers suffixes, exponents and digit separators. */
  private scanNumber(start: number): number {
    this.kind = "number";
    for (let end = start + 1; ; end++) {
      const unit = this.unit(end);
      if (CLASSES[unit] >= LETTER || unit === DOT) continue;
      if (unit === APOSTROPHE && CLASSES[this.unit(end + 1)] >= LETTER) continue;
      if ((unit !== code("+") && unit !== code("-")) || !"eEpP".includes(this.source[end - 1])) return end;
    }
  }

  private scanLiteral(opening: number): number {
    const { source } = this;
    const quote = source.charCodeAt(opening);
    this.kind = quote === QUOTE ? "string" : "character";
    let at = opening + 1;
    while (at < source.length) {
      const unit = source.charCodeAt(at);
      if (unit === quote) return at + 1;
      if (unit === NEWLINE || unit === RETURN) break;
      at = unit === BACKSLASH ? Math.max(this.pastLineBreak(at + 1), at + 2) : at + 1;
    }
    this.closed = false;
    return Math.min(at, source.length);
  }

  private scanLineComment(start: number): number {
    const { source } = this;
    this.kind = "comment";
    let at = start + 2;
    while (at < source.length) {
      const unit = source.charCodeAt(at);
      if (unit === NEWLINE || unit === RETURN) break;
      at = unit === BACKSLASH ? this.pastLineBreak(at + 1) : at + 1;
    }
    return at;
  }

  private scanUntil(kind: TokenKind, closing: string, from: number): number {
    const at = this.source.indexOf(closing, from);
    this.kind = kind;
    this.closed = at >= 0;
    return this.closed ? at + closing.length : this.source.length;
  }
}

/** The reserved words of C and C++. */
export const KEYWORDS: ReadonlySet<string> = new Set(
  `alignas alignof asm auto bool break case catch char char8_t char16_t char32_t class co_await co_return co_yield
  concept const const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else
  enum explicit export extern false float for friend goto if inline int long mutable namespace new noexcept nullptr
  operator private protected public register reinterpret_cast requires restrict return short signed sizeof static
  static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename typeof
  union unsigned using virtual void volatile wchar_t while _Alignas _Alignof _Atomic _Bool _Complex _Generic _Noreturn
  _Static_assert _Thread_local`.split(/\s+/),
);
