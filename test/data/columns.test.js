import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { loadDataset } from "../../src/data/load-dataset.js";
import { readDataFile, readRows } from "../../src/data/read-file.js";
import { fixture } from "../harness/files.js";
import { expectRefusal, fileOf, folderOf, jsonl } from "./write.js";

const [BUG, FIX, OK] = ["int f(int i)\n{ return a[i]; }", "int f(int i)\n{ return a[i & 7]; }", "void g() {}"];
const PAIR = [
  [BUG, 1],
  [FIX, 0],
];
const SHA = "0123456789abcdef0123456789abcdef01234567";
const read = (records, options) => readDataFile(fileOf("a.jsonl", jsonl(records)), options);
const readCsv = (rows, options) => readDataFile(fileOf("a.csv", stringify(rows)), options);
const essentials = ({ rows }) => rows.map(({ func, label }) => [func, label]);
const named = (code, label, values = [1, 0]) => [BUG, FIX].map((func, i) => ({ [code]: func, [label]: values[i] }));
const has = (program) => spawnSync(program, ["--version"]).status === 0;

async function warningsOf(reading) {
  const warnings = [];
  await reading({ onProgress: ({ type, message }) => type === "warning" && warnings.push(message) });
  return warnings;
}

describe("LineVul", () => {
  const record = { func_before: `// old\n${BUG}`, func_after: FIX, processed_func: BUG, target: 1 };

  it("is read from the text that its model is given", async () => {
    const file = await read([record, { func_before: "", func_after: "", processed_func: FIX, target: 0 }]);
    expect(essentials(file)).toEqual(PAIR);
    expect([file.layout, file.columns]).toEqual(["linevul", { func: "processed_func", label: "target" }]);
  });

  it("gives BigVul's pairs when asked, if it has them", async () => {
    const file = await read([record], { paired: true });
    expect(file.rows.map((row) => row.func)).toEqual([record.func_before, FIX]);
    expect(file.columns).toEqual({ before: "func_before", after: "func_after", label: "target" });
    await expectRefusal(read([{ ...record, func_before: "", func_after: "" }], { paired: true }), /without --paired/);
  });
});

describe("CVEfixes", () => {
  const commit = { hash: SHA, repo_url: "https://example.org/o/r.git", committer_date: "2020-01-02 03:04:05+01:00" };

  it("gives its methods' labels, commit, project, date, message and language", async () => {
    const methods = named("code", "before_change", ["True", "False"]);
    const file = await read(methods.map((method) => ({ ...commit, ...method, msg: "m", programming_language: "C++" })));
    expect(essentials(file)).toEqual(PAIR);
    const expected = { commit: SHA, project: "o/r", date: "2020-01-02T02:04:05.000Z", message: "m", language: "c++" };
    expect(file.rows[0]).toMatchObject(expected);
    expect(file.columns).toMatchObject({ commit: "hash", project: "repo_url", date: "committer_date" });
  });

  it("refuses a pair from a file that the commit added", () =>
    expectRefusal(
      read([{ ...commit, code_before: "None", code_after: FIX }]),
      /line 1: a half of this pair is missing/,
    ));

  it("is the only layout whose hash is a commit", async () => {
    expect((await read([{ code: BUG, label: 1, hash: SHA, project: "p" }])).rows[0].commit).toBeNull();
  });
});

describe("other names", () => {
  it.each([
    ["input", "output", ["1", "0"]],
    ["input", "output", ["Yes.", "No."]],
    ["text", "labels", [true, false]],
    ["func_body", "ground_truth", ["VULNERABLE", "non-vulnerable"]],
    ["Code Snippet", "label", ["unsafe", "safe"]],
    ["func", "target", [1, -1]],
    ["code", "label", ["+1", "-1.0"]],
  ])("%s and %s, as %j", async (code, label, values) => {
    const file = await read(named(code, label, values));
    expect([essentials(file), file.columns]).toEqual([PAIR, { func: code, label }]);
  });

  it.each([
    ["code_before", "code_after"],
    ["vulnerable_code", "patched_code"],
    ["vulnerable", "fixed"],
    ["Before", "After"],
  ])("%s and %s are a pair", async (before, after) => {
    const file = await read([{ [after]: FIX, [before]: BUG, source: "nvd" }]);
    expect([essentials(file), file.paired, file.columns]).toEqual([PAIR, true, { before, after }]);
  });

  it("never displace the usual ones", async () => {
    const others = { text: OK, code_before: OK, code_after: OK, output: 0, labels: 0 };
    expect(essentials(await read([{ ...others, func: BUG, target: 1 }]))).toEqual([[BUG, 1]]);
    expect(essentials(await read([{ input: BUG, output: 0, label: 1 }]))).toEqual([[BUG, 1]]);
  });

  it("are found in a header above code that has more of them", async () => {
    const func = "int f() {\n  g(a,\n  src, text, input,\n  b);\n}";
    expect((await readRows(fileOf("a.csv", stringify([["func"], [func]])))).rows[0].func).toBe(func);
  });
});

describe("a refusal's advice leads to the rows", () => {
  const both = (a, b, other) => named(a, "target").map((record) => ({ [b]: other, ...record }));

  it.each([
    [
      "two columns of code",
      both("source_code", "code", OK),
      /either "code" or "source_code".*--func-column/,
      { func: "source_code" },
    ],
    [
      "a name under a name for code",
      both("code", "func", "f"),
      /either "func" or "code".*--func-column/,
      { func: "code" },
    ],
    [
      "a function beside its whole file",
      both("input", "code", `#include <a.h>\n${OK}`),
      /either "code" or "input"/,
      { func: "input" },
    ],
    ["two loose names", both("input", "text", OK), /either "text" or "input".*--func-column/, { func: "input" }],
    [
      "an unknown name",
      named("body", "target"),
      /If "body" is the function, pass --func-column body/,
      { func: "body" },
    ],
    ["unknown halves", [{ a: BUG, b: FIX }], /pass --before-column a --after-column b/, { before: "a", after: "b" }],
    ["prose under a loose name", both("body", "text", "f() overflows"), /pass --func-column body/, { func: "body" }],
    [
      "a fix under a label's name",
      [{ source: BUG, target: FIX }],
      /--before-column and --after-column/,
      { before: "source", after: "target" },
    ],
    [
      "a model's output",
      named("code", "output"),
      /known to hold the label.*pass --label-column output/s,
      { label: "output" },
    ],
    [
      "code in the instruction",
      named("instruction", "output").map((record) => ({ ...record, input: "" })),
      /pass --func-column instruction/,
      { func: "instruction" },
    ],
    [
      "one half under a name for code",
      [{ code: BUG, patch: FIX }],
      /pass --before-column code --after-column patch/,
      { before: "code", after: "patch" },
    ],
  ])("%s", async (_, records, message, columns) => {
    await expectRefusal(read(records), message);
    expect(essentials(await read(records, { columns }))).toEqual(PAIR);
  });
});

it("`func` is read beside other code, with a warning", async () => {
  const records = [{ code: OK, func: BUG, target: 1 }];
  expect(essentials(await read(records))).toEqual([[BUG, 1]]);
  expect(await warningsOf((options) => read(records, options))).toEqual([expect.stringMatching(/"code" holds other/)]);
});

describe("labels of -1", () => {
  const labelled = (...targets) => targets.map((target) => ({ func: OK, target }));

  it("are refused beside 0, or alone", async () => {
    await expectRefusal(read(labelled(1, -1, 0)), /line 2: .* -1, which could mean benign or unlabelled/);
    await expectRefusal(read(labelled(-1, -1)), /-1, which could mean benign or unlabelled/);
  });

  it("are judged over all of a split's shards", async () => {
    const shards = (...labels) =>
      loadDataset(
        folderOf(Object.fromEntries(labels.map((label, i) => [`test-${i}-of-2.jsonl`, jsonl(labelled(label))]))),
      );
    expect((await shards(-1, 1)).splits.test.full.rows.map((row) => row.label)).toEqual([0, 1]);
    await expectRefusal(shards(-1, 0), /-1, which could mean benign or unlabelled/);
  });
});

describe("a cell that is not code", () => {
  it.each([
    [[BUG]],
    [JSON.stringify([BUG])],
    [JSON.stringify([{ code: BUG }])],
    ["[]"],
    ["['int f() {}', 'int g() {}']"],
    ["[{'name': 'f'}]"],
    ['{"code": "f();"}'],
  ])("is refused: %j", (func) =>
    expectRefusal(read([...named("func", "target"), { func, target: 1 }]), /line 3: .* JSON list/),
  );

  it.each(["[[nodiscard]] int f() {}", '[Route("a")] void F() {}', "[]() { f(); }", '{ "a"; }', "['a'].map(f)[0]"])(
    "is told from code: %s",
    async (func) => expect(essentials(await read([{ func, target: 1 }]))).toEqual([[func, 1]]),
  );
});

describe("column numbers", () => {
  const columns = { func: "1", label: "2" };

  it("are asked for where there is no header, and keep the first row", async () => {
    await expectRefusal(readCsv(PAIR), /pass --func-column 1 --label-column 2/);
    const file = await readCsv(PAIR, { columns });
    expect([essentials(file), file.columns]).toEqual([PAIR, columns]);
    expect(essentials(await readCsv([[FIX, BUG]], { columns: { before: "2", after: "1" } }))).toEqual(PAIR);
    expect(essentials(await readDataFile(fileOf("a.json", JSON.stringify(PAIR)), { columns }))).toEqual(PAIR);
  });

  it("count the columns of a header too, and do not take it for a row", async () => {
    expect((await readCsv([["Body", "Bad"], ...PAIR], { columns })).columns).toEqual({ func: "Body", label: "Bad" });
    expect(essentials(await readCsv([["Body", "vulnerable"], ...PAIR], { columns }))).toEqual(PAIR);
    const halves = await readCsv(
      [
        ["old", "new"],
        [BUG, FIX],
      ],
      { columns: { before: "1", after: "2" } },
    );
    expect(essentials(halves)).toEqual(PAIR);
  });

  it("start below a title, and keep a first row whose function is empty", async () => {
    const file = await readCsv([["Our data (v2)", ""], [""], ["", 0], ...PAIR], { columns });
    expect(essentials(file)).toEqual([["", 0], ...PAIR]);
  });

  it("give way to pandas' names 0 and 1", async () => {
    expect(essentials(await readCsv([[0, 1], ...PAIR], { columns: { func: "0", label: "1" } }))).toEqual(PAIR);
  });

  it("refuse a row of another width, and a number past the last column", async () => {
    await expectRefusal(
      readCsv([...PAIR, ["f(a", 1, "b);", 0]], { columns }),
      /line 5: .* has 4 values, and most rows have 2/,
    );
    await expectRefusal(readCsv(PAIR, { columns: { func: "1", label: "3" } }), /no column "3"/);
  });

  it("give every row, whatever the delimiter and the code", async () => {
    const text = fc.array(fc.constantFrom(...',;\t|"\n', "code", "label", "1", "f(x)"), { maxLength: 8 });
    const rows = fc.array(
      fc.tuple(
        text.map((parts) => `g(${parts.join("")}`),
        fc.constantFrom(0, 1),
      ),
      { minLength: 1, maxLength: 4 },
    );
    const property = fc.asyncProperty(rows, fc.constantFrom(",", ";", "\t"), async (rows, delimiter) => {
      const path = fileOf("a.csv", stringify(rows, { delimiter, quoted_string: true }));
      expect(essentials(await readDataFile(path, { columns }))).toEqual(rows);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });
});

describe("the hint to pass --paired", () => {
  const rows = (...names) => names.map((name, i) => ({ func: `int ${name}(void) { ${i}; }`, target: i % 2 }));
  const pairs = rows("a", "a", "b", "b", "c", "c");

  it("comes once for a folder, and can be followed", async () => {
    const folder = folderOf({ "train.jsonl": jsonl(pairs), "test.jsonl": jsonl(pairs) });
    expect(await warningsOf((options) => loadDataset(folder, options))).toEqual([expect.stringMatching(/--paired/)]);
    expect(await warningsOf((options) => loadDataset(folder, { ...options, paired: true }))).toEqual([]);
    expect(await warningsOf((options) => read(pairs, options))).toHaveLength(1);
  });

  it.each([
    ["different functions", rows("a", "b", "c", "d")],
    ["one name throughout", rows("main", "main", "main", "main")],
    ["a last two with one label", [...pairs, pairs[0], pairs[0]]],
    ["an odd count", [...pairs, pairs[0]]],
  ])("is not given for %s", async (_, records) => {
    expect(await warningsOf((options) => read(records, options))).toEqual([]);
  });
});

describe("a binary format is refused by its name", () => {
  const zip = (member) => `PK\x03\x04${"\0".repeat(26)}${member}`;

  it.each([
    ["\x80\x04\x95\x05", /Python pickle.*\n.*read_pickle.*\n.*trust/],
    ["(lp0\nF0.5\na.", /Python pickle/],
    [`${zip("[Content_Types].xml")}\0${zip("xl/workbook.xml")}`, /Excel workbook.*\n.*read_excel/],
    ["\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", /Excel workbook/],
    [zip("arr_0.npy"), /\.npz archive/],
    [zip("train.csv"), /zip archive.*\n {2}unzip /],
    ["ARROW1\0\0", /Arrow or Feather/],
    ["SQLite format 3\0", /SQLite database/],
    ["\x89HDF\r\n\x1a\n", /HDF5/],
    [readFileSync(fixture("checkpoints", "zip.bin"), "latin1"), /PyTorch file.*\n.*weights_only=True/],
    [readFileSync(fixture("checkpoints", "legacy.bin"), "latin1"), /PyTorch file/],
  ])("%#", (contents, message) =>
    expectRefusal(readDataFile(fileOf("a.json", Buffer.from(contents, "latin1"))), message),
  );

  it.skipIf(!has("tar"))("with a line that works, whatever the file is called", async () => {
    const source = folderOf({ "a.jsonl": jsonl(named("func", "target")) });
    const path = fileOf("it's $a.tgz", gzipSync(execFileSync("tar", ["-cf", "-", "a.jsonl"], { cwd: source })));
    const { message } = await readDataFile(path).catch((error) => error);
    execFileSync("sh", ["-c", message.split("\n")[1]], { cwd: dirname(path) });
    expect(essentials(await readDataFile(join(dirname(path), "a.jsonl")))).toEqual(PAIR);
  });
});
