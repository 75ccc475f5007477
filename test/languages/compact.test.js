import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { compact } from "../../src/languages/c/compact.js";
import { textsAs } from "../../src/languages/row-texts.js";

const seeded = { seed: 1, numRuns: 300 };

describe("compact text", () => {
  it.each([
    ["int f(void)\r\n{\r\n\t\treturn  0; // done\r\n}\r\n", "int f(void) { return 0; }"],
    ["  /* a */ a/**/b /* c\n d */ + +c", "a b + +c"],
    ["puts(\"a  /* b */ // c\");  x = ' ';", "puts(\"a  /* b */ // c\"); x = ' ';"],
    ['s = "\\"  //";  t = \'"\';  // "', 's = "\\"  //"; t = \'"\';'],
    ['s = R"x(a\n  // b)x";\n\nt;', 's = R"x(a\n  // b)x"; t;'],
    ["a; // more \\\n still a comment\nb;", "a; b;"],
    ["a;\n  #  if X // why\n  b;\n  c;\n#endif\nd;", "a;\n# if X\nb; c;\n#endif\nd;"],
    ["#define A \\\n   b \\\n   c\nd;", "#define A b c\nd;"],
    ["x = 1'000'000;  /* it's */  y;", "x = 1'000'000; y;"],
    ["don't\n   stop", "don't\nstop"],
    ["/* only */", ""],
  ])("makes %j into %j", (source, expected) => expect(compact(source)).toBe(expected));

  it("is the tokens with single spaces, whatever lay between them", () => {
    const token = fc.constantFrom("a", "1.5", "+", "->", "{", '"s  /*t*/"', "' '", '"//"');
    const gap = fc.array(fc.constantFrom(" ", "\t", "\n", "\r\n", '/* " */', "// '\n"), { minLength: 1 });
    fc.assert(
      fc.property(fc.array(fc.tuple(gap, token)), (parts) => {
        expect(compact(parts.flat(2).join(""))).toBe(parts.map(([, text]) => text).join(" "));
      }),
      seeded,
    );
  });

  it("leaves a commit message alone", () => {
    const file = { rows: [{ func: "a;  // b", message: "See  http://x.test/a", pair: null }] };
    expect(textsAs(file, { text: "compact", commitContext: true })).toEqual(["See  http://x.test/a\n\na;"]);
  });
});
