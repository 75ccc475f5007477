import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, it } from "vitest";
import { compare, evaluate, evaluateSets, readDataFile, writeEvaluation } from "../../src/index.js";
import { cli, cliJson } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { everyNth } from "../harness/saved-study.js";
import { toyData } from "../harness/toy-data.js";
import { dataFile, noisyFile, writeLines } from "./detector-files.js";

const LABELS = everyNth(600, 2);
const data = dataFile(LABELS);
const validData = dataFile(LABELS, { name: "valid.jsonl" });
const seeds = (count, signal, first) =>
  Array.from({ length: count }, (_, run) => noisyFile(LABELS, signal, first + run));
const scoresIn = (path) => readFileSync(path, "utf8").trim().split("\n").map(Number);

/** By its definition: the share of (vulnerable, benign) comparisons that the scores get right. */
function rocAucOf(path) {
  const [benign, vulnerable] = [0, 1].map((label) => scoresIn(path).filter((_, row) => LABELS[row] === label));
  return vulnerable.reduce((sum, score) => sum + benign.filter((other) => other < score).length, 0) / 300 ** 2;
}

describe("three detectors with 5, 2 and 1 seeds", () => {
  const [ours, theirs] = [seeds(5, 2, 10), seeds(2, 1, 20)];
  const llm = writeLines(LABELS.map((label, row) => ((row % 5 < 2 ? 1 - label : label) ? "YES" : "NO")));
  const command = ["evaluate", `ours=${ours}`, `theirs=${theirs}`, `llm=${llm}`, "--data", data, "--resamples", 500];
  const out = join(scratch(), "out");
  let result;
  beforeAll(async () => {
    result = await cliJson([...command, "--out", out]);
  });

  it("get one table of means over their runs", async () => {
    expect(result.detectors.map(({ name, runs }) => [name, runs.length])).toEqual([
      ["ours", 5],
      ["theirs", 2],
      ["llm", 1],
    ]);
    const [first, second] = theirs.map(rocAucOf);
    expect(result.detectors[1].metrics.rocAuc).toBeCloseTo((first + second) / 2, 12);
    expect(result.detectors[1].sd.rocAuc).toBeCloseTo(Math.abs(first - second) / Math.SQRT2, 12);
    expect(result.detectors[2].metrics.accuracy).toBe(0.6);
    const { stdout } = await cli([...command, "--verbose"]);
    expect(stdout).toMatch(/^ours +5 +0\.9\d+ ± 0\.\d+ .* Better than chance/m);
    expect(stdout.split("\n").filter((line) => line.length > 100 && !line.includes("/"))).toEqual([]);
  });

  it("get paired differences, corrected by Holm's rule", () => {
    const deciding = result.differences.filter(({ decides }) => decides);
    expect(deciding.map(({ a, b, metric }) => `${a} ${b} ${metric}`)).toEqual([
      "ours theirs rocAuc",
      "ours llm balancedAccuracy",
      "theirs llm balancedAccuracy",
    ]);
    const sorted = deciding.toSorted((a, b) => a.p - b.p);
    const holm = sorted.map((_, rank) => Math.max(...sorted.slice(0, rank + 1).map(({ p }, at) => (3 - at) * p)));
    expect(sorted.map(({ adjustedP }) => adjustedP)).toEqual(holm.map((p) => Math.min(1, p)));
  });

  it("are written as a page, figures and LaTeX, over nothing but an earlier evaluation", async () => {
    const table = parse(readFileSync(join(out, "tables", "results.csv")), { columns: true });
    expect(table.map((row) => Number(row.MCC))).toEqual(result.detectors.map(({ metrics }) => metrics.mcc));
    for (const file of [
      "report.html",
      "tables/results.tex",
      "tables/differences.tex",
      "tables/methods.tex",
      "figures/roc.svg",
    ]) {
      expect([file, existsSync(join(out, file))]).toEqual([file, true]);
    }
    expect(JSON.parse(readFileSync(join(out, "evaluation.json"), "utf8"))).toEqual(result);
    expect((await cli([...command, "--out", out])).code).toBe(0);
    const theirOwn = scratch();
    writeFileSync(join(theirOwn, "report.html"), "mine");
    expect((await cli([...command, "--out", theirOwn])).code).toBe(2);
    expect(readdirSync(theirOwn)).toEqual(["report.html"]);
  });
});

describe("naming runs", () => {
  const [first, second] = seeds(2, 1, 1);
  const runsIn = async (...words) =>
    (await cliJson(["evaluate", ...words, "--data", data, "--resamples", 100])).detectors.map(
      ({ runs }) => runs.length,
    );

  it("counts a file that is given twice, or its copy, as one run", async () => {
    const copy = join(scratch(), "copy.txt");
    cpSync(first, copy);
    expect(await runsIn(`a=${first},${first},${copy}`, `b=${second}`)).toEqual([1, 1]);
    const { a, notes } = await compare({ a: [first, first], b: second, data, resamples: 100 });
    expect([a.runs.length, a.sd.rocAuc, notes.join()]).toEqual([1, null, expect.stringMatching(/given twice/)]);
  });

  it("adds up words of one name, and takes a path with an equals sign as a file", async () => {
    expect(await runsIn(`a=${first}`, `a=${second}`)).toEqual([2]);
    expect(await runsIn(writeLines(scoresIn(first), "lr=2e-5.txt"), second)).toEqual([1, 1]);
  });

  it.each([
    [[`a=${first}`, `b=${second}`, "--valid-data", validData, "--valid-predictions", first], /as NAME=FILE/],
    [
      [`a=${first}`, "--valid-data", validData, "--valid-predictions", `c=${first}`],
      /names "c", but the detectors are a/,
    ],
    [[`tokens=${first}`, "--train-data", validData], /would be called "tokens"/],
    [[`a=${first}`, "--data", `other=${validData}`], /NAME@SET=FILE/],
  ])("exits 2 on bad usage (%#)", async (words, cause) => {
    const { code, stderr } = await cli(["evaluate", ...words, "--data", data]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(cause)]);
  });
});

it("gives no p-value on flags whose thresholds came from different sources, and says why", async () => {
  const [a, b, validA, validB] = seeds(4, 1, 1);
  const options = { a, b, data, validData, validA, resamples: 200 };
  const { differences, notes } = await compare(options);
  expect([differences.f1.p, differences.mcc.p, differences.rocAuc.p]).toEqual([null, null, expect.any(Number)]);
  expect(notes.join()).toMatch(/No p-value is given for F1, MCC.*tuned on validation against 0\.5/);
  expect((await compare({ ...options, validB })).differences.mcc.p).toEqual(expect.any(Number));
});

it("sets each detector beside each of several test sets", async () => {
  const [good, noise, other] = [noisyFile(LABELS, 2, 1), noisyFile(LABELS, 0, 1), noisyFile(LABELS, 1, 2)];
  const words = [`ours@home=${good}`, `ours@away=${noise}`, `theirs@home=${other}`];
  const out = join(scratch(), "out");
  const { sets } = await cliJson([
    "evaluate",
    ...words,
    "--data",
    `home=${data}`,
    "--data",
    `away=${validData}`,
    "--out",
    out,
  ]);
  expect(sets.away.detectors[0].metrics.rocAuc).toBeCloseTo(rocAucOf(noise), 12);
  const table = parse(readFileSync(join(out, "tables", "datasets.csv")), { columns: true });
  expect(table.map((row) => [row.Detector, row["home verdict"], row["away verdict"]])).toEqual([
    ["ours", "better-than-chance", "chance"],
    ["theirs", "better-than-chance", ""],
  ]);
});

it("judges arrays as it does files", async () => {
  const [test, valid] = seeds(2, 1, 1);
  const rows = LABELS.map((label) => ({ label }));
  const fromFiles = await evaluate({ predictions: test, data, validPredictions: valid, validData, resamples: 200 });
  const arrays = { predictions: scoresIn(test), data: rows, validPredictions: scoresIn(valid), validData: rows };
  const { metrics, intervals, verdict } = await evaluate({ ...arrays, resamples: 200 });
  // Effort counts lines of code, which only the files have.
  const { recallAtEffort, recallAtEffortPerLine, ...ofLabels } = metrics;
  expect([recallAtEffort, recallAtEffortPerLine]).toEqual([null, null]);
  expect(fromFiles).toMatchObject({ metrics: ofLabels, intervals, verdict });
  const small = { data: [{ label: 1 }, { label: 0 }] };
  expect((await evaluate({ ...small, predictions: [true, true] })).confusion).toEqual({ tp: 1, fp: 1, fn: 0, tn: 0 });
  await expect(evaluate({ ...small, predictions: [3, 0.5] })).rejects.toThrow(/set `scores` to "logit"/);
  await expect(evaluate({ ...small, predictions: [3, 0.5], scores: "logit" })).rejects.toThrow(/inside `format`/);
  await expect(evaluate({ ...small, predictions: [1, 0.5], where: "a=b" })).rejects.toThrow(/inside `read`/);
  await expect(evaluate({ ...small, predictions: [0.5] })).rejects.toThrow(/1 predictions for 2 rows/);
});

it("finds the copies in a file whose rows the caller has filtered", async () => {
  const folder = toyData();
  const [train, test] = await Promise.all(
    ["train", "test"].map((split) => readDataFile(join(folder, `${split}.jsonl`))),
  );
  const rows = [...train.rows.slice(10, 14), ...test.rows.slice(6)];
  const predictions = rows.map(({ label }, row) => (row < 4 ? 1 - label : label));
  const [asFile, asRows] = await Promise.all(
    [{ ...test, rows }, rows].map((data) => evaluate({ predictions, data, trainData: train, resamples: 100 })),
  );
  expect(asFile.unseen.metrics.accuracy).toBe(1);
  expect(asFile.unseen).toEqual(asRows.unseen);
});

it("keeps two runs that have the same scores and different flags", async () => {
  const scores = Float64Array.from(LABELS, (_, row) => row / 600);
  const predictions = [0, 1].map((flag) => ({ kind: "probability", scores, flags: new Uint8Array(600).fill(flag) }));
  const { runs, metrics } = await evaluate({ predictions, data, resamples: 100 });
  expect([runs.length, metrics.recall]).toEqual([2, 0.5]);
});

it("names in its methods the calibration that was used, which for scores on any scale is Platt's", async () => {
  const [predictions, validPredictions] = seeds(2, 2, 40).map(scoresIn);
  const options = { data, validData, calibration: "temperature", format: { scores: "any-scale" }, resamples: 100 };
  const out = join(scratch(), "out");
  await writeEvaluation(out, await evaluate({ predictions, validPredictions, ...options }));
  expect(readFileSync(join(out, "tables", "methods.md"), "utf8")).toContain("by Platt scaling");
});

it("claims nothing beyond length where every pair has a half in the training data", async () => {
  const code = (id, padding) => `int f${id}(void) { return ${`a${id}_${padding} + `.repeat(padding)}0; }`;
  const rows = Array.from({ length: 120 }, (_, row) => {
    const [pair, label] = [row >> 1, 1 - (row % 2)];
    return { pair, label, func: code(row, 4 + ((pair + label) % 2)) };
  });
  const trainData = rows.filter(({ label }) => label).map(({ func }, row) => ({ func, label: row % 2 }));
  const result = await evaluate({ predictions: rows.map(({ label }) => label), data: rows, trainData, resamples: 100 });
  const out = join(scratch(), "out");
  await writeEvaluation(out, result);
  expect(result.verdict.level).toBe("undetermined");
  expect(readFileSync(join(out, "report.html"), "utf8")).not.toContain("is above zero");
});

describe("with a copy of a training row in the test set", () => {
  let trainData, rows;
  beforeAll(async () => {
    const folder = toyData();
    trainData = await readDataFile(join(folder, "train.jsonl"));
    rows = [trainData.rows.find(({ label }) => !label), ...(await readDataFile(join(folder, "test.jsonl"))).rows];
  });
  const rising = (data) => data.map((_, row) => row / data.length);

  it("says which rows the verdict of a comparison rests on", async () => {
    const [a, b] = [rising(rows), rising(rows).reverse()];
    const { verdict } = await compare({ a, b, data: rows, trainData, resamples: 100 });
    expect(verdict.reason).toMatch(/^On the test rows that training has not seen, the ROC-AUC of A minus/);
  });

  it("does not blame the copy where the whole set has one class", async () => {
    const data = rows.filter(({ label }) => !label);
    const { verdict } = await evaluate({ predictions: rising(data), data, trainData, resamples: 100 });
    expect(verdict.reason).toMatch(/^The rows all have one label/);
  });
});

it.each([
  [[true, false, false, true], "reversed, by flags."],
  [[0.9, 0.2, 0.4, 0.6], "reversed, both by flags and by scores."],
])("claims only the pair figures that %j have, in the methods text", async (predictions, claim) => {
  const pairs = [1, 0, 1, 0].map((label, row) => ({ label, pair: row >> 1 }));
  const out = join(scratch(), "out");
  await writeEvaluation(out, await evaluate({ data: pairs, predictions, resamples: 100 }));
  expect(readFileSync(join(out, "tables", "methods.md"), "utf8")).toContain(claim);
});

it("claims pair figures by score where only a later test set has pairs and scores", async () => {
  const rows = [1, 0, 1, 0].map((label) => ({ label }));
  const set = (name, data, predictions) => ({ name, data, detectors: [{ name: "ours", predictions }] });
  const pairs = rows.map((row, at) => ({ ...row, pair: at >> 1 }));
  const sets = [set("first", rows, [true, false, false, true]), set("second", pairs, [0.9, 0.2, 0.4, 0.6])];
  const out = join(scratch(), "out");
  await writeEvaluation(out, await evaluateSets({ sets, resamples: 100 }));
  expect(readFileSync(join(out, "tables", "methods.md"), "utf8")).toContain("both by flags and by scores.");
});

it("accounts in the methods text for a pair's half that leaves with a copy", async () => {
  const rowsOf = (name) =>
    Array.from({ length: 40 }, (_, at) => ({ func: `int ${name}${at}(void);`, label: 1 - (at % 2), pair: at >> 1 }));
  const [data, trainData] = [rowsOf("judged"), rowsOf("learnt")];
  trainData[0].func = data[0].func;
  const out = join(scratch(), "out");
  const predictions = data.map((_, at) => at / 40);
  await writeEvaluation(out, await evaluate({ data, trainData, predictions, resamples: 100 }));
  const methods = readFileSync(join(out, "tables", "methods.md"), "utf8");
  expect(methods).toMatch(/1 has a copy.*, and 1 more is paired with those, so the verdicts rest on the 38 unseen/);
  expect(methods).toMatch(/20 pairs of .* \(19 for the unseen rows\)/);
});
