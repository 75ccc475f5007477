import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { evaluate } from "../../src/evaluate/evaluate.js";
import { cli, cliJson } from "../harness/cli.js";
import { TEST_DATA, writeJsonl } from "../harness/files.js";
import { everyNth } from "../harness/saved-study.js";
import { evaluationText } from "../harness/text.js";
import { dataFile, noisyFile, writeLines } from "./detector-files.js";

const LABELS = everyNth(600, 2);
const data = dataFile(LABELS);
const validData = dataFile(LABELS, { name: "valid.jsonl" });
const quick = (options) => evaluate({ data, resamples: 300, ...options });

describe("where the flags come from", () => {
  const small = dataFile([1, 1, 0, 0]);
  const withFlags = writeLines(["1000\t1\t0.9", "1001\t1\t0.4", "1002\t1\t0.3", "1003\t0\t0.1"]);
  const source = ({ thresholdSource, threshold, confusion }) => [
    thresholdSource,
    threshold,
    confusion.tp,
    confusion.fp,
  ];

  it("is the option, else validation, else the file, else 0.5", async () => {
    const options = { data: small, predictions: withFlags };
    const valid = { validData: dataFile([1, 1, 0, 0], { name: "valid.jsonl" }), validPredictions: withFlags };
    expect(source(await quick({ ...options, threshold: 0.4 }))).toEqual(["option", 0.4, 2, 0]);
    expect(source(await quick({ ...options, ...valid, threshold: 0 }))).toEqual(["option", 0, 2, 2]);
    expect(source(await quick({ ...options, ...valid }))).toEqual(["validation", expect.any(Number), 2, 0]);
    expect(source(await quick(options))).toEqual(["file", null, 2, 1]);
    expect(source(await quick({ data: small, predictions: writeLines([0.9, 0.4, 0.3, 0.1]) }))).toEqual([
      "default",
      0.5,
      1,
      0,
    ]);
  });

  it("says how many answers were invalid", async () => {
    const predictions = writeLines(["YES", "perhaps", "NO", "NO"]);
    const result = await quick({ data: small, predictions, format: { invalid: "wrong" } });
    expect(result.confusion).toEqual({ tp: 1, fn: 1, fp: 0, tn: 2 });
    expect(evaluationText(result)).toMatch(/1\srow\sunanswered/);
  });

  it("finds the temperature of overconfident scores on validation", async () => {
    const result = await quick({
      predictions: noisyFile(LABELS, 1, 1, 3),
      validPredictions: noisyFile(LABELS, 1, 2, 3),
      validData,
    });
    expect(result.temperature).toBeGreaterThan(2.4);
    expect(result.temperature).toBeLessThan(3.8);
    expect(result.metrics.ece).toBeLessThan(result.uncalibrated.ece / 2);
    expect(result.metrics.rocAuc).toBe(result.uncalibrated.rocAuc);
  });
});

describe("the verdict", () => {
  it("finds a signal, with the interval that theory gives", async () => {
    const { verdict, intervals } = await evaluate({ data, predictions: noisyFile(LABELS, 1, 1) });
    // Hanley and McNeil's standard error for a ROC-AUC of 0.76 on 300 rows of each class is 0.0194.
    expect((intervals.rocAuc[1] - intervals.rocAuc[0]) / 3.92).toBeCloseTo(0.0194, 2);
    expect(verdict.level).toBe("better-than-chance");
    expect(intervals).not.toHaveProperty("ece");
  });

  it("says which ROC-AUC noise excludes, and warns of its F1", async () => {
    const { verdict, intervals, warnings } = await quick({ predictions: noisyFile(LABELS, 0, 1) });
    expect(verdict.level).toBe("chance");
    expect(verdict.reason).toContain(`rule out a ROC-AUC above ${intervals.rocAuc[1].toFixed(3)}`);
    expect(warnings).toEqual(["F1 is no better than that of flagging everything, 0.667."]);
  });

  it("calls an F1 that is only a little above that of flagging everything not clearly better", async () => {
    // It finds 8 of 10 and raises 4 false alarms, so its F1 is 16 / 22 = 0.727.
    const labels = Array.from({ length: 20 }, (_, row) => Number(row < 10));
    const predictions = labels.map((_, row) => row >= 2 && row < 14);
    const { warnings } = await evaluate({ data: labels.map((label) => ({ label })), predictions });
    expect(warnings).toEqual(["F1 is not clearly better than that of flagging everything, 0.667."]);
  });

  it("tells collapsed scores from a degenerate threshold, and from inverted ones", async () => {
    expect((await quick({ predictions: writeLines(LABELS.map(() => 0.7)) })).verdict.level).toBe("collapsed");
    const degenerate = await quick({ predictions: noisyFile(LABELS, 1, 1), threshold: 0 });
    expect([degenerate.verdict.level, degenerate.warnings[0]]).toEqual([
      "better-than-chance",
      expect.stringMatching(/threshold flags every row or none/),
    ]);
    const inverted = await quick({ predictions: noisyFile(LABELS, -1, 1) });
    expect([inverted.verdict.level, inverted.verdict.label]).toEqual(["inverted", "Inverted: worse than chance"]);
  });

  it("is not won by a handful of rows, and is not given for one class", async () => {
    const predictions = writeLines([0.9, 0.8, 0.2, 0.1]);
    const few = await quick({ data: dataFile([1, 1, 0, 0]), predictions });
    expect([few.metrics.rocAuc, few.verdict.level, few.data.warnings.length]).toEqual([1, "chance", 1]);
    const oneClass = await quick({ data: dataFile([1, 1, 1, 1]), predictions });
    expect([oneClass.metrics.recall, oneClass.verdict.level]).toEqual([0.5, "undetermined"]);
    expect(evaluationText(oneClass)).toContain("no row is benign");
  });

  it("gains nothing from rows that repeat within a commit", async () => {
    const width = async (copies, fields) => {
      const labels = everyNth(100, 2).flatMap((label) => Array(copies).fill(label));
      const predictions = writeLines(labels.map((_, row) => (((Math.floor(row / copies) * 37) % 100) + 1) / 101));
      const [low, high] = (await quick({ data: dataFile(labels, { fields }), predictions })).intervals.rocAuc;
      return high - low;
    };
    const single = await width(1);
    expect(await width(9, (row) => ({ commit_id: `c${Math.floor(row / 9)}` }))).toBeCloseTo(single, 2);
    expect(await width(9)).toBeLessThan(single / 2);
  });
});

describe("pairs and slices", () => {
  const metadata = { 1: { cwe: ["CWE-787"], project: "a\x1b[31m" }, 2: { cwe: ["CWE-787", "CWE-20"], project: "b" } };
  const paired = dataFile([1, 0, 0, 1, 1, 0, 1, 0], {
    name: "test_paired.jsonl",
    fields: (row, label) => ({ func: "x".repeat(10 * (row >> 1) + (label || row > 5 ? 1 : 2)), ...metadata[row] }),
  });
  const predictions = writeLines([0.9, 0.2, 0.8, 0.3, 0.7, 0.7, 0.2, 0.1]);

  it("counts each outcome whichever half comes first", async () => {
    const result = await quick({ data: paired, predictions });
    expect(result.pairs).toMatchObject({ count: 4, correct: 1, reversed: 1, bothVulnerable: 1, bothBenign: 1 });
    expect(result.metrics.pairRanking).toBe(2.5 / 4);
    expect(result.data.shorterIsVulnerable).toEqual({ right: 0.75, pairRanking: 0.875 });
    expect(result.wrongPairs).toMatchObject([{ vulnerable: 3, fixed: 2, scores: { vulnerable: 0.3, fixed: 0.8 } }]);
  });

  it("gives a pair the metadata of either half, and prints it as text", async () => {
    const result = await quick({ data: paired, predictions });
    expect(result.slices.cwe).toMatchObject([
      { name: "CWE-787", rows: 4, metrics: { recall: 0.5, rocAuc: 0.75 } },
      { name: "no CWE", rows: 4, metrics: { recall: 0.5 } },
      { name: "CWE-20", rows: 2, pairs: { reversed: 1 } },
    ]);
    expect(result.slices.length.map((band) => band.rows)).toEqual([2, 2, 2, 2]);
    expect(evaluationText(result)).toContain("a\\u001b[31m");
  });
});

describe("with training data", () => {
  // Vulnerable functions are the longer ones, but for one row in five.
  const length = (row, label) => 20 + (row % 7) + 30 * (row % 5 === 0 ? 1 - label : label);
  const file = (name) =>
    dataFile(LABELS, { name, fields: (row, label) => ({ func: `${name[1]};`.repeat(length(row, label)) }) });
  const files = { data: file("test.jsonl"), trainData: file("train.jsonl") };
  const level = async (predictions) => (await quick({ ...files, predictions })).verdict.level;

  it("asks a detector to beat the baselines", async () => {
    const result = await quick({ ...files, validData: file("valid.jsonl"), predictions: noisyFile(LABELS, 0.7, 1) });
    expect(result.baselines.map((row) => row.name).join()).toBe("length,metrics,tokens,flag-everything,prevalence");
    expect(result.baselines[0].metrics.accuracy).toBe(0.8);
    expect(result.verdict.level).toBe("not-better-than-baseline");
    expect(evaluationText(result)).toMatch(/^flag-everything +– +– +Collapsed +0\.667/m);
    expect(await level(noisyFile(LABELS, 3, 1))).toBe("better-than-baselines");
  });

  it("compares hard labels by balanced accuracy", async () => {
    const wrongEvery = (n) =>
      writeLines(LABELS.map((label, row) => ((row % n === 0 ? 1 - label : label) ? "YES" : "NO")));
    const { verdict, metrics, undefinedMetrics } = await quick({ ...files, predictions: wrongEvery(3) });
    expect(verdict).toMatchObject({
      metric: "balancedAccuracy",
      baseline: { estimate: expect.closeTo(2 / 3 - 0.8, 9) },
    });
    expect([metrics.rocAuc, undefinedMetrics.brier]).toEqual([null, expect.stringMatching(/hard labels/)]);
    expect(await level(wrongEvery(25))).toBe("better-than-baselines");
  });
});

describe("without an audit's rows", () => {
  const body = (row) => `int f${row >> 1}(int a) { return g${row >> 1}(a${row % 2 ? ", a" : ""}); }`;
  const paired = dataFile(everyNth(8, 2), {
    name: "test_paired.jsonl",
    fields: (row) => ({ func: row === 1 ? body(row).slice(0, -1) : body(row) }),
  });
  const predictions = writeLines([0.1, 0.9, 0.8, 0.3, 0.7, 0.2, 0.4, 0.45]);

  it("drops flagged pairs whole, by the chosen checks, and only for the audited file", async () => {
    const audit = await cliJson(["audit", paired], { env: { HF_HUB_OFFLINE: "1", HF_HOME: dirname(paired) } });
    const without = writeLines([JSON.stringify(audit)], "audit.json");
    const result = await quick({ data: paired, predictions, without });
    expect([result.without.rows, result.pairs.count, result.pairs.correct, result.pairs.reversed]).toEqual([
      2, 3, 2, 0,
    ]);
    expect(result.wrongPairs).toMatchObject([{ vulnerable: 6, fixed: 7 }]);
    expect((await quick({ data: paired, predictions, without, checks: ["duplicate"] })).pairs.count).toBe(4);
    await expect(quick({ data: paired, predictions, without, checks: ["shared-commit"] })).rejects.toThrow(/skipped/);
    await expect(quick({ predictions, without })).rejects.toThrow(/is not an audit of/);
  });
});

describe("pairs whose halves score almost alike", () => {
  const length = (row) => 20 + 3 * ((37 * (row >> 1)) % 100) + (row % 2);
  const paired = dataFile(everyNth(200, 2), {
    name: "test_paired.jsonl",
    fields: (row) => ({ func: "x".repeat(length(row)) }),
  });
  const shorter = writeLines(Array.from({ length: 200 }, (_, row) => 1 / length(row)));

  it("get intervals around their estimates", async () => {
    const { metrics, intervals } = await quick({ data: paired, predictions: shorter });
    expect(metrics.rocAuc).toBeCloseTo(0.505, 12);
    for (const name of ["rocAuc", "averagePrecision"]) {
      expect(intervals[name][0]).toBeLessThan(metrics[name]);
      expect(intervals[name][1]).toBeGreaterThan(metrics[name]);
    }
  });

  it("show a detector of length alone as no better than length", async () => {
    const { withinLength } = (await quick({ data: paired, predictions: shorter })).slices;
    expect(withinLength.lengthRocAuc).toBeCloseTo(withinLength.rocAuc, 12);
  });
});

it("leaves out the leaked rows alone when asked to", async () => {
  const test = dataFile([1, 0, 1, 0, 1, 0], { fields: (row) => ({ func: `int f${row}() { return ${row}; }` }) });
  writeJsonl(join(dirname(test), "train.jsonl"), [{ func: "int f2() { return 2; }", target: 1 }]);
  const without = writeLines([JSON.stringify(await cliJson(["audit", dirname(test), "--no-tokenizer"]))], "audit.json");
  const result = await quick({ data: test, predictions: writeLines([1, 0, 0, 0, 1, 0]), without, checks: ["leak"] });
  expect([result.without.rows, result.metrics.accuracy]).toEqual([1, 1]);
});

describe("the command", () => {
  const predictions = noisyFile(LABELS, 1, 1);

  it("prints the library's result, the same for one seed", async () => {
    const flags = ["--resamples", 300, "--fpr-budget", 0.1, "--seed", 5];
    const printed = await cliJson(["evaluate", predictions, "--data", data, ...flags]);
    expect(printed).toEqual(await quick({ predictions, fprBudget: 0.1, seed: 5 }));
    expect(printed.intervals).not.toEqual((await quick({ predictions, fprBudget: 0.1 })).intervals);
    expect(printed.data.allowedFalsePositives).toBe(30);
  });

  it.each([
    [["--threshold", "50"], /--threshold: /],
    [["--resamples", "many"], /--resamples: /],
    [["--valid-predictions", predictions], /add --valid-data/],
    [["--valid-data", validData], /add --valid-predictions/],
    [["--checks", "duplicate"], /add --without/],
    [["--train-data", data], /is the test data/],
    [["--without", writeLines(["{}"], "manifest.json")], /takes the output of `vulnassay audit/],
    [["--valid-data", validData, "--valid-predictions", writeLines(LABELS)], /holds hard labels, but/],
  ])("exits 2 on bad usage (%#)", async (flags, cause) => {
    const { code, stderr } = await cli(["evaluate", predictions, "--data", data, ...flags]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(cause)]);
  });
});

it.skipIf(!TEST_DATA).each([
  ["qwen3-32b", [0.510345, 0.513043, 0.406897], [81, 96, 186, 72]],
  ["qwen3-8b-finetuned", [0.527586, 0.542553, 0.351724], [85, 68, 221, 61]],
])("gives the published figures of %s", async (name, rates, outcomes) => {
  const folder = join(TEST_DATA, "primevul-v0.1-test");
  const { metrics, pairs, verdict } = await evaluate({
    predictions: join(folder, `${name}.predictions.txt`),
    data: join(folder, "primevul_test_paired.jsonl"),
  });
  expect([metrics.accuracy, metrics.precision, metrics.recall]).toEqual(rates.map((rate) => expect.closeTo(rate, 6)));
  expect([pairs.correct, pairs.bothVulnerable, pairs.bothBenign, pairs.reversed]).toEqual(outcomes);
  expect(verdict.level).toBe("chance");
});
