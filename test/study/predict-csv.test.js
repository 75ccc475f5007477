import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { evaluate, predict } from "../../src/index.js";
import { scratch, writeJsonl } from "../harness/files.js";

const data = join(scratch(), "test.jsonl");
const ids = ["=1+1", 'a,"b"', "-3", "@x"];
writeJsonl(
  data,
  ids.map((idx, row) => ({ idx, func: `int f${row}() {}`, target: row % 2 })),
);
const answering = (answers) => ({ name: "mine", predict: ({ rows }) => rows.map(({ func }) => answers[func[5]]) });
const judged = (predictions) =>
  evaluate({ data, predictions, threshold: 0.5, resamples: 0, format: { invalid: "benign" } });

it.each([
  [[0.1, 1 / 3, null, 0.75], "idx,flag,score", ["0,0.1", "0,0.3333333333333333", ",", "1,0.75"]],
  [[true, false, null, true], "idx,flag", ["1", "0", "", "1"]],
  [[7, 20, 3, 5], "idx,rank_score", ["7", "20", "3", "5"]],
])("writes %j as CSV, which gives the same figures and may be overwritten", async (answers, header, cells) => {
  const model = { ...answering(answers), ...(answers[0] > 1 && { scores: "any-scale" }) };
  const out = join(scratch(), "p.csv");
  await predict({ model, data, out });
  const lines = ["'=1+1", '"a,""b"""', "-3", "'@x"].map((id, row) => `${id},${cells[row]}`);
  expect(readFileSync(out, "utf8")).toBe([header, ...lines, ""].join("\n"));
  expect((await judged(out)).metrics).toEqual((await judged(model)).metrics);
  await expect(predict({ model, data, out })).rejects.toThrow(/pass --overwrite/);
  expect((await predict({ model, data, out, overwrite: true })).rows).toBe(4);
});

it("overwrites a .csv in PrimeVul's format, but none with other columns", async () => {
  const options = { model: answering([0, 1, 0.5, 1]), data, out: join(scratch(), "p.csv"), overwrite: true };
  writeFileSync(options.out, "1\t1\t0.75\n");
  expect((await predict(options)).rows).toBe(4);
  for (const text of ["idx,flag,score,note\n1,1,0.75,keep\n", "idx,target\n1,1\n", "idx\n1\n"]) {
    writeFileSync(options.out, text);
    await expect(predict(options)).rejects.toThrow(/left alone/);
  }
});
