import { describe, expect, it } from "vitest";
import { mayBeCode } from "../../src/datasets/mine/other-changes.js";
import { fn, GUARD, minedChange, source } from "./history.js";

/** A file of each language, from the code outside its function and a statement inside it. */
const FILES = {
  c: (outer, inner) => `${outer}\nint get(int n) {\n  ${inner};\n  return n;\n}\n`,
  py: (outer, inner) => `${outer}\n\ndef get(n):\n    ${inner}\n    return n\n`,
  go: (outer, inner) => `package a\n${outer}\nfunc get(n int) int {\n\t${inner}\n\treturn n\n}\n`,
  js: (outer, inner) => `${outer}\nfunction get(n) {\n  ${inner};\n  return n;\n}\n`,
  java: (outer, inner) => `class A {\n  ${outer}\n  int get(int n) {\n    ${inner};\n    return n;\n  }\n}\n`,
};

function change(type, before, after, inner = "step(n, 2)", options = {}) {
  const file = (outer, statement) => ({ [`a.${type}`]: FILES[type](outer, statement) });
  return minedChange(file(before, "step(n)"), file(after, inner), options);
}

describe("the only changed function is not labelled beside", () => {
  const query = (text) => `int find(int id) { return run("${text}", id); }`;

  it.each([
    ["a macro", "c", "#define ROOM 8", "#define ROOM 64"],
    ["a macro of several lines", "c", "#define AT(i) \\\n  a[i]; b", "#define AT(i) \\\n  a[i]; c"],
    ["a macro that it newly uses", "c", "#define ROOM 8", "#define ROOM 64", "step(n, ROOM)"],
    ["a new macro that it does not use", "c", "", "#define gets safe_gets"],
    ["a condition of the build", "c", "#if A\nint a;\n#endif", "#if A && B\nint a;\n#endif"],
    ["a type", "c", "struct s { short size; };", "struct s { long size; };"],
    ["a removed global", "c", "int trusted = 1;", ""],
    ["an object with arguments", "c", 'std::regex word("(a*)*");', 'std::regex word("a*");'],
    ["a query that reads as prose", "c", query("select name from users"), query("select name from users where open")],
    ["a class's attribute", "py", "class A:\n    verify = False", "class A:\n    verify = True"],
    ["a safer library", "py", "from xml.etree import parse", "from defusedxml.etree import parse"],
    ["a safer package", "go", 'import (\n"crypto/md5"\n"math/rand"\n)', 'import (\n"crypto/md5"\n"crypto/rand"\n)'],
    ["a new call at the top", "js", "", "function guard() {}\napp.use(guard);"],
    ["a new order of calls", "js", "app.use(files);\napp.use(login);", "app.use(login);\napp.use(files);"],
    ["a route's arguments", "js", 'app.get("/", () => { go(); });', 'app.get("/", login, () => { go(); });'],
    ["a field", "java", "static int most = -1;", "static int most = 100;"],
  ])("%s", async (_, ...edit) => {
    const { outcome, rows, manifest } = await change(...edit);
    expect([outcome, rows, manifest.counts.outcomes["other-changes"]]).toEqual(["other-changes", [], 1]);
  });

  it("a file in another language, which the account names", async () => {
    const files = (text, ...guard) => ({ "a.c": fn("alpha", ...guard), "src/page.rs": text });
    expect(await minedChange(files("a"), files("b", GUARD))).toMatchObject({
      outcome: "other-changes",
      detail: expect.stringMatching(/^src\/page\.rs: /),
    });
  });

  it("a submodule at another commit", async () => {
    const files = (digit, ...guard) => ({ "a.c": fn("alpha", ...guard), zlib: { submodule: digit.repeat(40) } });
    expect((await minedChange(files("1"), files("2", GUARD))).outcome).toBe("other-changes");
  });

  it("a macro of its file, though the advisory names that file, unless it names the function or is doubted", async () => {
    const ruleWith = async (options) =>
      (await change("c", "#define N 8", "#define N 9", undefined, options)).changes[0].rule;
    expect(await ruleWith({ description: "A flaw in a.c" })).toBe(null);
    expect(await ruleWith({ description: "A flaw in get()" })).toBe("named-function");
    expect(await ruleWith({ doubtful: true })).toBe("doubtful");
  });
});

describe("the only changed function is labelled beside", () => {
  const warns = (text) => `void warn_of(int n) { fprintf(stderr, _("${text}")); }`;

  it.each([
    ["a comment and an include", "c", "/* a */", "/* b */\n#include <limits.h>"],
    ["a new macro that it uses", "c", "int a;", "int a;\n#define ROOM 8", "step(n, ROOM)"],
    ["a prototype", "c", "int get(long n);", "int get(int n);\nstatic int fits(char *p);"],
    ["a reworded message", "c", warns("it is bad"), warns("that is wrong")],
    ["a keyword of CVS", "c", 'char id[] = "$Id: 1.1 $";', 'char id[] = "$Id: 1.2 $";'],
    ["a version", "py", '__version__ = "1.0"', '__version__ = "1.1"'],
    ["an import that it trades for another", "py", "import os", "import shlex", "step(shlex.quote(n))"],
    ["a shorter import", "py", "from a import b, c", "from a import b"],
    [
      "a pattern for a helper",
      "py",
      "",
      'import re\nOK = re.compile("a")\ndef ok(n):\n    return OK.match(n)',
      "ok(n)",
    ],
    ["a package that it uses", "go", 'import "os"', 'import (\n"os"\n"path/filepath"\n)', "filepath.Clean(n)"],
    ["an error's text", "go", 'var errBad = errors.New("it is bad")', 'var errBad = errors.New("it is wrong")'],
    ["a new arrow function", "js", "", "const fits = (n) => n < 8;", "fits(n)"],
    ["a new constant that it uses", "java", "int a;", "int a;\n  static final int MOST = 9;", "step(n, MOST)"],
  ])("%s", async (_, ...edit) => expect((await change(...edit)).changes).toMatchObject([{ rule: "only-function" }]));

  it("globals that move with it to another file", async () => {
    const text = (...guard) => source("int count = 0;", fn("alpha", ...guard));
    expect((await minedChange({ "a.c": text() }, { "a.c": null, "b.c": text(GUARD) })).outcome).toBe("mined");
  });
});

it("takes any file for code but documents and housekeeping", () => {
  const code = ["a.ts", "views/a.html", "go.mod", "requirements-dev.txt", ".htaccess", "history.rb", "news_feed.php"];
  const others = ["NEWS", "CHANGELOG.md", "docs/a.html", "curl.1", "notes.txt", "changes/12.fix", ".github/ci.yml"];
  expect([...code, ...others].filter(mayBeCode)).toEqual(code);
});
