import { expect, it } from "vitest";
import { loadDataset } from "../../src/data/load-dataset.js";
import { readDataFile } from "../../src/data/read-file.js";
import { readResults } from "../../src/data/read-predictions.js";
import { expectRefusal, fileOf, jsonl } from "./write.js";

const metadataOf = ({ rows }) => rows.map(({ metadata }) => metadata);
const data = () =>
  fileOf(
    "a.jsonl",
    jsonl([
      { func: "a();", target: 1, year: 2020 },
      { func: "b();", target: 0, year: null, Impact: "None" },
      { func: "c();", target: 0, year: "", Impact: ["x", "y"] },
    ]),
  );

it("keeps the columns that are asked for as text, and no others", async () => {
  expect(metadataOf(await readDataFile(data(), { metadata: ["year", "impact"] }))).toEqual([
    { year: "2020", impact: null },
    { year: null, impact: "None" },
    { year: null, impact: '["x","y"]' },
  ]);
  expect((await readDataFile(data())).rows[0]).not.toHaveProperty("metadata");
});

it("lists the columns where one is missing", async () => {
  const message = /has no column "team".*"func".*"target".*"year": 2020\n {2}"Impact": "?/s;
  await expectRefusal(readDataFile(data(), { metadata: ["team"] }), message);
  await expectRefusal(loadDataset("sample", { metadata: ["team"] }), /no column "team".*"project"/);
});

it("gives both halves the cells of a record that holds a pair", async () => {
  const path = fileOf("a.csv", "func_before,func_after,team\na();,b();,red\n");
  expect(metadataOf(await readDataFile(path, { metadata: ["team"] }))).toEqual([{ team: "red" }, { team: "red" }]);
});

it("reads them from a file of results, and from the sample", async () => {
  const path = fileOf("results.csv", "y_true,y_score,team\n1,0.9,red\n0,0.2,blue\n");
  const read = (metadata) => readResults(path, { read: { metadata } });
  expect(metadataOf((await read(["team"])).data)).toEqual([{ team: "red" }, { team: "blue" }]);
  await expectRefusal(read(["year"]), /no column "year"/);
  const { rows } = (await loadDataset("sample", { metadata: ["project"] })).splits.test.full;
  expect(rows.map(({ metadata }) => metadata.project)).toEqual(rows.map(({ project }) => project));
});
