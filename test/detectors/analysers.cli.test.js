import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { evaluate, exportFunctions, formatScan, predict, reportStudy, runStudy, scan } from "../../src/index.js";
import { cli } from "../harness/cli.js";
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
      { ruleId: "plain", suppressions: [{ kind: "inSource" }], ...at({ uri: nameOf(3) }) },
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
