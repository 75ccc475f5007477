import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Lexer } from "../../src/languages/c/lexer.js";

function lex(source) {
  const tokens = [];
  for (const lexer = new Lexer(source); lexer.next(); )
    tokens.push({ ...lexer, text: lexer.text(), hash: lexer.hash() });
  return tokens;
}

describe("Lexer", () => {
  it.each([
    ["a+++b", ["a", "++", "+", "b"]],
    ["p->q>>=1<=>x->*y", ["p", "->", "q", ">>=", "1", "<=>", "x", "->*", "y"]],
    ["f(a.b,...)::c", ["f", "(", "a", ".", "b", ",", "...", ")", "::", "c"]],
    ["1e-5f+.5-0x1Fu+1'000", ["1e-5f", "+", ".5", "-", "0x1Fu", "+", "1'000"]],
    [
      String.raw`"a\"/*b" '\'' L"w" u8'x' xL"y"`,
      [String.raw`"a\"/*b"`, String.raw`'\''`, 'L"w"', "u8'x'", "xL", '"y"'],
    ],
    ['R"x(a)"\nb)x" c', ['R"x(a)"\nb)x"', "c"]],
    ["a/* \"b */c// d'\r\ne", ["a", '/* "b */', "c", "// d'", "e"]],
    ["// a \\\n b\nc", ["// a \\\n b", "c"]],
    ['"a\\\r\nb" \\\n c', ['"a\\\r\nb"', "c"]],
    ["größe\u00a0$x", ["größe", "$x"]],
  ])("splits %j", (source, texts) => {
    expect(lex(source).map(({ text }) => text)).toEqual(texts);
  });

  it("names each token's kind", () => {
    const kinds = lex("x 1 \"s\" 'c' /**/ ;").map(({ kind }) => kind);
    expect(kinds).toEqual(["identifier", "number", "string", "character", "comment", "operator"]);
  });

  it("ends an open literal with its line, and an open comment with the text", () => {
    expect(lex('"a\nb /*/ c').map(({ text, closed }) => [text, closed])).toEqual([
      ['"a', false],
      ["b", true],
      ["/*/ c", false],
    ]);
  });

  it("knows a preprocessor line through splices, and a # elsewhere from one", () => {
    const inDirectives = lex("a # b\n /**/ #define X \\\n {\n}").filter(({ inDirective }) => inDirective);
    expect(inDirectives.map(({ text }) => text)).toEqual(["#", "define", "X", "{"]);
  });

  it("hashes with FNV-1a", () => {
    expect(lex("a foobar").map(({ hash }) => hash >>> 0)).toEqual([0xe40c292c, 0xbf9cf968]);
  });

  it("covers any text with tokens, whitespace and splices", () => {
    const text = fc.string({ unit: fc.constantFrom(..."aR1e.+-<>=/*\\\"'()# \n\ré😀"), maxLength: 40 });
    const covers = (source) => {
      let at = 0;
      for (const { start, end } of [...lex(source), { start: source.length, end: source.length + 1 }]) {
        expect(source.slice(at, start)).toMatch(/^(?:\s|\\[\r\n])*$/);
        expect(start).toBeGreaterThanOrEqual(at);
        expect(end).toBeGreaterThan(start);
        at = end;
      }
    };
    fc.assert(fc.property(text, covers), { seed: 1, numRuns: 1000 });
  });
});
