import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, it } from "vitest";
import {
  auditDataset,
  compare,
  evaluate,
  evaluateSets,
  loadDataset,
  readDataFile,
  writeEvaluation,
} from "../../src/index.js";
import { scratch } from "../harness/files.js";
import { everyNth } from "../harness/saved-study.js";
import { toyData } from "../harness/toy-data.js";
import { dataFile, noisyFile, writeLines } from "./detector-files.js";

const LABELS = everyNth(60, 2);
const data = dataFile(LABELS);
const resamples = 100;

async function rowsOf(result, out = join(scratch(), "out")) {
  await writeEvaluation(out, result);
  return parse(readFileSync(join(out, "judged-rows.csv")), { columns: true });
}

function confusionOf(rows) {
  const count = (label, flag) => rows.filter((row) => row.label === label && row.flag === flag).length;
  return { tp: count("1", "1"), fp: count("0", "1"), fn: count("1", "0"), tn: count("0", "0") };
}

/** The file's rows, once they have given the confusion counts of every run in the JSON. */
async function checkedRows(result) {
  const rows = await rowsOf(result);
  for (const { name, runs } of [...result.detectors, ...result.baselines]) {
    for (const [run, { confusion }] of runs.entries()) {
      const own = rows.filter((row) => row.detector === name && row.run === `${run}` && row.leftOut === "false");
      expect([name, run, confusionOf(own)]).toEqual([name, run, confusion]);
    }
  }
  return rows;
}

it("has each run's scores as given, and its flags at the tuned threshold", async () => {
  const predictions = [1, 2].map((seed) => LABELS.map((label, row) => ((row * seed) % 7) + 3 * label - 20.5));
  const format = { scores: "logit" };
  const options = { data, validData: dataFile(LABELS, { name: "valid.jsonl" }), format, thresholds: "scores" };
  const result = await evaluate({ predictions, validPredictions: predictions, ...options, resamples });
  const rows = await checkedRows(result);
  expect(rows.map(({ score }) => Number(score))).toEqual(predictions.flat());
  // At 0.5, these logits would flag nothing.
  expect(result.confusion.tp).toBeGreaterThan(0);
  expect(rows[61]).toMatchObject({ set: "test.jsonl", run: "1", row: "1", idx: "1001", trainingCopy: "" });
});

it("has a detector's own flags, where they go against its scores", async () => {
  const predictions = { kind: "probability", scores: Float64Array.from(LABELS), flags: new Uint8Array(60).fill(1) };
  const rows = await checkedRows(await evaluate({ predictions, data, resamples }));
  expect(confusionOf(rows)).toEqual({ tp: 30, fp: 30, fn: 0, tn: 0 });
});

it.each([
  ["benign", ["0", "0"]],
  ["vulnerable", ["1", "1"]],
  ["wrong", LABELS.slice(0, 2).map((label) => `${1 - label}`)],
  ["omit", ["", ""]],
])("shows how replies were read, under --invalid %s", async (invalid, standIns) => {
  const replies = LABELS.map((_, row) =>
    row < 2 ? "Hard to say." : row % 3 ? "Final answer: YES" : "No, it is fine.",
  );
  const llm = writeLines(
    replies.map((response, row) => JSON.stringify({ idx: 1000 + row, response })),
    "llm.jsonl",
  );
  const detectors = [
    { name: "llm", predictions: llm },
    { name: "other", predictions: noisyFile(LABELS, 1, 1) },
  ];
  const rows = await checkedRows(await evaluate({ detectors, data, format: { invalid }, resamples }));
  expect(rows.slice(0, 4).map(({ unanswered, score, flag }) => [unanswered, score, flag])).toEqual([
    ...standIns.map((flag) => ["true", "", flag]),
    ["false", "1", "1"],
    ["false", "0", "0"],
  ]);
  expect(rows[60]).toMatchObject({ detector: "other", unanswered: "false", leftOut: `${invalid === "omit"}` });
});

it("marks the rows that --without leaves out", async () => {
  const repeated = dataFile(LABELS, { fields: (row) => (row === 3 || row === 5 ? { func: "int twice;" } : {}) });
  const without = join(scratch(), "audit.json");
  writeFileSync(without, JSON.stringify(await auditDataset(await loadDataset(repeated))));
  const options = { data: repeated, without, checks: ["duplicate"], resamples };
  const rows = await checkedRows(await evaluate({ predictions: noisyFile(LABELS, 1, 1), ...options }));
  expect(rows.filter(({ leftOut }) => leftOut === "true").map(({ row }) => row)).toEqual(["3", "5"]);
});

it("marks a copy of a training row, and keeps the other half of its pair out of the verdict too", async () => {
  const trainData = await readDataFile(join(toyData(), "train.jsonl"));
  const code = (row) => (row === 2 ? trainData.rows[0].func : `int t${row};`);
  const pairs = LABELS.map((_, row) => ({ label: 1 - (row % 2), pair: row >> 1, func: code(row) }));
  const result = await evaluate({ predictions: noisyFile(LABELS, 1, 1), data: pairs, trainData, resamples });
  const own = (await checkedRows(result)).filter(({ detector }) => detector === result.name);
  const where = (column, value) => own.filter((row) => row[column] === value);
  expect(where("trainingCopy", "true").map(({ row }) => row)).toEqual(["2"]);
  expect(where("inVerdict", "false").map(({ row }) => row)).toEqual(["2", "3"]);
  expect(confusionOf(where("inVerdict", "true"))).toEqual(result.unseen.confusion);
});

it("numbers a sample's rows by their places in the whole file", async () => {
  const rows = await checkedRows(await evaluate({ predictions: noisyFile(LABELS, 1, 1), data, sample: 20, resamples }));
  expect(rows.map(({ row }) => 1000 + Number(row))).toEqual(rows.map(({ idx }) => Number(idx)));
  expect(rows).toHaveLength(20);
});

it("names each set, and keeps the user's text as text", async () => {
  const odd = dataFile(LABELS, { fields: (row) => ({ idx: `=SUM("a",${row})` }) });
  const detectors = [{ name: "@ours, v2", predictions: noisyFile(LABELS, 1, 1) }];
  const sets = [
    { name: "plain", data, detectors },
    { name: "+odd", data: odd, detectors },
  ];
  const rows = await rowsOf(await evaluateSets({ sets, resamples }));
  expect([rows[0], rows[60]].map(({ set, detector, idx }) => [set, detector, idx])).toEqual([
    ["plain", "'@ours, v2", "1000"],
    ["'+odd", "'@ours, v2", `'=SUM("a",0)`],
  ]);
});

it("is written for a comparison, and not left beside a result that was read back from JSON", async () => {
  const result = await compare({ a: noisyFile(LABELS, 1, 1), b: noisyFile(LABELS, 1, 2), data, resamples });
  const out = join(scratch(), "out");
  const rows = await rowsOf(result, out);
  expect(confusionOf(rows.filter(({ detector }) => detector === "B"))).toEqual(result.b.confusion);
  expect(readFileSync(join(out, "evaluation.json"), "utf8")).not.toContain("inVerdict");
  await writeEvaluation(out, JSON.parse(JSON.stringify(result)));
  expect(existsSync(join(out, "judged-rows.csv"))).toBe(false);
});
