import { describe, expect, it } from "vitest";
import { functionFileNames, withoutSuppressions } from "../../src/languages/function-files.js";

const extensionOf = (func, language) => functionFileNames([{ func, language }])[0].split(".")[1];

describe("a dataset's function", () => {
  it.each([
    "int size(Box &box) { return 0; }",
    "int size() const { return 0; }",
    "int size(int unit = 1) { return unit; }",
    "int size(list<int> all) { return 0; }",
    "Box(int n) : n_(n) {}",
    "bool operator==(Box other) { return true; }",
    "void f() { int *p = new int; }",
    "void f(int *p) { delete[] p; }",
    "void f() { try { g(); } catch (...) {} }",
    "void f(Box *b) { const Item &first = b->first; }",
    "void f(Box *b) { for (Item item : *b) use(item); }",
    "void f() { auto n = g(); }",
    "void f() { map<int, set<char>> m; }",
    "void f() { each([&](int n) { use(n); }); }",
    'void f() { Lock lock("name"); }',
  ])("is C++ if C cannot parse it: %s", (func) => {
    expect([extensionOf(func), extensionOf(func, "c")]).toEqual(["cpp", "cpp"]);
  });

  it.each([
    "int f(char *template, int class) { return mkstemp(template) + class; }",
    "void f(struct node *new, struct class *this) { struct class c; new->next = this; }",
    'void f(void) { asm volatile("" ::: "memory"); }',
    "int f(name) const char *name; { return 0; }",
    "void f(struct s *s) __releases(&s->lock) { if (a < b && c > (d)) a = b & c; }",
    'void f(int operator) { if (operator == 1) puts("new Box"); else puts("a::b"); /* delete it */ }',
    "void f(void) { for (i = a ? 0 : 1; i < n; i++) DEBUG log(1); }",
  ])("stays C if it only resembles C++: %s", (func) => {
    expect(extensionOf(func)).toBe("c");
  });

  it.each(["C++", "cpp", "c++17", "hpp", ".cc"])("is C++ if its row says %s", (language) => {
    expect(extensionOf("void f() {}", language.toLowerCase())).toBe("cpp");
  });

  it.each([
    ["c", "gets(s); /* Flawfinder: ignore */", "gets(s); /* xxxxxxxxxx: ignore */"],
    ["c", 'puts("// NOLINT"); // NOLINTNEXTLINE(cert)', 'puts("// NOLINT"); // xxxxxxxxxxxxxx(cert)'],
    ["c", "// cppcheck-suppress memleak\nnosec();", "// xxxxxxxx-xxxxxxxx memleak\nnosec();"],
    ["python", "def f(s):\n  eval(s)  # nosec nosemgrep", "def f(s):\n  eval(s)  # xxxxx xxxxxxxxx"],
    ["ruby", "eval(s) # nosemgrep", "eval(s) # xxxxxxxxx"],
  ])("in %s loses the words that silence a tool, and no code", (language, func, expected) => {
    expect(withoutSuppressions({ func, language })).toBe(expected);
  });
});
