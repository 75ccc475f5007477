// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are JavaScript to be read
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  LANGUAGES,
  languageOf,
  languageOfFile,
  outermost,
  parseSource,
  sourceText,
} from "../../src/languages/languages.js";

const named = (language) => languageOf({ language });
const OTHERS = ["java", "python", "javascript", "go"];

function tokens(language, source) {
  const texts = [];
  for (const lexer = named(language).lexer(source); lexer.nextCode(); ) texts.push(lexer.text());
  return texts;
}

describe("a row's language", () => {
  it.each([
    ["c", [undefined, "C", "c++", "C/C++", "cpp", ".h", "c99", "unknown", "src/a.cc"]],
    ["java", ["Java", "java 8", "a/B.java"]],
    ["python", ["Python", "py", "python3", "Python 2.7", ".py"]],
    ["javascript", ["JavaScript", "js", "jsx", "mjs", "node.js", "nodejs"]],
    ["go", ["Go", "golang"]],
    [undefined, ["c#", "cs", "rust", "typescript", "objective-c", "json", "django", "constructor"]],
  ])("is %s", (name, stated) => {
    expect(stated.map((language) => named(language)?.name)).toEqual(stated.map(() => name));
  });

  it("is one at most for a file", () => {
    const names = ["a.c", "A.JAVA", "a.py", "a.cjs", "a.go", "a.pyc", "a.json", "go"];
    expect(names.map((name) => languageOfFile(name)?.name).join()).toBe("c,java,python,javascript,go,,,");
    expect(LANGUAGES.map(({ name }) => name)).toEqual(["c", ...OTHERS]);
  });
});

describe("tokens", () => {
  // Tokens are parted by single spaces, and `·` is a space inside one.
  it.each([
    ["java", `a>>>=1.5e-3f; /* " */ s="""\n"//"\n""" + '\\'';`, `a >>>= 1.5e-3f ; s = """\n"//"\n""" + '\\'' ;`],
    ["python", "if a:\n  b = n // 2  # it's\nc", "if a : { b = n // 2 ; } c ;"],
    ["python", "x = (1,\n      2) + \\\n  3", "x = ( 1 , 2 ) + 3 ;"],
    ["python", `f"{d["#"]:'>{w}} {{" + rb'\\''`, `f"{d["#"]:'>{w}}·{{" + rb'\\'' ;`],
    ["python", 'def f():\n  """Doc."""\n  return """a"""', 'def f ( ) : { return """a""" ; }'],
    ["python", 'def f():\n  """Only."""', 'def f ( ) : { """Only.""" ; }'],
    ["javascript", "a = b / c / d; e = /[/']\\//g", "a = b / c / d ; e = /[/']\\//g"],
    ["javascript", "if (a) /'/.test(b); x.in / 2 / y", "if ( a ) /'/ . test ( b ) ; x . in / 2 / y"],
    ["javascript", "`a // ${f(`}`)} b`", "`a·//·$ { f ( `}` ) } ·b`"],
    ["javascript", "<p a='\\'>It's // {x}<b/></p>; a<b", "< p a = '\\' > It's·//· { x } < b / > < / p > ; a < b"],
    ["javascript", "return\nx\n++\ny\nif (a)\nb\n(c)", "return ; x ; ++ y ; if ( a ) b ( c )"],
    ["javascript", "await (a)\nfor await (b of c)\nd", "await ( a ) ; for await ( b of c ) d"],
    ["go", "a := `\\` +\n b // c\nif a {\n return\n}", "a := `\\` + b ; if a { return }"],
    ["go", "return /*\n*/ x", "return ; x"],
  ])("of %s: %j", (language, source, expected) => {
    expect(tokens(language, source)).toEqual(expected.split(" ").map((token) => token.replaceAll("·", " ")));
  });

  it("of a Python method are the same however a dataset has cut it out", () => {
    const forms = [
      "@a\n@b(1,\n   2)\ndef f(self):\n    if x:\n        y\n    z\n",
      "    @a\n    @b(1,\n       2)\n    def f(self):\n        if x:\n            y\n        z",
      "@a\n    @b(1,\n       2)\n    def f(self):\n        if x:\n            y\n  # c\n        z",
      "@a\r\n\t@b(1, 2)\r\n\tdef f(self):\r\n\t\tif x:\r\n\t\t\ty\r\n\r\n\t\tz\r\n",
    ];
    for (const form of forms) expect(named("python").compact(form)).toBe("@a\n@b(1, 2)\ndef f(self):\n if x:\n  y\n z");
  });

  const PIECES = [..."\"'`\\/*#{}()[]<>$:;=. \n\r\t", '"""', "f", "x", "1", "return", "é", "😀", "<a>", "</a>", "\n  "];
  const anyText = fc.array(fc.constantFrom(...PIECES), { maxLength: 40 }).map((pieces) => pieces.join(""));

  it.each(OTHERS)("of %s cover any text in order, and leave out only whitespace", (language) => {
    const covers = (source) => {
      let end = 0;
      for (const lexer = named(language).lexer(source); lexer.next(); end = lexer.end) {
        expect(lexer.start).toBeGreaterThanOrEqual(end);
        expect(source.slice(end, lexer.start)).toMatch(/^(?:\s|\\\r?\n)*$/);
        expect(source.slice(lexer.start, lexer.end)).toBe(lexer.end > lexer.start ? lexer.text() : "");
      }
      expect(source.slice(end)).toMatch(/^(?:\s|\\\r?\n)*$/);
    };
    fc.assert(fc.property(anyText, covers), { seed: 1, numRuns: 150 });
  });

  it.each([
    ["javascript", "`${"],
    ["javascript", "<a>{"],
    ["python", 'f"{'],
  ])("of %s are read where %s nests deeper than a stack", (language, opening) => {
    expect(tokens(language, opening.repeat(20_000)).join("")).toContain(opening.repeat(20_000));
  });
});

it.each([
  ["java", 'int  f( ) { // c\n  return "a  b"/**/.length();\n}', 'int f( ) { return "a  b" .length(); }'],
  [
    "python",
    'def f(n):\n    """Doc."""\n    if n:  # c\n        n //= 2\n    return n\n',
    "def f(n):\n if n:\n  n //= 2\n return n",
  ],
  ["go", "func f() {\n\tg(1,\n\t\t2) // c\n\n\treturn\n}", "func f() { g(1, 2)\nreturn }"],
  [
    "javascript",
    "function f() {\n  a = {}\n  b = 1 +\n    2;\n  return\n  b\n}",
    "function f() { a = {}\nb = 1 + 2; return\nb }",
  ],
  ["javascript", "a = <b/>\n  c = <i>d</i>\n  e >\n  f", "a = <b/>\nc = <i>d</i>\ne > f"],
  ["javascript", "x = <p>\n  a <b/> \n  <i/>\n</p>", "x = <p>a <b/><i/></p>"],
])("makes compact %s of %j", (language, source, expected) => {
  expect(named(language).compact(source)).toBe(expected);
});

it.each([
  ["java", '@a.Path("x") @Get\npublic <T> List<T> all(@P("y") int n) throws E {}', "all", null],
  ["java", "abstract int size();", "size", "empty: it is a declaration, with no body"],
  ["java", "int size()", "size", "cut off: it has no body"],
  ["java", "void f() { g('{'); if (x) {", "f", "cut off: 2 brackets are never closed"],
  ["python", "@route('/')\n    async def view(a={}):\n        return ')'", "view", null],
  ["python", "def f(x): return x", "f", null],
  ["python", "def f(x):\n  # gone", "f", "cut off: it has no body"],
  ["python", 'def f(x):\n  """Half of a', "f", "cut off: a literal is never closed"],
  ["python", "x = 1\nprint(x)", null, null],
  ["javascript", "async delete(name) { return /[(]/.test(`${name}}`) }", "delete", null],
  ["javascript", "exports.twice = (x) => 2 * x", "twice", null],
  ["javascript", "function (a) { return <p>:-)</p> }", null, null],
  ["javascript", "function* f(a) { g(a]; }", "f", "unbalanced: its ] closes no such bracket"],
  ["go", "func (s *S[T]) Get(k interface{}) (T, error) { return `{` }", "Get", null],
  ["go", "func(a int) error { return nil }", null, null],
])("names the %s fragment %j, and tells whether it is whole", (language, source, name, fault) => {
  expect([named(language).functionName(source), named(language).describeBreak(source)]).toEqual([name, fault]);
});

describe("the functions of a file", () => {
  const parse = (language, lines) => parseSource(sourceText(Buffer.from(lines.join("\r\n"))), named(language));
  const places = (functions) => functions.map(({ name, line, endLine }) => `${name} ${line}-${endLine}`);

  it.each([
    [
      "java",
      [
        "class A {",
        "  A() {}",
        "  @Override",
        "  int f() {",
        "    new R() { void run() {} };",
        "    g(x -> x);",
        "  }",
      ],
      ["  interface I { void none(); }", "  enum E { X { void m() {} } }", "  F h = x -> x;", "}"],
      ["A.A 2-2", "A.f 3-7", "A.f.run 5-5", "A.E.X.m 9-9", "A.h 10-10"],
    ],
    [
      "python",
      ["class A:", "    @cached", "    async def f(self):", "        def inner(): pass", "        key = lambda x: x"],
      ["", "def g():", "    return '''", "def no(): pass'''"],
      ["A.f 2-5", "A.f.inner 4-4", "g 7-9"],
    ],
    [
      "javascript",
      ["(function () {", "  function f() { list.map((x) => x); }", "  A.prototype.g = function () {};", "})();"],
      ["const o = { m() {}, 'k': () => 1 };", "class B { get v() {} }", "app.get('/', (req) => {", "});"],
      ["f 2-2", "A.prototype.g 3-3", "o.m 5-5", "o.k 5-5", "B.v 6-6", "<anonymous> 7-8"],
    ],
    [
      "go",
      ["package p", "func (s *S[T]) Get() {", "\tf := func() {}", "}"],
      ["func asm()", "func main() {}", "var c = C{Run: func() {}}"],
      ["S.Get 2-4", "main 6-6", "<anonymous> 7-7"],
    ],
  ])("are found in %s", async (language, head, tail, expected) => {
    const { functions, fault } = await parse(language, [...head, ...tail]);
    expect([places(functions), fault]).toEqual([expected, null]);
  });

  it("have their own text, and columns in UTF-16 units", async () => {
    const { functions } = await parse("javascript", ["'😀é'; const f = () => { function g() {} }, h = () => 1"]);
    expect(functions[0]).toMatchObject({ text: "f = () => { function g() {} }", column: 14, endColumn: 43 });
    expect(outermost(functions).map(({ name }) => name)).toEqual(["f", "h"]);
  });

  it("come with the line of a syntax error", async () => {
    const { functions, fault } = await parse("python", ["def f(): pass", "", "x = = 1"]);
    expect([places(functions), fault]).toEqual([
      ["f 1-1"],
      { cause: "partly-parsed", detail: "a syntax error at line 3" },
    ]);
    expect((await parse("go", ["<html>"])).fault.cause).toBe("syntax");
  });
});
