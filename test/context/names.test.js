import { describe, expect, it } from "vitest";
import { contextIn } from "./revisions.js";

const lines = (...all) => `${all.join("\n")}\n`;

describe("in C", () => {
  it("a function gets its macros, types, globals, callees and callers, with their places", async () => {
    const func = "int put(struct box *b, len_t n) { return n < LIMIT && fits(b) ? total++ : FULL + strlen(0); }";
    const header = lines(
      "#define LIMIT 8",
      "#define UNUSED 9",
      "typedef unsigned len_t;",
      "struct box {",
      "  int used;",
      "};",
      "enum state { EMPTY, FULL };",
      "extern int total;",
    );
    const { context, names } = await contextIn(
      {
        "include/box.h": header,
        "put.c": lines('#include "box.h"', func),
        "fits.c": lines("int total = 0;", "int fits(struct box *b) { return 1; }"),
        "main.c": lines("int main(void) { return put(0, 1); }", "int other(void) { return 0; /* put(0) */ }"),
      },
      func,
    );
    expect(context.map(Object.values)).toEqual([
      ["global", "total", "fits.c", 1, "int total = 0;"],
      ["macro", "LIMIT", "include/box.h", 1, "#define LIMIT 8"],
      ["type", "len_t", "include/box.h", 3, "typedef unsigned len_t;"],
      ["type", "state", "include/box.h", 7, "enum state { EMPTY, FULL };"],
      ["type", "box", "include/box.h", 4, "struct box {\n  int used;\n};"],
      ["callee", "fits", "fits.c", 2, "int fits(struct box *b) { return 1; }"],
      ["caller", "main", "main.c", 1, "int main(void) { return put(0, 1); }"],
    ]);
    expect(names).toEqual({ resolved: 6, ambiguous: 0, unknown: 1 });
  });

  it("a static function is seen only in its file, and hides another file's", async () => {
    const [own, func] = ["static int help(void) { return 1; }", "int f(void) { return help() + secret(); }"];
    const files = {
      "a.c": lines(own, func),
      "b.c": lines("int help(void) { return 2; }", "static int secret(void) { return help(); }"),
    };
    const { brief, names } = await contextIn(files, func);
    expect([brief, names.unknown]).toEqual([["callee help a.c"], 1]);
    expect((await contextIn(files, own)).brief).toEqual(["caller f a.c"]);
  });

  it("a macro comes from the header that is included, however deeply, and from no other", async () => {
    const func = "int f(void) { return SIZE + HIDDEN; }";
    const files = {
      "app/f.c": lines("#include <one/outer.h>", func),
      "lib/one/outer.h": lines('#include "size.h"'),
      "lib/one/size.h": lines('#include "outer.h"', "#define SIZE 1"),
      "app/size.h": lines("#define SIZE 2", "#define HIDDEN 3"),
    };
    expect((await contextIn(files, func)).brief).toEqual(["macro SIZE lib/one/size.h"]);
  });

  it("of two files that export a name the nearer wins, and at equal distance it is ambiguous", async () => {
    const func = "void f(void) { lock(); }";
    const locks = { "unix/lock.c": "void lock(void) { }\n", "win/lock.c": "void lock(void) { }\n" };
    expect((await contextIn({ ...locks, "unix/f.c": func }, func)).brief).toEqual(["callee lock unix/lock.c"]);
    const beside = { ...locks, "lock.c": "void lock(void) { }", "f.c": func };
    expect((await contextIn(beside, func)).brief).toEqual(["callee lock lock.c"]);
    const { brief, names } = await contextIn({ ...locks, "f.c": func }, func);
    expect([brief, names]).toEqual([[], { resolved: 0, ambiguous: 1, unknown: 0 }]);
  });

  it("a call through a macro counts both ways", async () => {
    const [callee, func] = ["void release(void *p) { }", "void f(char *p) { DROP(p); }"];
    const files = {
      "a.h": lines("#define FREE release", "#define DROP(x) FREE(x)"),
      "a.c": lines('#include "a.h"', func),
      "b.c": callee,
    };
    expect((await contextIn(files, func)).brief).toEqual(["macro DROP a.h", "macro FREE a.h", "callee release b.c"]);
    expect((await contextIn(files, callee)).brief).toEqual(["caller f a.c"]);
  });

  it("a name in parentheses is a prototype or a typedef, unless it is a pointer", async () => {
    const func = "int f(action *a) { return top() + hook(); }";
    const header = lines("API int (top) (void);", "int (*hook) (void);", "typedef int (action) (void);");
    const files = { "a.h": header, "a.c": lines('#include "a.h"', func), "top.c": "int (top) (void) { return 0; }" };
    expect((await contextIn(files, func)).brief).toEqual(["global hook a.h", "type action a.h", "callee top top.c"]);
  });

  it.each([
    "UNUSED(static int *top(int (*n)(void)))",
    "static FUNCTION(void /* own */, top, (char *s), NORETURN)",
    "static FUNCTION(void, (CALL top), (void), NORETURN)",
    "static len_t (CALL top)(char *s)",
    "static int top(int (*n)(void))",
  ])("%s is the static function top", async (signature) => {
    const [wrapped, func] = [`${signature} { return 0; }`, "void f(void) { top(0); }"];
    const files = { "a.c": lines(wrapped, func), "b.c": "void g(void) { top(1); }" };
    expect((await contextIn(files, func)).brief).toEqual(["callee top a.c"]);
    expect((await contextIn(files, wrapped)).brief).toEqual(["caller f a.c"]);
  });

  it("locals, members, strings and callbacks are no relations, and tests are no callers", async () => {
    const func = 'int f(int count, T *t) { int size = t->run(); sort(order, "run()"); return size + count; }';
    const others = lines("int count, size;", "int run(void) { return 0; }", "int order(void) { return 0; }");
    const { brief, found } = await contextIn({ "a.c": others + func, "tests/t.c": "void t(void) { f(0, 0); }" }, func);
    expect([found, brief]).toEqual([1, []]);
  });

  it("each branch of an #if gives its definition, but for #if 0", async () => {
    const func = "int f(void) { return N; }";
    const branches = lines("#if 0", "#define N 0", "#elif A", "#define N 1", "#else", "#define N 2", "#endif");
    const { context } = await contextIn({ "a.c": branches + func }, func);
    expect(context.map(({ text }) => text)).toEqual(["#define N 1", "#define N 2"]);
  });
});

describe("in C++", () => {
  const classes = lines(
    "struct Reader { int size(); int next(); };",
    "struct Writer { int size(); void flush() { } };",
  );
  const methods = lines('#include "io.h"', "int Reader::size() { return 1; }", "int Writer::size() { return 2; }");
  const calleesOf = async (func) => {
    const files = { "io.h": classes, "io.cc": methods, "free.cc": "int size() { return 3; }" };
    const { context, names } = await contextIn({ ...files, "f.cc": lines('#include "io.h"', func) }, func);
    return [context.flatMap(({ relation, name }) => (relation === "callee" ? name : [])), names.ambiguous];
  };

  it.each([
    ["int Reader::next() { return size(); }", ["Reader::size"], 0],
    ["int Reader::next() { return ::size(); }", ["size"], 0],
    ["int f() { return size(); }", ["size"], 0],
    ["int f() { return Writer::size(); }", ["Writer::size"], 0],
    ["int f(Writer &w) { w.flush(); return w.size(); }", ["Writer::flush", "Writer::size"], 0],
    ["int f() { return get().size(); }", [], 1],
    ["int f() { return std::size(v); }", [], 0],
  ])("%s calls %j", async (func, callees, ambiguous) => {
    expect(await calleesOf(func)).toEqual([callees, ambiguous]);
  });
});

describe("limits", () => {
  const call = (name, callee, extra = "") => `void ${name}(void) { ${callee}();${extra} }`;
  const func = call("f", "below", " big();");
  const chain = [call("top", "above"), call("above", "f", " aside();"), func, call("below", "bottom")];
  const [bottom, big] = [call("bottom", "f0"), call("big", "f0", " f0();".repeat(20))];
  const files = { "a.c": lines(...chain, bottom, big, call("aside", "bottom")) };
  const namesWith = async (options) => {
    const { context, cut } = await contextIn(files, func, options);
    return [context.map(({ name }) => name).join(" "), cut];
  };

  it("--depth adds the callees' callees and the callers' callers, after the direct ones", async () => {
    expect(await namesWith({})).toEqual(["below big above", 0]);
    expect(await namesWith({ depth: 2 })).toEqual(["below big above bottom top", 0]);
  });

  it("a definition that does not fit is left out whole and counted, and a later one may still fit", async () => {
    const room = chain[3].length + chain[1].length;
    expect(await namesWith({ contextSize: room })).toEqual(["below above", 1]);
    expect(await namesWith({ contextSize: room - 1 })).toEqual(["below", 1]);
    expect(await namesWith({ contextSize: room + big.length })).toEqual(["below big above", 0]);
  });

  it.each([{ depth: 0 }, { depth: 1.5 }, { contextSize: -1 }])("%j is refused", async (options) => {
    await expect(namesWith(options)).rejects.toThrow("takes a whole number of 1 or more");
  });
});
