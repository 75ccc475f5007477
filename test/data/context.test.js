import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { expect, it } from "vitest";
import { readDataFile } from "../../src/data/read-file.js";
import { writeRows } from "../../src/data/write-rows.js";
import { scratch } from "../harness/files.js";
import { expectRefusal, fileOf, jsonl } from "./write.js";

const ITEM = { relation: "macro", name: "N", file: "a.h", line: 3, text: '#define N "4,"\n' };
const recordsWith = (...contexts) => contexts.map((context, at) => ({ func: `f${at}();`, target: at % 2, context }));
const fileWith = (...contexts) => fileOf("a.jsonl", jsonl(recordsWith(...contexts)));
const contextsOf = ({ rows }) => rows.map(({ context }) => context);
const NAMED = { columns: { context: "context" } };

it("reads a context from a JSON list or from JSON in a CSV cell, and writes it again", async () => {
  const expected = [[ITEM], [], undefined];
  const csv = fileOf("a.csv", stringify(recordsWith(JSON.stringify([ITEM]), "[]", ""), { header: true }));
  for (const path of [fileWith([ITEM], [], null), csv]) {
    const file = await readDataFile(path);
    expect(contextsOf(file)).toEqual(expected);
    const copy = join(scratch(), "copy.jsonl");
    await writeRows(copy, file.rows);
    expect(contextsOf(await readDataFile(copy))).toEqual(expected);
  }
});

it("passes over a column named context that holds something else", async () => {
  const file = await readDataFile(fileWith("This overflows.", 7, { cve: "x" }, [{ text: "a" }]));
  expect(contextsOf(file)).toEqual([undefined, undefined, undefined, undefined]);
  expect(file.columns.context).toBeUndefined();
});

it("warns where only some rows' context can be read", async () => {
  const events = [];
  await readDataFile(fileWith([ITEM], "int g;"), { onProgress: (event) => events.push(event) });
  expect(events).toContainEqual({ type: "warning", message: expect.stringContaining("context of 1 row was not read") });
});

it("reads any text from a column that the user names, and refuses what is not text", async () => {
  const file = await readDataFile(fileWith("int g;", ["a", { text: "b" }], [ITEM]), NAMED);
  expect(contextsOf(file)).toEqual([[{ text: "int g;" }], [{ text: "a" }, { text: "b" }], [ITEM]]);
  for (const cell of [7, { a: 1 }, "[{'line': 3, 'text': 'int g;'}]"])
    await expectRefusal(readDataFile(fileWith(cell), NAMED), /line 1: the context "context" is/);
});
