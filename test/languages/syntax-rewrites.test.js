import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { languageOf } from "../../src/languages/languages.js";
import { Choices } from "../../src/languages/rewrite.js";
import { scratch } from "../harness/files.js";

const rewritesOf = (language) => languageOf({ language }).rewrites;
const rewrite = (language, name, func) =>
  rewritesOf(language)
    .find((one) => one.name === name)
    .apply(func, new Choices(1, func));

/** Each function has names that are local in one place and not in another. `prints` is worked out by hand. */
const PROGRAMS = {
  python: {
    command: ["python3", "main.py"],
    func: `def work(size, step=2):
      """Doc."""
      global seen
      total = 0  # sum
      for index, real in enumerate([size, step]):
            total += real.real // 2 + \\
   index
      def inner():
            limit = 1
            return limit
      seen = shown = dict(total=total)
      type = Box()
      type.total = inner() + limit
      return f"{shown=} {total!r} {type.total}"`,
    around: (funcs, names) =>
      `class Box: pass\nlimit = 10\n${funcs.map((func, i) => `${func}\nprint(${names[i]}(size=8))\n`).join("")}`,
    prints: "shown={'total': 6} 6 11",
  },
  javascript: {
    command: [process.execPath, "main.js"],
    func: `function work(size, step) {
      "use strict"
      let total = size
      let short = step
      { const limit = 1; total += limit }
      for (const item of [1, 2]) total += item
      const box = { total: total, short } // c
      function early() { return /*
      */ 5 }
      return \`\${box.total} \${box.short} \${limit} \${early()} \${this} \${/\\/\\/ a/.test("// a")}\`
}`,
    around: (funcs, names) =>
      `const limit = 10;\n${funcs.map((func, i) => `{ const run = ${func}\nconsole.log(run(8, 2), run.name === "${names[i]}") }\n`).join("")}`,
    prints: "12 2 10 undefined undefined true true",
  },
  java: {
    command: ["java", "-XX:TieredStopAtLevel=1", "Main.java"],
    func: `static String work(int size, int... more) {
      int total = size + limit; // the field
      int limit = 1, length = more.length;
      for (int item : more) total += item;
      int count = 3;
      Object box = new Base() { public String toString() { return "" + count; } };
      java.util.function.IntUnaryOperator twice = value -> 2 * value;
      return twice.applyAsInt(total) + " " + limit + " " + length + "// ".length() + " " + box;
}`,
    around: (funcs, names) =>
      `public class Main { static int limit = 10; static class Base { int count = 7; }
      ${funcs.map((func, i) => `static class V${i} { ${func} }`).join("\n")}
      public static void main(String[] all) { ${names.map((name, i) => `System.out.println(V${i}.${name}(8, 1, 2));`).join("")} } }`,
    prints: "42 1 23 7",
  },
  go: {
    command: ["go", "run", "main.go"],
    func: `func (v V) Work(size int, true bool) (out int) {
    limit := limit + size // the package's
    total := 1
    box := Box{total: total}
    for _, item := range []int{1, 2} {
        out += item
    }
    if true {
        return -1
    }
    return out + limit + box.total
}`,
    around: (funcs, names) =>
      `package main\nimport "os"\nvar limit = 10\ntype Box struct{ total int }
      ${funcs.map((func, i) => `type V${i} int\n${func.replace(" V)", ` V${i})`)}\n`).join("")}
      func main() { ${names.map((name, i) => `os.Stdout.Write([]byte{byte(V${i}(0).${name}(8, false)) + 43, 10});`).join("")} }`,
    prints: "A",
  },
};

describe.each(Object.entries(PROGRAMS))("rewritten %s", (language, { command, func, around, prints }) => {
  const [program, ...flags] = command;
  const isMissing = spawnSync(program, [program === "go" ? "version" : "--version"]).status !== 0;

  it.skipIf(isMissing)("prints what the original does", { timeout: 120_000 }, async () => {
    const results = await Promise.all(rewritesOf(language).map(({ name }) => rewrite(language, name, func)));
    const declined = rewritesOf(language).filter((_, i) => results[i] === null || results[i] === func);
    // Without the comment that stands for a line break, that function would mean something else.
    expect(declined.map(({ name }) => name)).toEqual(language === "javascript" ? ["drop-comments"] : []);
    const funcs = [func, ...results.filter(Boolean)];
    const cwd = scratch();
    writeFileSync(join(cwd, command.at(-1)), around(funcs, funcs.map(languageOf({ language }).functionName)));
    const { stdout, stderr } = spawnSync(program, flags, { cwd, encoding: "utf8" });
    expect(stdout.trimEnd().split(/\r?\n/), stderr).toEqual(funcs.map(() => prints));
  });
});

it.each([
  ["python", "def f(a):\n  x = 1\n  return '%(x)s' % locals()", "rename-locals"],
  ["python", "def f(a): return a", "dead-code-start"],
  ["python", "def f(a):\n  return f(a - 1)", "rename-function"],
  ["javascript", "function f(a) { return eval('a') }", "rename-locals"],
  ["javascript", "function f(a) { if (a) {", "add-comment"],
  ["javascript", "function f(A) { return <A/> }", "rename-locals"],
  ["java", "void f(@Param int id) { g(id); }", "rename-locals"],
  ["go", 'func f() { // c\n s := "open\n}', "drop-comments"],
])("declines in %s to change %j by %s", async (language, func, name) => {
  expect(await rewrite(language, name, func)).toBeNull();
});

it.each([
  ["python", "def __eq__(self, other):\n  return True", "rename-function"],
  ["java", "@Override public void run() { g(); }", "rename-function"],
  ["java", "Box(int a) { g(); }", "rename-function"],
  ["javascript", "constructor() { super(); }", "rename-function"],
  ["go", "//go:nosplit\nfunc f() {}", "drop-comments"],
])("finds nothing in the %s %j for %s", async (language, func, name) => {
  expect(await rewrite(language, name, func)).toBe(func);
});

it.each([
  ["java", "Box(int a) {\n  super(a);\n  g();\n}", /super\(a\);\n {2}if \(false\) \{\n.*\n {2}\}\n {2}g\(\);/],
  ["python", "@a\n    def f(self):\n        'Doc.'\n        g()", /'Doc.'\n {8}if False:\n {12}\w+ = \d+\n {8}g\(\)$/],
  ["python", "\tdef f(self):\n\t\tg()", /:\n\t\tif False:\n\t\t\t\w+ = \d+\n\t\tg\(\)$/],
  ["javascript", "render(a)\n{\n  g();\n}", /\{\n {2}if \(false\) \{\n.*\n {2}\}\n {2}g\(\);/],
  ["javascript", "load: function () { g(); },", /\{ if \(false\) \{ var \w+ = \d+; \} g\(\); \},$/],
])("puts dead code in the %s method %j, after what must stay first", async (language, func, expected) => {
  expect(await rewrite(language, "dead-code-start", func)).toMatch(expected);
});
