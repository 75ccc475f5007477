import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { afterEach, describe, expect, it } from "vitest";
import { objectCounter, rowCounter } from "../../src/data/formats/limit-watch.js";
import { LIMITS } from "../../src/data/formats/limits.js";
import { readDataFile } from "../../src/data/read-file.js";
import { fixture } from "../harness/files.js";
import { expectRefusal, fileOf, jsonl } from "./write.js";

const DEFAULTS = { ...LIMITS };
afterEach(() => void Object.assign(LIMITS, DEFAULTS));

const read = (name, contents) => readDataFile(fileOf(name, contents));
const ROW = '{"func": "f();", "target": 1}\n';
const PARQUET = fixture("parquet", "zstd.parquet");

describe("the limit on rows", () => {
  it.each([
    ["a.jsonl", (rows) => ROW.repeat(rows)],
    ["a.json", (rows) => `[${Array(rows).fill(ROW).join()}]`],
    ["a.csv", (rows) => `func,target\n${'"f(\n);",1\n'.repeat(rows)}`],
  ])("lets %s reach it and not pass it", async (name, contents) => {
    LIMITS.rows = 4;
    expect((await read(name, contents(4))).rows).toHaveLength(4);
    await expectRefusal(read(name, contents(5)), /over the limit of 4 rows/);
  });

  it("holds for Parquet, and for rows of empty cells", async () => {
    LIMITS.rows = 4;
    await expectRefusal(readDataFile(PARQUET), /over the limit of 4 rows/);
    await expectRefusal(read("a.csv", `func,target\nf();,1\n${",\n".repeat(4)}`), /over the limit of 4 rows/);
  });

  it("is found without parsing up to it", async () => {
    LIMITS.rows = 100_000;
    const rows = `${ROW.repeat(60_000)}{"func": "f();", "target": 7}\n${ROW.repeat(200_000)}`;
    await expectRefusal(read("a.jsonl", rows), /over the limit of 100,000 rows/);
  });
});

describe("the limits on bytes", () => {
  const long = jsonl([{ func: "f();".repeat(25_000), target: 1 }]);

  it("refuse a file that is too large, packed or not", async () => {
    Object.assign(LIMITS, { bytes: 2 ** 20, smallBytes: 2 ** 10, expansion: 1e6 });
    expect((await read("a.jsonl", long.repeat(10))).rows).toHaveLength(10);
    await expectRefusal(read("a.jsonl", long.repeat(11)), /over the limit of .* GiB in a file/);
    await expectRefusal(read("a.jsonl.gz", gzipSync(long.repeat(11))), /over the limit of .* GiB in a file/);
    Object.assign(LIMITS, { bytes: 50, smallBytes: 10 });
    await expectRefusal(readDataFile(PARQUET), /over the limit of .* GiB in a file/);
  });

  it("refuse a bomb without parsing up to them, and read it once it is unpacked", async () => {
    LIMITS.smallBytes = 20 << 20;
    await expectRefusal(read("a.jsonl.gz", gzipSync(`${long.repeat(150)}broken\n${long.repeat(150)}`)), /100 times/);
    const bomb = fileOf("a.jsonl.gz", gzipSync(long.repeat(300)));
    await expectRefusal(readDataFile(bomb), /100 times its size.*store it unpacked/);
    expect((await read("a.jsonl", gunzipSync(readFileSync(bomb)))).rows).toHaveLength(300);
  });

  it("refuse endless blanks and endless cells", async () => {
    await expectRefusal(read("a.jsonl", ROW + " ".repeat(42 << 20)), /over 32 MiB without a row/);
    await expectRefusal(read("a.csv", `func,target\nf();,1${",".repeat(20_000)}\n`), /line 2: .* 20,000 cells/);
  });
});

it("the quick counts equal the rows that were written, wherever chunks end", () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\,\r\n{} a') });
  const countIn = (counter, written, size) => {
    const bytes = Buffer.from(written);
    let count = 0;
    for (let at = 0; at < bytes.length; at += size) count = counter(bytes.subarray(at, at + size));
    return count;
  };
  const property = fc.property(fc.array(fc.tuple(text, text)), fc.integer({ min: 1, max: 9 }), (rows, size) => {
    const records = rows.map(([a, b]) => ({ a, b: [{ b }] }));
    expect(countIn(objectCounter(), JSON.stringify(records), size)).toBe(rows.length);
    expect(countIn(objectCounter(), jsonl(records), size)).toBe(rows.length);
    const csv = stringify(rows, { record_delimiter: "\r\n", quoted_match: /[\r\n]/ });
    expect(countIn(rowCounter(","), csv, size)).toBe(rows.length);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
