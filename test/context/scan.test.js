import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { formatScan, scan } from "../../src/index.js";
import { repository, tree } from "../scan/trees.js";

/** Scans with a model that flags a function whose context has `gets`. `seen` has each function's definitions. */
async function scanned(path, options) {
  const seen = {};
  const predict = ({ rows }) =>
    rows.map(({ func, context }) => {
      seen[func] = context?.map(({ text }) => text);
      return /gets/.test(seen[func]);
    });
  return { ...(await scan({ path, model: { name: "spy", predict }, context: "real", ...options })), seen };
}

const [func, caller] = ["void f(char *s) { READ(s); }", "void g(void) { f(0); }"];
const macro = (name) => `#define READ(s) ${name}(s)`;
const files = { "include/a.h": macro("gets"), "src/f.c": `#include "a.h"\n${func}\n`, "app/g.c": caller };

it.each(["src", "src/f.c"])("the context of %s comes from its whole repository", async (path) => {
  const result = await scanned(join(repository(files), path));
  expect(result.seen).toEqual({ [func]: [macro("gets"), caller] });
  expect(result).toMatchObject({ counts: { flagged: 1 }, context: { rows: 1, found: 1 }, model: { context: "real" } });
  expect(formatScan(result, "table")).toMatch(/Found the\s+context\s+of\s+1\s+of\s+1\s+function/);
});

it("outside a repository, nothing beyond the scanned path is read", async () => {
  const folder = tree({ ...files, "src/g.c": caller });
  expect((await scanned(join(folder, "src/f.c"))).seen).toEqual({ [func]: [] });
  expect((await scanned(join(folder, "src"))).seen[func]).toEqual([caller]);
});

it("a file that is excluded or ignored is no context", async () => {
  const path = join(repository({ ...files, ".gitignore": "include/" }), "src");
  expect((await scanned(path, { exclude: ["app/"] })).seen).toEqual({ [func]: [] });
  expect((await scanned(path, { ignore: false })).seen[func]).toHaveLength(2);
});

it("under --since, each side gets the context of its own revision", async () => {
  const edited = func.replace("READ", "s++; READ");
  const [kept, added] = ["void h(void) { f(1); }", "void k(void) { f(2); }"];
  const path = repository({
    ...files,
    "include/a.h": macro("puts"),
    "app/h.c": kept,
    "secret/g.c": "int s() { f(); }",
  });
  tree({ "include/a.h": macro("gets"), "src/f.c": `#include "a.h"\n${edited}\n`, "app/k.c": added }, path);
  for (const gone of ["app/g.c", "secret/g.c"]) rmSync(join(path, gone));
  const { seen, functions } = await scanned(join(path, "src"), { since: "HEAD", exclude: ["secret/"] });
  expect(seen).toEqual({ [func]: [macro("puts"), caller, kept], [edited]: [macro("gets"), kept, added] });
  expect(functions).toMatchObject([{ name: "f", score: 1, scoreBefore: 0 }]);
});

it("counts the functions of other languages, and keeps to the limits", async () => {
  const path = tree({ ...files, "a.py": "def p():\n    pass\n" });
  const { seen, context } = await scanned(path, { language: ["c", "python"], contextSize: macro("gets").length });
  expect([seen[func], seen["def p():\n    pass"]]).toEqual([[macro("gets")], []]);
  expect(context).toMatchObject({ rows: 3, found: 2, cut: 2, lacking: { "other-language": 1 } });
});

it("gives no context unless the model reads it, and refuses flags that would do nothing", async () => {
  const path = tree(files);
  expect(await scanned(path, { context: undefined })).toMatchObject({ seen: { [func]: undefined }, context: null });
  await expect(scanned(path, { context: undefined, depth: 2 })).rejects.toThrow("need --context");
  await expect(scanned(path, { context: "shuffled" })).rejects.toThrow("placebo");
});

it.skipIf(spawnSync("cppcheck", ["--version"]).error)("Cppcheck gets a macro from another folder", async () => {
  const overflow = "#include <size.h>\nvoid f(void) {\n  char b[SIZE];\n  b[4] = 0;\n}\n";
  const path = tree({ "include/size.h": "#define SIZE 4\n", "src/f.c": overflow });
  expect((await scan({ path, model: "cppcheck" })).counts.flagged).toBe(0);
  expect((await scan({ path, model: "cppcheck", context: "real" })).functions).toMatchObject([{ topLine: 4 }]);
});
