import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { predict, runStudy } from "../../src/index.js";
import { cli } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { toyData } from "../harness/toy-data.js";

const item = (relation, name, text) => ({ relation, name, file: "a.h", line: 7, text });

describe("a study with a context axis", () => {
  const data = toyData((rows) =>
    rows.map(({ func, target }, row) => ({
      func: func.replace(/[gp][eu]ts/, `read${row}`),
      target,
      context: [item("macro", `read${row}`, `#define read${row} ${target ? "gets" : "puts"}`)],
    })),
  );
  const program = (test) => {
    const path = join(scratch(), "detect.mjs");
    writeFileSync(
      path,
      `import { readFileSync } from "node:fs";
      for (const line of readFileSync(0, "utf8").trim().split("\\n")) {
        const { id, context } = JSON.parse(line);
        console.log(JSON.stringify({ id, score: ${test} ? 0.9 : 0.1 }));
      }`,
    );
    return `run:node ${path}`;
  };

  it("says that real context beats both where it does, and keeps the run that has none", async () => {
    const [model, out] = [program('context?.[0].text.includes("gets")'), scratch()];
    const before = await runStudy({ data, model, out });
    expect(before.notes.join()).toContain("has context, which is not read");
    const { stdout } = await cli([
      "study",
      "--data",
      data,
      "--model",
      model,
      "--context",
      "none,real,shuffled",
      "--out",
      out,
    ]);
    expect(stdout.replace(/\s+/g, " ")).toMatch(
      /real context beats both no context and shuffled context: it gains 0\.500 \(95% interval 0\.\d+ to 0\.\d+\) in balanced accuracy over no context and/,
    );
    const after = JSON.parse(readFileSync(join(out, "summary.json"), "utf8"));
    expect(after.best.map(({ runs }) => runs)).toContainEqual(before.best[0].runs);
    expect(readFileSync(join(out, "report.html"), "utf8")).toContain("What real context changed");
  });

  it.each([
    ["none,real,shuffled", "real context does not clearly beat no context or shuffled context"],
    ["none,real", "real context cannot be tested against shuffled context"],
  ])("claims nothing for a program that ignores it, under %s", async (context, words) => {
    const { stdout } = await cli([
      "study",
      "--data",
      data,
      "--model",
      program("false"),
      "--context",
      context,
      "--out",
      scratch(),
    ]);
    expect(stdout.replace(/\s+/g, " ")).toContain(words);
  });
});

const fileOf = (...records) => writeJsonl(join(scratch(), "a.jsonl"), records);
const lacks = (tool) => spawnSync(tool, ["--version"]).error !== undefined;

it.skipIf(lacks("flawfinder"))(
  "an analyser's findings in the context never count, and its lines are the function's",
  async () => {
    const context = [
      item("macro", "READ", "#define READ(s) \\\r\n  gets(s)"),
      item("callee", "g", "void g(char *s) { gets(s); }"),
    ];
    const data = fileOf(
      { func: "void f(char *s) {\n  READ(s);\n}", context },
      { func: "void f(char *s) {\n\n  gets(s);\n}", context },
    );
    const { predictions } = await predict({ model: "flawfinder", data, context: "real" });
    expect(predictions.lines).toEqual([[], [3]]);
  },
);

it.skipIf(lacks("cppcheck"))(
  "Cppcheck parses with a context's macros, and still parses beside a broken one",
  async () => {
    const overflow = "void f(void) {\n  char b[SIZE];\n  b[4] = 0;\n}";
    const data = fileOf(
      ...[4, 5].map((size) => ({ func: overflow, context: [item("macro", "SIZE", `#define SIZE ${size}`)] })),
      { func: "void f(int n) {\n  BEGIN n++; }\n}", context: [item("macro", "BEGIN", "#define BEGIN {")] },
      { func: "void f(void) {\n}", context: [item("type", "s", "struct s {{")] },
    );
    const [none, real] = await Promise.all(
      ["none", "real"].map((context) => predict({ model: "cppcheck", data, context })),
    );
    expect([none.flagged, none.predictions.unparsed]).toEqual([0, [false, false, true, false]]);
    expect([real.predictions.lines, real.predictions.unparsed]).toEqual([[[3], [], [], []], Array(4).fill(false)]);
  },
);
