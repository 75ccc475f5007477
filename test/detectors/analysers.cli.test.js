import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { evaluate, exportFunctions, formatScan, predict, reportStudy, runStudy, scan } from "../../src/index.js";
import { cli, cliJson } from "../harness/cli.js";
import { scratch, TEST_DATA, writeJsonl } from "../harness/files.js";
import { toyData } from "../harness/toy-data.js";
import { sarifErrors } from "../scan/sarif-schema.js";
import { fn, tree } from "../scan/trees.js";

const has = (tool) =>
  process.env.PATH.split(":").some((folder) => statSync(join(folder, tool), { throwIfNoEntry: false }));
const flawfinder = spawnSync("flawfinder", ["--version"], { encoding: "utf8" }).stdout?.trim();

const FUNCTIONS = [
  "void a(char *s) {\n  gets(s);\n  strlen(s);\n}",
  "void a(char *s) {\n  strlen(s);\n}",
  "void B::b() {\n  char *p = new char[3]();\n  delete p;\n}",
  "void B::b() {\n  char *p = new char[3]();\n  delete[] p;\n}",
  "void c(int x) {\n  if (x) {{\n}",
  "void c(int x) {\n}",
];
const data = writeJsonl(
  join(scratch(), "paired.jsonl"),
  FUNCTIONS.map((func, row) => ({ idx: `${row % 2 ? "good" : "bad"}${row}`, func, target: 1 - (row % 2) })),
);

async function exported(options = { data }) {
  const out = join(scratch(), "out");
  await exportFunctions({ ...options, out });
  const names = readdirSync(out);
  return {
    out,
    names,
    nameOf: (row) => names.find((name) => readFileSync(join(out, name), "utf8") === `${FUNCTIONS[row]}\n`),
  };
}

function sarif(results, run = {}) {
  const path = join(scratch(), "tool.sarif");
  const rules = [{ id: "loud", defaultConfiguration: { level: "error" } }, { id: "plain" }];
  writeFileSync(
    path,
    JSON.stringify({ version: "2.1.0", runs: [{ tool: { driver: { name: "T", rules } }, results, ...run }] }),
  );
  return path;
}
const at = (artifactLocation, startLine = 2) => ({
  locations: [{ physicalLocation: { artifactLocation, region: { startLine } } }],
});

describe("export", () => {
  it("writes the same folder whatever the ids, the labels and the order", async () => {
    const other = writeJsonl(
      join(scratch(), "other.jsonl"),
      FUNCTIONS.toReversed().map((func, idx) => ({ idx, func })),
    );
    const [ours, theirs] = [await exported(), await exported({ data: other })];
    expect(theirs.names).toEqual(ours.names);
    expect(FUNCTIONS.map((_, row) => ours.nameOf(row).split(".")[1])).toEqual(["c", "c", "cpp", "cpp", "c", "c"]);
    await expect(exportFunctions({ data, out: ours.out })).rejects.toThrow(/not empty/);
  });
});

describe("SARIF", () => {
  it("gives each rule's precision, what outlasts the fix, and what was not parsed", async () => {
    const { nameOf } = await exported();
    const results = [
      { ruleIndex: 0, ...at({ uri: `file:///C:/work/out/${nameOf(0)}` }) },
      { ruleId: "plain", ...at({ index: 0 }, 3) },
      { ruleId: "plain", level: "note", ...at({ uri: `out\\${nameOf(1)}` }) },
      { ruleId: "plain", suppressions: [{ kind: "external" }], ...at({ uri: nameOf(3) }) },
      { ruleId: "plain", kind: "pass", ...at({ uri: nameOf(5) }) },
    ];
    const notification = { message: { text: `Syntax error at line out/${nameOf(4)}:2` } };
    const run = {
      artifacts: [{ location: { uri: nameOf(0) } }],
      invocations: [{ executionSuccessful: true, toolExecutionNotifications: [notification] }],
    };
    const result = await evaluate({ data, predictions: sarif(results, run) });
    expect(result.pairs).toMatchObject({ correct: 0, bothVulnerable: 1, bothBenign: 2 });
    expect(result.metrics.pairRanking).toBeCloseTo((1 + 0.5 + 0.5) / 3);
    expect(result.rules).toMatchObject({
      all: { findings: 3, flagged: 2, precision: 0.5, beforeFix: 2, afterFix: 1 },
      byRule: [
        { rule: "plain", precision: 0.5, beforeFix: 1, afterFix: 1 },
        { rule: "loud", precision: 1, beforeFix: 1, afterFix: 0 },
      ],
      unparsed: [4],
    });
  });

  /** The rules that count and the unparsed rows, for one result of a tool in the first row's file. */
  async function readingOf(name, result, run = {}) {
    const results = [{ ...result, ...at({ uri: (await exported()).nameOf(0) }) }];
    const { rules } = await evaluate({ data, predictions: sarif(results, { tool: { driver: { name } }, ...run }) });
    return [rules.byRule.map(({ rule }) => rule), rules.unparsed];
  }

  it.each([
    ["clang", "4567", "error"],
    ["clang", "err_undeclared_var_use", "error"],
    ["GNU C17", "error", "error"],
    ["clang-tidy", "clang-diagnostic-error", "error"],
    ["Cppcheck", "unknownMacro", "error"],
    ["Cppcheck", "toomanyconfigs", "note"],
    ["Pylint", "syntax-error", "error"],
  ])("takes %s's %s for a file that was not parsed, even if the run failed for it", async (name, ruleId, level) => {
    const run = { invocations: [{ executionSuccessful: false }] };
    expect(await readingOf(name, { ruleId, level }, run)).toEqual([[], [0]]);
  });

  it.each([
    ["Cppcheck", "missingIncludeSystem"],
    ["Cppcheck", "normalCheckLevelMaxBranches"],
    ["clang", "5432"],
  ])("takes %s's note %s for nothing", async (name, ruleId) => {
    expect(await readingOf(name, { ruleId, level: "note" })).toEqual([[], []]);
  });

  it.each([
    ["clang", { ruleId: "6543", level: "warning" }],
    ["clang", { ruleId: "core.DivideZero", level: "error" }],
    ["GNU C17", { ruleId: "-Wanalyzer-double-free", level: "error" }],
    ["Infer", { ruleId: "DEAD_STORE", level: "advice" }],
    ["Semgrep OSS", { ruleId: "no-gets", suppressions: [{ kind: "inSource" }] }],
  ])("takes a finding of %s for one: %j", async (name, result) => {
    expect(await readingOf(name, result)).toEqual([[result.ruleId], []]);
  });

  it("counts a file as unparsed if the tool lists what it read without it", async () => {
    const { nameOf } = await exported();
    const descriptor = { id: "cpp/diagnostics/successfully-extracted-files" };
    const read = [0, 1, 2, 5].map((row) => ({ descriptor, level: "none", ...at({ uri: nameOf(row) }) }));
    const invocations = [{ executionSuccessful: true, toolExecutionNotifications: read }];
    expect(await readingOf("CodeQL", { ruleId: "cpp/x" }, { invocations })).toEqual([["cpp/x"], [3, 4]]);
  });

  it("does so if a compiler wrote a run for some files only", async () => {
    const { nameOf } = await exported();
    const runs = [0, 3].map((row) => ({
      tool: { driver: { name: "clang" } },
      results: [{ ruleId: "unix.Malloc", ...at({ uri: nameOf(row) }) }],
    }));
    const predictions = join(tree({ "t.sarif": JSON.stringify({ version: "2.1.0", runs }) }), "t.sarif");
    expect((await evaluate({ data, predictions })).rules.unparsed).toEqual([1, 2, 4, 5]);
  });

  it("is refused where silence could pass for safety", async () => {
    const part = await exported({ data, sample: 1 });
    const judged = (...log) => evaluate({ data, predictions: sarif(...log) });
    await expect(judged([at({ uri: part.names[0] })])).rejects.toThrow(/not one of .*same --sample/);
    await expect(judged([at({ uri: "src/main.c" })])).rejects.toThrow(/vulnassay export/);
    await expect(judged([], { invocations: [{ executionSuccessful: false }] })).rejects.toThrow(/says that T failed/);
    await expect(judged(undefined)).rejects.toThrow(/no list of results/);
  });
});

it.each([
  ["flawfinder", "pip install flawfinder"],
  ["cppcheck", "apt install cppcheck"],
])("a missing %s gets its install command", async (model, command) => {
  const { code, stderr } = await cli(["predict", "--model", model, "--data", data, "--out", join(scratch(), "p.txt")], {
    env: { PATH: scratch() },
  });
  expect([code, stderr]).toEqual([2, expect.stringContaining(command)]);
});

describe.skipIf(!flawfinder)("Flawfinder", () => {
  it.skipIf(!TEST_DATA || flawfinder !== "2.0.20")(
    "gives the published outcomes on PrimeVul, as a model and through SARIF",
    async () => {
      const data = join(TEST_DATA, "primevul-v0.1-test/primevul_test_paired.jsonl");
      const [asModel, asSarif] = ["p.jsonl", "f.sarif"].map((name) => join(scratch(), name));
      await predict({ model: "flawfinder", data, out: asModel });
      writeFileSync(
        asSarif,
        execFileSync("flawfinder", ["--sarif", (await exported({ data })).out], { maxBuffer: 1e8 }),
      );
      for (const predictions of [asModel, asSarif]) {
        expect(await evaluate({ data, predictions, resamples: 100 })).toMatchObject({
          pairs: { correct: 3, bothVulnerable: 137, bothBenign: 294, reversed: 1 },
          rules: { all: { findings: 1099, flagged: 278 } },
        });
      }
    },
  );

  it("stands in a study, whose report needs it no more", async () => {
    const out = join(scratch(), "study");
    const { best, models } = await runStudy({ model: "flawfinder", data: toyData(), out, keepModels: "best" });
    expect(best[0].sets.test).toMatchObject({
      metrics: { mcc: { mean: 1 } },
      rules: { byRule: [{ rule: "buffer/gets", precision: 1 }] },
    });
    expect(models.map(({ model }) => model)).not.toContain("flawfinder");
    expect((await reportStudy(out)).best).toEqual(best);
    expect(readFileSync(join(out, "report.html"), "utf8")).toContain(
      `We ran flawfinder ${flawfinder} on each function`,
    );
  });

  it("in a study never flags a function that has no finding", async () => {
    const data = toyData((rows) => rows.map((row) => ({ ...row, target: 1 - row.target })));
    const { best } = await runStudy({ model: "flawfinder", data, out: join(scratch(), "study") });
    expect(best[0].test).toMatchObject({ recall: { mean: 0 }, falsePositiveRate: { mean: 1 } });
  });

  it("heeds a suppression comment in a tree, and not in a dataset or its export", async () => {
    const func = "void f(char *s) {\n  gets(s); // Flawfinder: ignore\n}";
    const data = writeJsonl(join(scratch(), "rows.jsonl"), [{ idx: 1, func }]);
    expect([...(await predict({ model: "flawfinder", data })).predictions.flags]).toEqual([1]);
    const { out } = await exported({ data });
    expect(JSON.parse(execFileSync("flawfinder", ["--sarif", out])).runs[0].results).toHaveLength(1);
    expect((await scan({ model: "flawfinder", path: tree({ "a.c": func }) })).functions).toEqual([]);
  });

  it("ranks a tree by severity", async () => {
    const result = await scan({
      model: "flawfinder",
      path: tree({ "a.c": fn("safe") + fn("mild", "strlen") + fn("risky", "gets") }),
    });
    expect(result.functions.map(({ name, topLine }) => [name, topLine])).toEqual([
      ["risky", 12],
      ["mild", 7],
    ]);
    expect(sarifErrors(JSON.parse(formatScan(result, "sarif")))).toEqual([]);
  });
});

it.skipIf(!has("cppcheck"))("Cppcheck reads C and C++, and a syntax error is no finding", async () => {
  const { predictions } = await predict({ model: "cppcheck", data });
  expect([...predictions.flags]).toEqual([1, 1, 1, 0, 0, 0]);
  expect(predictions.findings[2][0]).toEqual({ rule: "mismatchAllocDealloc", line: 3, severity: 3 });
  expect(predictions.unparsed).toEqual([false, false, false, false, true, false]);
  await expect(predict({ model: "cppcheck", data, language: "java" })).rejects.toThrow(/reads only C and C\+\+/);
});

describe.skipIf(!has("cppcheck"))("Cppcheck", () => {
  const OVERRUN = "{ char a[2]; a[5] = 0; }";

  it.each([
    ["a reference", `void f(Box &box) ${OVERRUN}`],
    ["a constructor from inside its class", `Box(int n) : n_(n) ${OVERRUN}`],
    ["a destructor", `~Box() ${OVERRUN}`],
    ["a conversion", `operator bool() const ${OVERRUN}`],
    ["a #line", `void f(void)\n#line 90 "parser.y"\n${OVERRUN}`],
  ])("finds the flaw in a dataset's function with %s", async (_, func) => {
    const data = writeJsonl(join(scratch(), "rows.jsonl"), [{ idx: 1, func }]);
    const { findings, unparsed } = (await predict({ model: "cppcheck", data })).predictions;
    expect(findings[0]).toContainEqual({ rule: "arrayIndexOutOfBounds", line: func.split("\n").length, severity: 3 });
    expect(unparsed).toEqual([false]);
  });

  it("in a scan finds what it finds in the files, and what it finds in a function alone", async () => {
    const path = tree({
      "box.h": `struct Box {\n  Box(int n) : n_(n) ${OVERRUN}\n  int n_;\n};\n`,
      "lib/size.h": "#define SIZE 2\n",
      "lib/sized.c": '#include "size.h"\nvoid sound(void) {}\nvoid sized(void) {\n  char a[SIZE];\n  a[5] = 0;\n}\n',
      "names.c": `void names(int class, char *template) ${OVERRUN}\n`,
      "spoilt.c": `void broken(int n) { n = = ; if }\nvoid beside(void) ${OVERRUN}\n`,
    });
    const { functions, unanswered } = await scan({ model: "cppcheck", path });
    expect(functions.map(({ name, findings }) => [name, ...findings.map(({ line }) => line)])).toEqual([
      ["Box::Box", 2],
      ["sized", 5],
      ["names", 1],
      ["beside", 2],
    ]);
    expect(unanswered).toEqual([{ file: "spoilt.c", name: "broken", line: 1 }]);
  });
});

it("a function that a tool cannot parse as C is tried as C++, unless its file is known to be C", async () => {
  const bin = scratch();
  const script = `for f; do case $f in *.c) id=syntaxError;; *.cpp) id=memleak;; *) continue;; esac
    printf '%s\\t1\\terror\\t%s\\n' $f $id >&2; done`;
  writeFileSync(join(bin, "cppcheck"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const [env, out] = [{ PATH: bin }, join(scratch(), "p.jsonl")];
  await cliJson(["predict", "--model", "cppcheck", "--data", data, "--out", out], { env });
  expect((await evaluate({ data, predictions: out })).rules).toMatchObject({ all: { flagged: 6 }, unparsed: [] });
  const path = tree({ "a.c": fn("a"), "b.cc": fn("b") });
  expect(await cliJson(["scan", path, "--model", "cppcheck"], { env })).toMatchObject({
    functions: [{ name: "b" }],
    unanswered: [{ name: "a" }],
  });
});

it("a tool that tells its progress may take longer than --timeout", async () => {
  const script = '[ "$1" = --version ] || for step in 1 2 3 4 5 6 7 8; do echo Checking; sleep 0.5; done';
  const bin = scratch();
  writeFileSync(join(bin, "cppcheck"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const command = ["predict", "--model", "cppcheck", "--data", data, "--timeout", 3, "--out", join(bin, "p.txt")];
  expect(await cli(command, { env: { PATH: `${bin}:${process.env.PATH}` } })).toMatchObject({ code: 0 });
});

describe("Semgrep", () => {
  it("takes only rules on this machine", async () => {
    await expect(predict({ model: "semgrep", data, rules: "p/c" })).rejects.toThrow(
      /needs --rules .* there is no p\/c/,
    );
  });

  it.skipIf(!has("semgrep"))("runs them", async () => {
    const rules = join(scratch(), "rules.yaml");
    writeFileSync(
      rules,
      "rules:\n- { id: no-gets, pattern: gets(...), message: x, severity: ERROR, languages: [c] }\n",
    );
    const { predictions } = await predict({ model: "semgrep", data, rules });
    expect(predictions.findings).toEqual([[{ rule: "no-gets", line: 2, severity: 3 }], [], [], [], [], []]);
    expect(predictions.unparsed.slice(0, 4)).toEqual([false, false, true, true]);
  });
});
