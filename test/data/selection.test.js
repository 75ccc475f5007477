import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { copyRows, poolRows } from "../../src/data/copy-rows.js";
import { readDataFile, readLabels } from "../../src/data/read-file.js";
import { readPredictions, readResults } from "../../src/data/read-predictions.js";
import { evaluate } from "../../src/evaluate/evaluate.js";
import { fixture, scratch } from "../harness/files.js";
import { expectRefusal, fileOf, jsonl } from "./write.js";

const read = (records, options, name = "a.jsonl") => readDataFile(fileOf(name, jsonl(records)), options);
const codeOf = ({ rows }) => rows.map(({ func }) => func).join("");
const RECORDS = [
  { func: "a", target: 1, lang: "C", cwe: ["CWE-1", "CWE-2"], year: 2020, fix: "x" },
  { func: "b", target: 2, lang: "Java", cwe: [], year: 2021, fix: "y" },
  { func: "c", target: 1, lang: "c", cwe: "['CWE-2']", year: "2020.0", fix: "z" },
  { func: "d", target: 0, lang: "C++", year: 2022, fix: "x" },
  { func: "e", target: 0, lang: "C", year: 2022, fix: "z" },
  { func: "f", target: 0, lang: "C", year: 2022, fix: "z" },
];

describe("where", () => {
  it.each([
    [["target!=2"], "acdef"],
    [["lang=C"], "acef"],
    [["lang=C", "lang=C++", "year=2022"], "def"],
    [["year=2020"], "ac"],
    [["cwe=CWE-2"], "ac"],
    [["cwe=", "target!=2"], "def"],
    [["cwe.0=CWE-1"], "a"],
  ])("%j keeps %s", async (where, kept) => expect(codeOf(await read(RECORDS, { where }))).toBe(kept));

  it.each([
    ["langage=C", /no column "langage" for --where.*"lang": "C", "Java"/s],
    ["langage!=C", /no column "langage" for --where/],
    ["lang=Rust", /keeps no row.*"lang" holds "c", "java", "c\+\+"/],
    ["year>=2020", /takes COLUMN=VALUE or COLUMN!=VALUE/],
  ])("refuses %s", (where, message) => expectRefusal(read(RECORDS, { where }), message));

  it("counts the rest, and gives other rows another hash", async () => {
    const [early, late] = await Promise.all(["func=a", "func=c"].map((where) => read(RECORDS, { where })));
    expect(early.leftOut).toEqual(["--where left out 5 of the 6 rows."]);
    expect(early.sha256).not.toBe(late.sha256);
  });

  it("never joins the halves of two pairs", async () => {
    const records = [..."abcdef"].map((func, at) => ({ func, target: 1 - (at % 2) }));
    const file = await read(records, { paired: true, where: ["func!=b", "func!=c"] });
    expect(file.rows.map(({ func, pair }) => [func, pair])).toEqual([
      ["e", 0],
      ["f", 0],
    ]);
    expect(file.leftOut[1]).toMatch(/lost their partner.*2 rows/);
  });

  it("leaves each row its own prediction, from the whole file or from the kept rows", async () => {
    const row = fc.record({ keep: fc.boolean(), target: fc.nat(1), score: fc.integer({ min: 1, max: 99 }) });
    const rows = fc.array(row, { minLength: 1, maxLength: 8 }).filter((all) => all.some(({ keep }) => keep));
    const property = fc.asyncProperty(rows, fc.boolean(), fc.boolean(), async (all, ofWhole, withIds) => {
      const records = all.map((one, at) => ({ ...one, func: "f", ...(withIds && { idx: `id${at}` }) }));
      const data = await read(records, { where: "keep=true" });
      const lines = records.filter(({ keep }) => keep || ofWhole).map(({ idx, score }) => ({ idx, prob: score / 100 }));
      const { scores } = await readPredictions(fileOf("p.jsonl", jsonl(withIds ? lines.toReversed() : lines)), data);
      expect([...scores]).toEqual(all.filter(({ keep }) => keep).map(({ score }) => score / 100));
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it("does not take the kept rows' numbers for a few of the whole file's", async () => {
    const data = { file: fileOf("a.jsonl", jsonl(RECORDS)), where: "year=2022" };
    const predictions = fileOf("p.csv", "idx,prob\n0,0.1\n1,0.2\n2,0.3\n");
    await expectRefusal(evaluate({ predictions, data, format: { invalid: "wrong" } }), /--match row-number/);
  });

  it("warns of a value to leave out that no row has", async () => {
    const events = [];
    await read(RECORDS, { where: ["target!=2", "lang!=Jaav"], onProgress: (event) => events.push(event) });
    expect(events.filter(({ type }) => type === "warning")).toMatchObject([
      { message: expect.stringContaining('"jaav"') },
    ]);
  });

  it("takes one run from a file of several", async () => {
    const path = fileOf("r.csv", "model,y_true,prob\na,1,0.9\nb,1,0.4\na,0,0.2\nb,0,0.3\n");
    await expectRefusal(readResults(path), /pass --where model=a/);
    for (const options of [{ read: { where: "model=b" } }, { format: { where: "model=b" } }]) {
      expect([...(await readResults(path, options)).predictions.scores]).toEqual([0.4, 0.3]);
    }
  });
});

describe("pairBy", () => {
  const options = { pairBy: "fix", where: "target!=2" };

  it("pairs the one row of each class that share a value, wherever they stand, and counts the rest", async () => {
    const file = await read(RECORDS, options);
    expect([file.paired, codeOf(file), file.rows.map(({ pair }) => pair)]).toEqual([true, "ad", [0, 0]]);
    expect(file.leftOut[1]).toMatch(/"fix": 3 rows/);
  });

  it("keeps the file's order, which its predictions have", async () => {
    const records = [..."abcd"].map((func, at) => ({ func, target: Number(at < 2), of: at % 2 }));
    const file = await read(records, { pairBy: "of" }, "test_paired.jsonl");
    expect([codeOf(file), file.rows.map(({ pair }) => pair), file.rows[0].idx]).toEqual(["abcd", [0, 1, 0, 1], null]);
  });

  it("puts the halves side by side when it regroups them", async () => {
    const records = [..."abcd"].map((func, at) => ({ func, target: Number(at < 2), of: at % 2 }));
    const file = await read(records, { pairBy: "of" });
    const [path] = await poolRows([file], [{ stem: join(scratch(), "b_paired"), rows: new Set(file.rows) }]);
    expect(codeOf(await readDataFile(path))).toBe("acbd");
  });

  it("refuses a column that pairs nothing", () =>
    expectRefusal(read(RECORDS, { ...options, pairBy: "func" }), /no pair/));

  it("copies only the records that were read", async () => {
    const file = await read(RECORDS, options);
    const copies = [
      await copyRows(file, () => true, scratch(), options),
      ...(await poolRows([file], [{ stem: join(scratch(), "b"), rows: new Set(file.rows) }], options)),
    ];
    for (const copy of copies) expect(readFileSync(copy, "utf8")).toBe(jsonl([RECORDS[0], RECORDS[3]]));
  });
});

describe("labels", () => {
  const labelsOf = ({ rows }) => rows.map(({ label }) => label);

  it("take the user's words first", async () => {
    await expectRefusal(read(RECORDS), /line 2: .* is 2, .* 1 \(2\), 2 \(1\), 0 \(3\)/);
    expect(labelsOf(await read(RECORDS, { vulnerableLabels: ["2"] }))).toEqual([1, 1, 1, 0, 0, 0]);
    expect(labelsOf(await read(RECORDS, { vulnerableLabels: ["0"], benignLabels: ["1", "2"] }))).toEqual([
      0, 0, 0, 1, 1, 1,
    ]);
  });

  it("are not turned round with the answers beside them", async () => {
    const [path, format] = [fileOf("r.csv", "truth,pred\nYes,No\nNo,Yes\n"), { yes: ["no"], no: ["yes"] }];
    await expectRefusal(readResults(path, { format }), /also a true label.*--vulnerable-labels/);
    const { data, predictions } = await readResults(path, {
      format,
      read: { vulnerableLabels: ["yes"], benignLabels: ["no"] },
    });
    expect([labelsOf(data), [...predictions.scores]]).toEqual([
      [1, 0],
      [1, 0],
    ]);
  });

  it("may stand alone, in an array or on a line each", async () => {
    expect(labelsOf(await readLabels(fixture("npy", "int64.npy")))).toEqual([1, 1, 0, 0]);
    expect(labelsOf(await readLabels(fileOf("labels", "1\n0\n0\n")))).toEqual([1, 0, 0]);
    expect(labelsOf(await readLabels(fixture("npy", "one_hot.npy")))).toEqual([1, 1, 0, 0]);
    const fromPandas = await readLabels(fileOf("y.csv", ",0\n7,1\n3,0\n"), { columns: { label: "0" } });
    expect(labelsOf(fromPandas)).toEqual([1, 0]);
    await expectRefusal(readLabels(fixture("npy", "float64.npy")), /is 0.75, which could mean either class/);
  });

  it("do not pass over code under an unknown name", () =>
    expectRefusal(readLabels(fileOf("a.jsonl", jsonl([{ body: "f() {}", target: 1 }]))), /pass --func-column body/));
});
