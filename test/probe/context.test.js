import { expect, it } from "vitest";
import { wordsInMacros } from "../../src/languages/c/rewrites/macro-words.js";
import { rewriteRows } from "../../src/probe/rewrite-rows.js";

it("takes a macro's words, but for its parameters, members, strings and comments", () => {
  const code =
    '#define PUT(c) do { /* a\n b */ \\\n  out[n++] = c + s->x + t.y; log("z"); } while (0)\nint after;\n# define N (k)';
  expect([...wordsInMacros(code)]).toEqual(["do", "out", "n", "s", "t", "log", "while", "0", "k"]);
});

it("leaves alone, in both halves of a pair, a local that a macro in either's context uses", async () => {
  const func = (step) => `int f(int count) {\n  int hold = count;\n  return hold + BITS(${step});\n}`;
  const rows = [
    { func: func(1), label: 1, pair: 0, context: [{ text: "#define BITS(count) (hold & count)" }] },
    { func: func(2), label: 0, pair: 0 },
    { func: func(3), label: 0, pair: null },
  ];
  const [{ texts }] = await rewriteRows({ rows }, ["rename-locals"], 1);
  expect([...texts.values()].map((text) => text.match(/hold|count/g))).toEqual([
    ["hold", "hold"],
    ["hold", "hold"],
    null,
  ]);
});
