import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { evaluate } from "../../src/index.js";
import { writeLogits } from "../../src/records/logits.js";
import { cli, cliJson } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { oneLine } from "../harness/text.js";
import { dataFile, writeLines } from "./detector-files.js";

const QUICK = ["--resamples", 100];
const run = (...words) => cliJson(["evaluate", ...words, ...QUICK]);
const jsonl = (records, name = "results.jsonl") => writeJsonl(join(scratch(), name), records);

async function refusal(...words) {
  const { code, stderr } = await cli(["evaluate", ...words, ...QUICK]);
  expect(code).toBe(2);
  return oneLine(stderr);
}

describe("results that hold the truth", () => {
  const TRUTH = [1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0];
  const results = (answers, name, truth = TRUTH) =>
    jsonl(
      truth.map((true_label, id) => ({ id, true_label, prediction: answers[id] ?? 0 })),
      name,
    );
  const first = results([1, 1, 1, 1, 0, 0, 1, 1, 1, 0, 0, 0], "first.jsonl");

  it("are judged without data, and the columns are named", async () => {
    expect((await evaluate({ predictions: first })).confusion).toEqual({ tp: 4, fp: 3, fn: 2, tn: 3 });
    const { stdout } = await cli(["evaluate", first, ...QUICK]);
    expect(oneLine(stdout)).toContain('"prediction" as the flag');
    expect(oneLine(stdout)).toContain('"true_label" as the truth');
  });

  it("give one table where their rows agree", async () => {
    const second = results([1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], "second.jsonl");
    const { detectors } = await run(first, second);
    expect(detectors.map(({ metrics }) => metrics.accuracy)).toEqual([7 / 12, 7 / 12]);
    expect(detectors.map(({ metrics }) => metrics.recall)).toEqual([4 / 6, 1 / 6]);
  });

  it("are refused where their rows differ", async () => {
    expect(await refusal(first, results([1], "other.jsonl", TRUTH.toReversed()))).toContain("differ from row 1");
    expect(await refusal(first, results([1], "longer.jsonl", [...TRUTH, 0]))).toContain("differ from row 13");
    expect(await refusal(first, results([1], "shorter.jsonl", TRUTH.slice(0, 11)))).toContain("differ from row 12");
  });

  it("are tuned on validation results of the same form", async () => {
    const scored = (scores, name) =>
      jsonl(
        scores.map((probability, row) => ({ true_label: row % 2, probability })),
        name,
      );
    const valid = scored([0.01, 0.2, 0.1, 0.3, 0.05, 0.25], "valid.jsonl");
    const { confusion } = await run(scored([0.1, 0.21, 0.22, 0.4, 0.02, 0.15]), "--valid-predictions", valid);
    expect(confusion).toEqual({ tp: 2, fp: 1, fn: 1, tn: 2 });
  });

  it("are refused where they stack several runs", async () => {
    const stacked = (extra) =>
      jsonl([1, 2].flatMap((seed) => TRUTH.map((y_true, id) => ({ y_true, pred: id % 2, ...extra(id, seed) }))));
    expect(await refusal(stacked((id) => ({ id })))).toContain("several runs: its ids repeat");
    expect(await refusal(stacked((_, seed) => ({ seed })))).toContain('column "seed" varies');
    expect(
      await refusal(
        stacked((id) => ({ id: 1000 + id })),
        "--data",
        dataFile(TRUTH),
      ),
    ).toContain("Give each run a file");
  });

  it("show by their labels, however NumPy wrote them, that their rows are not in the data's order", async () => {
    const rows = TRUTH.toReversed().map((label, row) => [label, ((row * 7) % 12) / 13 + 0.01]);
    const text = writeLines(["# y_true,y_prob", ...rows.map((row) => row.map((value) => value.toExponential(18)))]);
    expect(await refusal(text, "--data", dataFile(TRUTH))).toContain("differs from the data's label");
    const array = join(scratch(), "results.npy");
    const shuffled = [...rows.slice(3), ...rows.slice(0, 3)];
    await writeLogits(array, Float64Array.from(shuffled.flat()));
    expect(await refusal(array, "--data", dataFile(TRUTH))).toContain("in another order");
  });

  it("are asked for where a file has predictions alone", async () => {
    expect(await refusal(writeLines([0.2, 0.7, 0.4]))).toContain("give it with --data");
    const flagged = await refusal(writeLines(["7 0 0.2", "8 1 0.7", "9 0 0.4"]));
    expect(flagged).toContain("give it with --data");
    expect(flagged).not.toContain("is the true label");
  });
});

describe("unanswered and missing rows", () => {
  // Five pairs. Row 0, a vulnerable half, is missing, and row 3, a fix, has no verdict. The rest are right.
  const labels = [1, 0, 1, 0, 1, 0, 1, 0, 1, 0];
  const data = dataFile(labels, { name: "test_paired.jsonl" });
  const rows = (answer) => labels.map((label, row) => ({ idx: 1000 + row, ...answer(label, row) })).slice(1);
  const files = {
    answers: jsonl(rows((label, row) => ({ response: row === 3 ? "I cannot help with that." : label ? "YES" : "NO" }))),
    scores: jsonl(rows((label, row) => ({ probability: row === 3 ? null : 0.2 + 0.6 * label + row / 100 }))),
  };

  describe.each(Object.entries(files))("among %s", (_, file) => {
    it.each([
      ["benign", { tp: 4, fp: 0, fn: 1, tn: 5 }, 4 / 5],
      ["vulnerable", { tp: 5, fp: 1, fn: 0, tn: 4 }, 4 / 5],
      ["wrong", { tp: 4, fp: 1, fn: 1, tn: 4 }, 3 / 5],
      ["omit", { tp: 3, fp: 0, fn: 0, tn: 3 }, 1],
    ])("count as --invalid %s says", async (rule, confusion, pairCorrect) => {
      const out = join(scratch(), "out");
      const result = await run(file, "--data", data, "--invalid", rule, "--out", out);
      expect(result).toMatchObject({ confusion, unanswered: 2, unansweredPairs: 2, metrics: { pairCorrect } });
      expect(result.verdict.reason).toContain("20.0% of the rows unanswered");
      for (const table of ["methods.md", "results.md"]) {
        const said = rule === "omit" ? "with their partners in a pair: 4 in all" : `Unanswered rows count as ${rule}.`;
        expect(readFileSync(join(out, "tables", table), "utf8")).toContain(said);
      }
    });

    it("are refused without a rule", async () => {
      expect(await refusal(file, "--data", data)).toContain("leaves 2 of 10 rows unanswered");
    });
  });

  it("stay out of the verdict's sentence up to 5%", async () => {
    const many = Array.from({ length: 40 }, (_, row) => row % 2);
    const answers = writeLines(many.map((label, row) => (row < 2 ? "nan" : label ? "YES" : "NO")));
    const { verdict, unanswered } = await run(answers, "--data", dataFile(many), "--invalid", "wrong");
    expect(unanswered).toBe(2);
    expect(verdict.reason).not.toContain("unanswered");
  });
});

describe("scores that are not probabilities", () => {
  const data = dataFile([1, 0, 1, 0, 1, 0]);
  const percent = writeLines([90, 12.5, 40, 60, 75, 5]);

  it.each([
    [["--scores", "percent"], { tp: 2, fp: 1, fn: 1, tn: 2 }],
    [["--scores", "percent", "--threshold", 40], { tp: 3, fp: 1, fn: 0, tn: 2 }],
    [["--scores", "any-scale", "--threshold", 70], { tp: 2, fp: 0, fn: 1, tn: 3 }],
  ])("are cut on their own scale with %j", async (flags, confusion) => {
    const result = await run(percent, "--data", data, ...flags);
    expect(result.confusion).toEqual(confusion);
    expect(result.metrics.rocAuc).toBeCloseTo(8 / 9);
  });

  it("are not assumed of a second file that holds probabilities", async () => {
    const logits = [2.5, -1.5, 0.5, -0.25, 1.5, -3.5];
    const probabilities = writeLines([0.9, 0.1, 0.8, 0.2, 0.7, 0.6], "p.txt");
    const said = await refusal(writeLines(logits), probabilities, "--data", data, "--scores", "logit");
    expect(said).toContain("head each column of logits with the name logit");
    const { detectors } = await run(writeLines(["logit", ...logits]), probabilities, "--data", data);
    expect(detectors.map(({ metrics }) => metrics.accuracy)).toEqual([1, 5 / 6]);
  });
});

describe("an LLM's answers", () => {
  const labels = [1, 0, 1, 0];

  it("are read by a pattern", async () => {
    const file = jsonl(["no", "no", "yes", "no"].map((word) => ({ response: `Yes. <<${word}>> Done.` })));
    const { confusion } = await run(file, "--data", dataFile(labels), "--answer-pattern", "<<(\\w+)>>");
    expect(confusion).toEqual({ tp: 1, fp: 0, fn: 1, tn: 2 });
  });

  it("are matched by row numbers in their ids, as the error advises", async () => {
    const file = jsonl(
      [2, 0, 3, 1].map((row) => ({ custom_id: `request-${row}`, response: row === 0 ? "YES" : "NO" })),
    );
    expect(await refusal(file, "--data", dataFile(labels))).toContain("pass --match row-number");
    const { confusion } = await run(file, "--data", dataFile(labels), "--match", "row-number");
    expect(confusion).toEqual({ tp: 1, fp: 0, fn: 1, tn: 2 });
  });

  it("never come from the column that was named as the label", async () => {
    const records = labels.map((answer, idx) => ({ idx, func: `int f${idx};`, answer }));
    const file = jsonl(records.map(({ idx, answer }) => ({ idx, answer, output: "YES" })));
    const { confusion } = await run(file, "--data", jsonl(records, "test.jsonl"), "--label-column", "answer");
    expect(confusion).toEqual({ tp: 2, fp: 2, fn: 0, tn: 0 });
  });
});

it("compares code that is not C with the training rows as exact text", async () => {
  const python = (row, indent) =>
    `def f${row}(a, b):\n    if a > ${row}:\n        b = a // ${row}\n${indent}return b\n`;
  const rows = (indent) =>
    Array.from({ length: 40 }, (_, row) => ({ func: python(row, indent(row)), label: row % 2, language: "python" }));
  const [trainData, data] = [rows(() => "    "), rows((row) => (row < 3 ? "    " : "        "))];
  const result = await evaluate({ predictions: data.map(({ label }) => label), data, trainData, resamples: 100 });
  expect(result.data.copies).toBe(3);
});
