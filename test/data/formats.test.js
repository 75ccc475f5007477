import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { jsonRecords } from "../../src/data/formats/json-records.js";
import { readDataFile, readRows } from "../../src/data/read-file.js";
import { fixture } from "../harness/files.js";
import { expectRefusal, fileOf, jsonl } from "./write.js";

const RECORDS = [
  { idx: 7, func: ' int f() {\r\n\tputs("a,b;\\"NaN");\n} // é 漢 ', target: 1 },
  { idx: 8, func: "", target: 0 },
];
const EXPECTED = RECORDS.map(({ idx, func, target }) => [String(idx), func, target]);
const cell = (value) => `"${String(value).replaceAll('"', '""')}"`;
const body = (records, delimiter, end = "\n") =>
  records.map((record) => Object.values(record).map(cell).join(delimiter) + end).join("");
const essentials = ({ rows }) => rows.map(({ idx, func, label }) => [idx, func, label]);
const read = (name, contents, options) => readDataFile(fileOf(name, contents), options);
const GOOD = '{"func": "a", "target": 1}\n';

describe("a file as people save it", () => {
  it.each([
    ["JSONL", "a.jsonl", jsonl(RECORDS)],
    ["gzip", "a.jsonl.gz", gzipSync(jsonl(RECORDS))],
    ["gzip by another name", "a.jsonl", gzipSync(jsonl(RECORDS))],
    ["JSONL named .json", "a.json", jsonl(RECORDS)],
    ["JSONL with no extension or last line break", "a", jsonl(RECORDS).trim()],
    ["a BOM, CRLF and blank lines", "a.jsonl", `\ufeff\r\n${jsonl(RECORDS).replaceAll("\n", "\r\n \r\n")}`],
    ["an array on one line", "a.json", JSON.stringify(RECORDS)],
    ["an indented array", "a.json", JSON.stringify(RECORDS, null, 2)],
    ["indented records", "a.jsonl", RECORDS.map((record) => JSON.stringify(record, null, 2)).join("\n")],
    ["CSV", "a.csv", `idx,func,target\n${body(RECORDS, ",")}`],
    ["gzipped TSV", "a.tsv.gz", gzipSync(`idx\tfunc\ttarget\n${body(RECORDS, "\t")}`)],
    ["semicolons, a BOM and CRLF", "a.csv", `\ufeffidx;func;target\r\n${body(RECORDS, ";", "\r\n")}`],
    ["a title and empty rows", "a.csv", `My 5" code, v2\n\n,,\nidx,func,target\n\n${body(RECORDS, ",")},,\n`],
    ["a space after each comma", "a.csv", `idx, func, target\n${body(RECORDS, ", ")}`],
    ["header case and spaces", "a.csv", ` IDX , Func,TARGET ,\n${body(RECORDS, ",")}`],
  ])("gives the clean result: %s", async (_, name, contents) => {
    expect(essentials(await read(name, contents))).toEqual(EXPECTED);
  });

  it("takes every plain spelling of a label", async () => {
    const json = [1, "1", "1.0", true, "True", 0, "0", false].map((target) => ({ func: "a", target }));
    expect((await read("a.jsonl", jsonl(json))).rows.map((row) => row.label)).toEqual([1, 1, 1, 1, 1, 0, 0, 0]);
    const { rows } = await read("a.csv", "func;target\na;1,0\na;0,00\na; TRUE \na;False\n");
    expect(rows.map((row) => row.label)).toEqual([1, 0, 1, 0]);
  });

  it("keeps big ids exact, reads bare NaN as missing, and leaves both alone inside code", async () => {
    const id = "176851565339666412051409584687167623341";
    const func = `x = {"a": NaN, "b": ${id}}`;
    const line = `{"idx": ${id}, "project": NaN, "size": -Infinity, "func": ${JSON.stringify(func)}, "target": 1.0}`;
    expect((await read("a.jsonl", line)).rows[0]).toMatchObject({ idx: id, project: null, func, label: 1 });
  });

  it("keeps a function's leading space, unless every comma has one", async () => {
    expect((await read("a.csv", "target, func\n1, f;\n0,g;\n")).rows[0].func).toBe(" f;");
    expect((await read("a.csv", "target,func\n1, f;\n")).rows[0].func).toBe(" f;");
    expect((await read("a.csv", "target, func\n1, f;\n")).rows[0].func).toBe("f;");
  });

  it("hashes the contents, gzipped or not", async () => {
    const sha256 = createHash("sha256").update(jsonl(RECORDS)).digest("hex");
    expect((await read("a.jsonl", jsonl(RECORDS))).sha256).toBe(sha256);
    expect((await read("a.jsonl.gz", gzipSync(jsonl(RECORDS)))).sha256).toBe(sha256);
  });

  it("keeps an empty function in a file of one column", async () => {
    const { rows } = await readRows(fileOf("a.csv", 'func\nint a;\n\n""\nint b;\n'));
    expect(rows.map((row) => [row.func, row.label])).toEqual([
      ["int a;", null],
      ["", null],
      ["int b;", null],
    ]);
  });

  it.each(["snappy", "zstd", "gzip"])("reads pyarrow's %s Parquet across row groups", async (codec) => {
    const file = await readDataFile(fixture("parquet", `${codec}.parquet`));
    expect(essentials(file)).toEqual([
      ["9007199254740993", "int a() {\r\n\treturn 1; /* é 漢 */\n}", 1],
      ["2", "", 0],
      ["3", "\ufeffint c;", 1],
      ["4", "int d;", 0],
      ["5", "int e;", 0],
    ]);
    expect(file.rows[0]).toMatchObject({ cwe: ["CWE-787", "CWE-20"], date: "2020-01-02T03:04:05.000Z" });
  });
});

describe("properties", () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(...'"\\,;\t\r\n{}[] \ufeff'), fc.string({ unit: "binary", maxLength: 1 })),
  });

  it("no format alters a function's text", async () => {
    const property = fc.asyncProperty(fc.array(text, { minLength: 1, maxLength: 5 }), async (texts) => {
      const records = texts.map((func) => ({ func, target: 1 }));
      const files = {
        "a.jsonl": jsonl(records),
        "a.json": JSON.stringify(records),
        "a.csv": `func,target\n${body(records, ",")}`,
      };
      for (const [name, contents] of Object.entries(files)) {
        expect((await read(name, contents)).rows.map((row) => row.func)).toEqual(texts);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it("JSON records and their lines do not depend on where chunks end", async () => {
    const value = fc.dictionary(
      text,
      fc.oneof(text, fc.integer(), fc.array(fc.dictionary(text, text, { maxKeys: 2 }), { maxLength: 2 })),
      { maxKeys: 3 },
    );
    const shape = fc.constantFrom("lines", "array", "indented");
    const property = fc.asyncProperty(
      fc.array(fc.oneof(value, fc.integer()), { maxLength: 4 }),
      shape,
      fc.integer({ min: 1, max: 9 }),
      async (values, shape, size) => {
        const lines = values.map((value) => JSON.stringify(value));
        const bytes = Buffer.from(shape === "array" ? `[${lines.join(",\n")}]` : lines.join("\n"));
        const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
          bytes.subarray(i * size, (i + 1) * size),
        );
        const found = [];
        for await (const batch of jsonRecords("a", chunks, shape))
          for (const record of batch) found.push([record.line, JSON.stringify(record.value)]);
        expect(found).toEqual(lines.map((line, i) => [i + 1, line]));
      },
    );
    await fc.assert(property, { seed: 2, numRuns: 200 });
  });
});

describe("a bad file is refused with its place and cause", () => {
  const latin1 = (text) => Buffer.from(text, "latin1");
  const nested = (depth) => `{"func": "a", "target": 1, "x": ${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;

  it.each([
    ["a broken line", "a.jsonl", `${GOOD}\n{"func": "b\n${GOOD}`, /a\.jsonl, line 3: this is not valid JSON/],
    ["a cut-off last line", "a.jsonl", `${GOOD}{"func": "b", "tar`, /line 2: this is not valid JSON/],
    ["an array cut between rows", "a.json", `[${GOOD},`, /ends before its closing/],
    ["text after an array", "a.json", `[${GOOD}] ${GOOD}`, /more text after/],
    [
      "a bad row in an array",
      "a.json",
      `[${GOOD.trim()}, {"func": "a", "target": 2}]`,
      /line 1 \(row 2\): the label "target" is 2/,
    ],
    ["a row that is no object", "a.jsonl", `${GOOD}[1]\n`, /line 2: \[1\] is not like the rows above/],
    ["a missing label", "a.jsonl", `${GOOD}{"func": "a", "target": NaN}`, /line 2: the label "target" is missing/],
    ["a label of -1", "a.csv", "func,target\na,-1\n", /"-1", which could mean benign or unlabelled/],
    ["a missing function", "a.jsonl", `${GOOD}{"func": null, "target": 0}`, /line 2: the function "func" is missing/],
    ["Latin-1 JSONL", "a.jsonl", latin1(`${GOOD}{"func": "é", "target": 1}`), /line 2: this is not UTF-8/],
    ["Latin-1 CSV", "a.csv", latin1("func,target\na,1\né,0\n"), /line 3: this is not UTF-8/],
    ["UTF-16", "a.csv", Buffer.from("\ufefffunc,target\na,1\n", "utf16le"), /not UTF-8/],
    [
      "a line after quoted CRLFs",
      "a.csv",
      'Title\r\nfunc,target\r\n"a\r\nb\r\nc",1\r\n\r\nd,x\r\n',
      /line 7: the label/,
    ],
    ["an unquoted comma", "a.csv", "target,func\n1,f(a,b)\n", /line 2: the row has 3 cells and the header has 2/],
    ["an unclosed quote", "a.csv", 'func,target\na,1\n"b,0\nc,1\n', /line 3: a quote is never closed/],
    ["backslash escapes", "a.csv", 'func,target\n"puts(\\"a\\")",1\n', /line 2: text follows a closing quote/],
    ["a repeated column", "a.csv", "func,target,target\na,1,0\n", /2 columns are named "target"/],
    ["cut-off gzip", "a.jsonl.gz", gzipSync(GOOD.repeat(50)).subarray(0, -12), /gzip data is cut off/],
    [
      "cut-off Parquet",
      "a.parquet",
      readFileSync(fixture("parquet", "zstd.parquet")).subarray(0, 300),
      /not readable Parquet/,
    ],
    [
      "Latin-1 Parquet",
      "a.parquet",
      readFileSync(fixture("parquet", "latin1.parquet")),
      /rows 1 to 1: this is not UTF-8/,
    ],
    ["an LFS pointer", "a.jsonl", "version https://git-lfs.github.com/spec/v1\n", /git lfs pull/],
    ["an empty file", "a.jsonl", "", /has no rows/],
    ["a header alone", "a.csv", "func,target\n", /has no rows/],
    ["deep nesting", "a.jsonl", GOOD + nested(65), /line 2: the row is nested over 64 deep/],
  ])("%s", (_, name, contents, message) => expectRefusal(read(name, contents), message));

  it("allows nesting up to the limit", async () => {
    expect((await read("a.jsonl", nested(64))).rows).toHaveLength(1);
  });

  it("refuses a row over 32 MiB, and reads one that spans many chunks", async () => {
    const code = "x".repeat(33 << 20);
    await expectRefusal(read("a.jsonl", `${GOOD}{"func": "${code}", "target": 1}`), /line 2: the row is over 32 MiB/);
    await expectRefusal(read("a.csv", `func,target\n"${code}",1\n`), /line 2: the row is over 32 MiB/);
    const long = "é".repeat(2e6);
    expect((await read("a.jsonl", jsonl([{ func: long, target: 1 }]))).rows[0].func === long).toBe(true);
  });

  it("names a missing file", () =>
    expectRefusal(readDataFile("nowhere.jsonl"), /nowhere\.jsonl: there is no such file/));
});
