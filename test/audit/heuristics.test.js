import { describe, expect, it } from "vitest";
import { auditDataset } from "../../src/audit/audit-dataset.js";
import { benign, dataset, edited, func, pair } from "./datasets.js";

const detailOf = (audit, check) => audit.findings.find((finding) => finding.check === check)?.detail ?? null;
const auditPair = async (before, after) => auditDataset(await dataset({ test_paired: pair(before, after) }));

const COPY = `static int copy(struct box *box, const char *name, int len)
{
  char buf[64];
  int i, total = box->len & MASK;
  if (len < 0)
    return fail("the length is negative");
  printk("copying %d bytes", len);
  printk("from %p", name);
  strcpy(buf, name);
  for (i = 0; i < len; i++) total += buf[i];
  return total;
}`;

describe("cosmetic-fix", () => {
  it.each([
    ["", "", "nothing changed"],
    ["\n  ", "\n\t", "only whitespace changed"],
    ["strcpy", "/* safe */ strcpy", "only comments changed"],
    ["the length is negative", 'bad length" " given', "only message strings changed"],
    ["strcpy", 'pr_debug("at %s", name); strcpy', "only logging changed"],
    ['printk("copying %d bytes", len);', "", "only logging changed"],
    ["buf", "scratch", "only names changed"],
    ["total", "sum", "only names changed"],
    [/(?<!>)\blen\b/g, "size", "only names changed"],
    ["int copy", "int copy_name", "only names changed"],
    ["strcpy", "safe_strcpy", null],
    ["i < len", "i < total", null],
    ["box->len", "box->size", null],
    ["int len", "size_t len", null],
    ["len < 0", "len <= 0", null],
    ["%p", "%pK", null],
    ['bytes", len', 'bytes", len, MASK', null],
    ['printk("from %p", name);', "", null],
    ['bytes", len', 'bytes", total', null],
    ["if (len < 0)", 'if (len < 0) printk("bad"); else', null],
    ["64", "128", null],
  ])("judges %j → %j", async (from, to, detail) => {
    const audit = await auditPair(COPY, COPY.replaceAll(from, to));
    expect(detailOf(audit, "cosmetic-fix")).toBe(detail);
    expect(detailOf(audit, "mismatched-pair")).toBeNull();
  });

  it.each([
    ["64", "128", 1],
    ["MASK", "LOW_MASK", 1],
    ["%p", "%pK", 1],
    ["strcpy", "safe_strcpy", 0],
    ["buf", "scratch", 0],
  ])("counts %j → %j as %i constant-only fixes", async (from, to, count) => {
    expect((await auditPair(COPY, COPY.replaceAll(from, to))).fixes.constantOnly).toHaveLength(count);
  });
});

describe("mismatched-pair", () => {
  it.each([
    ["int read(int n)", "int write(int n)", "read is paired with write"],
    ["void A::run() const", "void B::run() const", "A::run is paired with B::run"],
    ["PHP_FUNCTION(seal)", "PHP_FUNCTION(open)", "PHP_FUNCTION(seal) is paired with PHP_FUNCTION(open)"],
    ["TEST(Parser, Empty)", "TEST(Parser, Full)", "TEST(Parser,Empty) is paired with TEST(Parser,Full)"],
    ["API(void) draw(int n)", "API(void) fill(int n)", "draw is paired with fill"],
    ["int read(int n)", "static long read(int n, int (*check)(int))", null],
    ["int __fill(int n)", "__attribute__((cold)) int __fill(long n)", null],
    ["int COPY_ALL(int width)", "int COPY_ALL(int window)", null],
    ["void A::run()", "void run()", null],
  ])("judges %s against %s", async (before, after, detail) => {
    const audit = await auditPair(`${before} { go(1); }`, `${after} { if (ok) go(1); }`);
    expect(detailOf(audit, "mismatched-pair")).toBe(detail);
  });

  it("takes a body that moved behind a wrapper for the same function, and the wrapper for another", async () => {
    const moved = edited(func("a")).replace("int a(", "int a_impl(");
    expect(detailOf(await auditPair(func("a"), moved), "mismatched-pair")).toBeNull();
    const wrapper = "int __a(int n) { return a(n); }";
    expect(detailOf(await auditPair(func("a"), wrapper), "mismatched-pair")).toBe("a is paired with __a");
  });

  it("falls back on the code where a half has no head", async () => {
    const headless = (name) => func(name).replace(/.*\n/, "");
    expect(detailOf(await auditPair(func("a"), headless("b")), "mismatched-pair")).toMatch(/almost no code/);
    expect(detailOf(await auditPair(func("a"), headless("a")), "mismatched-pair")).toBeNull();
  });
});

describe("broken-function", () => {
  it.each([
    ["", /^empty/],
    [" /* gone */\n", /^empty/],
    ["int f(int n)\n", /no body/],
    ["int f() { if (n) { g(); }", /a brace is never closed/],
    ["int f() { /* and then }", /a brace is never closed/],
    ["} int f() { g();", /never opened/],
    ["int f() { g(h(); }", /parentheses/],
    ["int f() {\n#if A\n g();\n#else\n h();\n#endif\n", /never closed/],
    ["int f() { g(\"{(\", '}'); /* { */ }", null],
    ["int f() {\n#ifdef A\n if (a) {\n#else\n if (b) {\n#endif\n }\n}", null],
    ["int f() {\n#if 0\n if (a) {\n#endif\n}", null],
    ["int f() {\n#define OPEN {\n}", null],
    ["START_TEST(t) { g(); } END_TEST", null],
    ["A::~A() = default;", null],
    ["def f(n):\n    return n", null],
  ])("judges %j", async (text, detail) => {
    const audit = await auditDataset(await dataset({ test: [benign(text), benign(func("a"))] }));
    expect(detailOf(audit, "broken-function")).toEqual(detail && expect.stringMatching(detail));
  });
});
