import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readRows } from "../../src/data/read-file.js";
import { sampleDataset } from "../../src/data/sample/sample-dataset.js";
import { compact } from "../../src/languages/c/compact.js";
import { Lexer } from "../../src/languages/c/lexer.js";
import { rewriteRows } from "../../src/probe/rewrite-rows.js";
import { CHANGE_NAMES, REWRITE_NAMES } from "../../src/records/probe.js";
import { fixture, scratch, TEST_DATA } from "../harness/files.js";
import { rewrite, rewriteSource } from "./rewrite-source.js";

function tokensOf(source) {
  const tokens = [];
  for (const lexer = new Lexer(source); lexer.nextCode(); ) tokens.push(lexer.text());
  return tokens;
}

/** The text with `_` for each name that a rewrite brought in. */
function masked(name, func) {
  const known = new Set(func.match(/\w+/g));
  return rewrite(name, func)?.replace(/\w+/g, (word) => (known.has(word) ? word : "_")) ?? null;
}

const deadCodeAs = (text) => text.replace(/if \(0\) \{[^}]*\}/, "DEAD");

describe("a program whose functions are all rewritten", () => {
  const folder = scratch();
  const outputOf = (compiler, name, source) => {
    writeFileSync(join(folder, name), source);
    execFileSync(compiler, ["-w", name, "-o", "program"], { cwd: folder });
    return execFileSync(join(folder, "program"), { encoding: "utf8" });
  };

  it.each([
    ["cc", "traps.c", 8],
    ["c++", "traps.cpp", 3],
  ])("prints the same under %s", async (compiler, name, renamed) => {
    const source = readFileSync(fixture("probe", name), "utf8");
    const expected = outputOf(compiler, name, source);
    for (const seed of [1, 2]) {
      const counts = {};
      expect(outputOf(compiler, name, await rewriteSource(source, { seed, counts }))).toBe(expected);
      expect(counts["rename-locals"]).toBeGreaterThanOrEqual(renamed);
      expect(counts["dead-code-middle"]).toBeGreaterThanOrEqual(renamed);
    }
  });
});

describe("rename-locals", () => {
  it.each([
    ["int f(int a) { int b = a, *c = &b; return *c; }", "int f(int _) { int _ = _, *_ = &_; return *_; }"],
    [
      "int f(S *s, int n) { return s->n + n + sizeof(struct n); }",
      "int f(S *_, int _) { return _->n + _ + sizeof(struct n); }",
    ],
    ['int f(int a) { /* a */ return g("a", a); }', 'int f(int _) { /* a */ return g("a", _); }'],
    ["int f(int a) { { int g = a; use(g); } return g; }", "int f(int _) { { int g = _; use(g); } return g; }"],
    [
      "int f(int a) { for (int i = 0; i < a; i++) g(i); return i; }",
      "int f(int _) { for (int i = 0; i < _; i++) g(i); return i; }",
    ],
    ["int f(int a) { if (g & h) return h; return a; }", "int f(int _) { if (g & h) return h; return _; }"],
    [
      "T *f(L *p, int link) { return list_entry(p, T, link); }",
      "T *f(L *_, int link) { return list_entry(_, T, link); }",
    ],
    ["int f(int (*call)(int), int spare) { return call(1); }", "int f(int (*_)(int), int spare) { return _(1); }"],
  ])("%s", (func, expected) => expect(masked("rename-locals", func)).toBe(expected));

  it("leaves alone a function whose variables a macro or an included file may use", () => {
    expect(rewrite("rename-locals", "int f(int bits) { NEEDBITS(16); return bits; }")).toBeNull();
    expect(rewrite("rename-locals", 'int f(int op) {\n#include "ops.h"\nreturn op; }')).toBeNull();
  });

  it("keeps the length of names, and gives each its own", () => {
    const names = Array.from({ length: 400 }, (_, at) => `v${at}`);
    const text = rewrite("rename-locals", `int f(void) { int ${names.join(", ")}; return ${names.join(" + ")}; }`);
    expect(new Set(text.match(/\w+/g)).size).toBe(names.length + 4);
    const func = "int f(int length, int offset_of) { return length + offset_of; }";
    expect(rewrite("rename-locals", func)).toHaveLength(func.length);
  });
});

describe("rename-function", () => {
  it.each([
    ["int fact(int n) { return n * fact(n - 1) + o->fact; }", "int _(int n) { return n * _(n - 1) + o->fact; }"],
    ["API(int) __printf(1, 2) say(char *s) { return 0; }", "API(int) __printf(1, 2) _(char *s) { return 0; }"],
    ["int Box::size() const { return n; }", "int Box::_() const { return n; }"],
    ["Box::Box(int a) { n = a; }", "Box::Box(int a) { n = a; }"],
    ["int main(void) { return 0; }", "int main(void) { return 0; }"],
    ["int Box::size() { return size(0); }", null],
    ["PHP_FUNCTION(strlen) { return; }", null],
  ])("%s", (func, expected) => expect(masked("rename-function", func)).toBe(expected));
});

describe("dead code", () => {
  it("goes after the declarations, nearest the middle, and before the last return", () => {
    const func = "int f(int a) { int b; b = 1; if (a) { g(a); g(b); } h(a); h(b); return b; }";
    const placed = ["start", "middle", "end"].map((place) => deadCodeAs(rewrite(`dead-code-${place}`, func)));
    expect(placed).toEqual([
      func.replace("b = 1", "DEAD b = 1"),
      func.replace("g(b)", "DEAD g(b)"),
      func.replace("return", "DEAD return"),
    ]);
  });

  it("never parts an if from its body or its else", () => {
    const func = "void f(int a) { if (a) if (b) g(); else h(); else k(); }";
    expect(compact(deadCodeAs(rewrite("dead-code-middle", func)))).toMatch(
      /^void f\(int a\) \{ DEAD if|k\(\); DEAD \}$/,
    );
  });

  it("follows the function's indentation and line ends", () => {
    const text = rewrite("dead-code-end", "void f(void)\r\n{\r\n\tg();\r\n}");
    expect(text).toMatch(/^void f\(void\)\r\n\{\r\n\tg\(\);\r\n\tif \(0\) \{\r\n\t\tint .*\r\n\t\t.*\r\n\t\}\r\n\}$/);
  });
});

it("drops comments with the lines that they leave empty", () => {
  const func =
    '/* a */\nint f(void) // b\n{\n  /* c\n   */\n  int/**/x = 1; /* d */\n  /* e */ return g("/* f */");\n}';
  expect(rewrite("drop-comments", func)).toBe('int f(void)\n{\n  int x = 1;\n  return g("/* f */");\n}');
});

it("reformats to one statement a line", () => {
  const func =
    "int f(int a) { int t[] = {1, 2}; for (;;) { switch (a) { case 1: break; } }\n#if A\nreturn 1; // one\n#endif\n}";
  const lines = rewrite("reformat", func)
    .replace(/\n\s*\{/g, " {")
    .split("\n");
  expect(lines.map((line) => line.trim()).join("|")).toBe(
    "int f(int a) {|int t[] = {1, 2};|for (;;) {|switch (a) {|case 1:|break;|}|}|#if A|return 1; // one|#endif|}",
  );
});

describe("the placebo", () => {
  const func = "int f(char *p, int n)\n{\n  log(n);\n  if (n > 8)\n    trim(p);\n  copy(p, n);\n  return 0;\n}";
  const placeboOf = (from, to) => rewrite("placebo", func, { fixed: func.replace(from, to) });

  it("answers a new guard with one that is never taken, in the same place and with the same way out", () => {
    const text = placeboOf("  copy", "  if (p == NULL || n >= LONGEST) {\n    return -EINVAL;\n  }\n  copy");
    const [, before, condition, after] =
      /^(.*trim\(p\);\n) {2}if \((.*)\) \{\n {4}return -EINVAL;\n {2}\}\n(.*)$/s.exec(text);
    expect(before + after).toBe(func);
    expect(new Function(`return ${condition}`)()).toBe(false);
  });

  it("answers a longer condition with a longer condition, and a small edit with a small one", () => {
    expect(placeboOf("n > 8", "n > 8 || n < MINIMUM")).toMatch(/if \(n > 8 \|\| [^a-z]+\)\n {4}trim/);
    expect(placeboOf("n > 8", "n >= 8")).toBe(func.replace("n > 8", "n > (8)"));
  });

  it("is not made for a fix that removes code", () => expect(placeboOf("  if (n > 8)\n    trim(p);\n", "")).toBeNull());
});

describe("every rewrite", () => {
  const rows = sampleDataset().splits.test.paired.rows.slice(0, 60);

  it("follows from the seed and the code, and not from a row's label, id or place", async () => {
    const others = rows.toReversed().map((row) => ({ ...row, label: 0, idx: null, pair: null }));
    const [first, second, reseeded] = await Promise.all([
      rewriteRows({ rows }, REWRITE_NAMES, 1),
      rewriteRows({ rows: others }, REWRITE_NAMES, 1),
      rewriteRows({ rows }, REWRITE_NAMES, 2),
    ]);
    const textsOf = (versions) => versions.map(({ texts }) => [...texts.values()]);
    expect(textsOf(second).map((texts) => texts.toReversed())).toEqual(textsOf(first));
    expect(textsOf(reseeded)).not.toEqual(textsOf(first));
  });

  it("treats a function and its fix alike", () => {
    const func = "int f(int n)\n{\n  int size = n; /* a */\n  g(size);\n  return size + 1111;\n}";
    for (const name of REWRITE_NAMES) {
      expect(rewrite(name, func.replace("1111", "2222"))).toBe(rewrite(name, func).replace("1111", "2222"));
    }
  });

  it("takes any text, and keeps its tokens in their order unless it renames", () => {
    const words = "{ } ( ) ; , : if else do while case for int a b MACRO return * = < > 1 '".split(" ");
    const piece = fc.constantFrom(
      ...words,
      "g(a);",
      "if (a)",
      "{ b = 1; }",
      "\n",
      "/* c */",
      "// d\n",
      "\n#if A\n",
      "\n#endif\n",
      "\\\n",
    );
    const text = fc.array(piece, { maxLength: 14 }).map((pieces) => `int f(int a) {\n${pieces.join(" ")}\n}`);
    const property = fc.property(text, text, (func, fixed) => {
      const tokens = tokensOf(func);
      for (const name of CHANGE_NAMES) {
        const after = tokensOf(rewrite(name, func, { fixed }) ?? func);
        if (name.startsWith("rename")) expect(after).toHaveLength(tokens.length);
        else if (!/^(dead|placebo)/.test(name)) expect(after).toEqual(tokens);
        else expect(after.reduce((found, token) => found + Number(token === tokens[found]), 0)).toBe(tokens.length);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
    expect(rewrite("dead-code-end", `void f(void) ${"{".repeat(20_000)}${"}".repeat(20_000)}`)).toBeNull();
  });

  it.skipIf(!TEST_DATA)("acts on 80% of the real functions that it applies to", async () => {
    const data = await readRows(join(TEST_DATA, "primevul-v0.1-test", "primevul_test_paired.jsonl"));
    for (const { name, coverage } of await rewriteRows(data, REWRITE_NAMES, 1)) {
      expect(coverage.rewritten / (coverage.rewritten + coverage.unsafe), name).toBeGreaterThan(0.8);
    }
  });
});
