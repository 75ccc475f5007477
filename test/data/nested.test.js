import { describe, expect, it } from "vitest";
import { readDataFile } from "../../src/data/read-file.js";
import { readPredictions, readResults } from "../../src/data/read-predictions.js";
import { dataOf, FLAGS, IDS, LABELS, P } from "./prediction-files.js";
import { expectRefusal, fileOf, jsonl } from "./write.js";

const json = (value) => fileOf("a.json", JSON.stringify(value, null, 1));
const byId = (values) => Object.fromEntries(IDS.map((id, at) => [id, values[at]]));
const ROWS = LABELS.map((label, at) => ({ label, pred: FLAGS[at] }));

async function resultsIn(document, jsonRows) {
  const { data, predictions } = await readResults(json(document), { read: { jsonRows } });
  return [data.rows.map(({ label }) => label), [...predictions.scores]];
}

describe("a file that is one JSON object", () => {
  it.each([
    ["a list under a key", { model: "m", accuracy: 0.5, results: ROWS }],
    ["a list for each column", { y_true: LABELS, y_pred: FLAGS, seconds: 3 }],
    ["pandas' columns", { y_true: byId(LABELS), y_pred: byId(FLAGS) }],
    ["pandas' split form", { columns: ["y_true", "y_pred"], index: [0, 1, 2, 3], data: ROWS.map(Object.values) }],
    ["a row for each id", byId(ROWS)],
    ["columns under a key", { test: { y_true: LABELS, y_pred: FLAGS } }],
  ])("is read where its rows have one place: %s", async (_, document) => {
    expect(await resultsIn(document)).toEqual([LABELS, FLAGS]);
  });

  it("gives a value for each id", async () => {
    const { scores } = await readPredictions(json(byId(P)), dataOf(IDS.toReversed()));
    expect([...scores]).toEqual(P.toReversed());
  });

  it.each([
    ["runs", { "gpt-3.5": ROWS, other: ROWS.toReversed() }, "gpt-3.5"],
    ["parts", { plain: { "cwe-1": ROWS.slice(0, 3), "cwe-2": ROWS.slice(3) } }, "plain.*"],
    ["splits", { valid: [...ROWS, ...ROWS], test: ROWS }, "test"],
    ["rows beside other lists", { notes: [{ text: "a" }, { text: "b" }], tests: ROWS }, "tests"],
  ])("is refused where it holds %s, with the path that reads it", async (_, document, path) => {
    expect((await resultsIn(document).catch((error) => error)).flags).toEqual([["--json-rows", path]]);
    expect(await resultsIn(document, path)).toEqual([LABELS, FLAGS]);
  });

  it("keeps the order in which keys of digits were written", async () => {
    const path = fileOf("a.json", '{"func": {"7": "\\"1\\": a", "2": "b"}, "target": {"7": 1, "2": 0}}');
    expect((await readDataFile(path)).rows.map(({ func, label }) => func + label)).toEqual(['"1": a1', "b0"]);
  });

  it("is refused where the keys that were joined name seeds", () =>
    expectRefusal(resultsIn({ seed1: ROWS, seed2: ROWS }, "*"), /several runs.*--where key1=seed1/));

  it("may have the label in a key", async () => {
    const path = json({ bad: [{ func: "a" }], good: [{ func: "b" }] });
    const { rows } = await readDataFile(path, { jsonRows: "*", columns: { label: "key1" } });
    expect(rows.map(({ func, label }) => func + label)).toEqual(["a1", "b0"]);
    await expectRefusal(readDataFile(path, { jsonRows: "rows" }), /no rows at "rows". Its keys are "bad", "good"/);
  });
});

describe("a dotted path", () => {
  const chat = (code, answer, ...before) => ({
    messages: [...before, { role: "user", content: code }, { role: "assistant", content: answer }],
    meta: { commit: "abc1234", team: { name: "red" } },
  });
  const records = [chat("a();", "1", { role: "system", content: "Say 1 or 0." }), chat("b();", "0")];

  it.each([
    ["messages.user", "messages.assistant"],
    ["messages.-2.content", "messages[-1].content"],
  ])("leads into chat messages, and serves every column: %s", async (func, label) => {
    const options = { columns: { func, label, commit: "meta.commit" }, metadata: ["meta.team.name"] };
    const { rows } = await readDataFile(fileOf("a.jsonl", jsonl(records)), options);
    expect(rows.map(({ func, label }) => func + label)).toEqual(["a();1", "b();0"]);
    expect(rows[1]).toMatchObject({ commit: "abc1234", metadata: { "meta.team.name": "red" } });
  });

  it("never takes an example's reply for the answer", async () => {
    const example = chat("x();", "NO").messages;
    const chats = [chat("a();", "YES", ...example), { messages: [...example, { role: "user", content: "b();" }] }];
    const source = `${fileOf("a.jsonl", jsonl(chats))}#messages.assistant`;
    const { scores } = await readPredictions(source, dataOf(["0", "1"]), { invalid: "omit" });
    expect([...scores]).toEqual([1, Number.NaN]);
  });

  it("leads into JSON within a table's cell", async () => {
    const path = fileOf("a.csv", `y_true,reply\n1,"{""risk"": 0.9}"\n0,"{""risk"": 0.1}"\n`);
    expect([...(await readResults(`${path}#reply.risk`)).predictions.scores]).toEqual([0.9, 0.1]);
  });
});
