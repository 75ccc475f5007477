import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readDataFile } from "../../src/data/read-file.js";
import { evaluate } from "../../src/evaluate/evaluate.js";
import { judgeLines } from "../../src/judge/lines.js";
import { longestFirst, medianOf, oddIndentationFirst, randomOutcome } from "../../src/metrics/lines.js";
import { lineFactsOf } from "../../src/records/lines.js";
import { scoredRows, scoredRowsSchema } from "../../src/records/scored-rows.js";
import { writeEvaluationPage } from "../../src/report/views/evaluation.js";
import { fileOf, jsonl } from "../data/write.js";
import { scratch, TEST_DATA } from "../harness/files.js";

const OPTIONS = { resamples: 200, seed: 1 };
/** Ten lines with code, of which the third is the longest, then a blank one. */
const LINES = Array.from({ length: 10 }, (_, i) => (i === 2 ? "the_longest_line();" : `s${i}();`));
const FUNC = `${LINES.join("\n")}\n`;

/** Vulnerable rows with these true lines. */
function setOf(truths, more = () => ({})) {
  const blank = { func: FUNC, label: 1, idx: null, pair: null, commit: null, project: null, cwe: [] };
  const file = {
    paired: false,
    rows: truths.map((lines, position) => ({ ...blank, position, lines, ...more(position) })),
  };
  return scoredRowsSchema.parse(JSON.parse(JSON.stringify({ ...scoredRows(file), lineFacts: lineFactsOf(file) })));
}

const judged = (rows, ...runs) => judgeLines(rows, [], [runs], OPTIONS)[0];
const times = (count, value) => Array(count).fill(value);

describe("the simple rankings", () => {
  it("put the longest line first, whatever its indentation, and the earlier one in a tie", () => {
    expect(longestFirst(["        a;", "", "bb;", "cc;  ", "ddd;"])).toEqual([5, 3, 4, 1]);
  });

  it("put first a line that lacks a patch's space between lines that have it", () => {
    const lines = ["f() {", "\ta;", " \tb;", " ", "\tc;", "   d;", "  e;", "}"];
    expect(oddIndentationFirst(lines)).toEqual([5, 3, 6, 1, 2, 7, 8]);
  });

  it("give a random order the mean of all orders", () => {
    const orders = (items) =>
      items.length < 2
        ? [items]
        : items.flatMap((item, i) => orders(items.toSpliced(i, 1)).map((rest) => [item, ...rest]));
    const firsts = orders([true, true, false, false, false, false]).map((order) => order.indexOf(true));
    for (const count of [1, 2, 4, 5, 10]) {
      expect(randomOutcome(6, 2).within(count)).toBeCloseTo(firsts.filter((at) => at < count).length / 720, 12);
      expect(randomOutcome(6, 2).ifaAtMost(count)).toBeCloseTo(firsts.filter((at) => at <= count).length / 720, 12);
    }
  });

  it.runIf(TEST_DATA).each([
    ["primevul-v0.1-test/primevul_test_paired.jsonl", [0.06, 0.08, 0.29, 0.03, 0.16], 0.38],
    ["primevul-pairs/primevul_train_paired.jsonl.gz", [0.09, 0.1, 0.36, 0.43, 0.7]],
  ])("agree on %s with figures from Python's difflib", async (path, expected, inserting) => {
    const file = await readDataFile(join(TEST_DATA, path));
    const { baselines, functions, onlyInserts } = judged({ ...scoredRows(file), lineFacts: lineFactsOf(file) }, []);
    const { random, longest, indentation } = baselines;
    const figures = [random.top1, longest.top1, longest.top5, indentation.top1, indentation.top5];
    for (const [i, figure] of figures.entries()) expect(Math.abs(figure - expected[i])).toBeLessThan(0.01);
    if (inserting) expect(onlyInserts.functions / functions).toBeCloseTo(inserting, 2);
  });
});

it("finds the median of whole numbers from their shares", () => {
  const property = fc.property(fc.array(fc.nat(40), { minLength: 1 }), (values) => {
    const sorted = values.toSorted((a, b) => a - b);
    const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
    expect(medianOf((most) => values.filter((value) => value <= most).length / values.length, 40)).toBe(median);
  });
  fc.assert(property, { seed: 1 });
});

describe("line figures", () => {
  it("are those of a worked case", () => {
    const rows = setOf([[4], [3, 9], [8], [5], [6], undefined]);
    // Clean lines before the hit: 0; 1, as a repeat counts once; 6; 1, the blank line; and no hit, so all 10.
    const named = [[4], [1, 1, 9], [1, 2, 3, 4, 5, 6, 8], [11, 5], [], [1]];
    const lines = judged(rows, named);
    expect(lines).toMatchObject({
      functions: 5,
      withoutTruth: 1,
      silent: 1,
      beyondEnd: 0,
      onlyInserts: null,
      unseen: null,
    });
    expect(lines).toMatchObject({ top1: 0.2, top5: 0.6, top10: 0.8, medianIfa: 1 });
    expect(lines.baselines.longest).toMatchObject({ top1: 0.2, top5: 0.6, top10: 1, medianIfa: 4 });
    expect(lines.baselines.random.top1).toBeCloseTo(0.12, 12);
    expect(lines.differences.random.top1.estimate).toBeCloseTo(0.08, 12);
  });

  it("never improve when a detector names fewer lines, or pads its list", () => {
    const line = fc.integer({ min: 1, max: 10 });
    const row = fc.record({
      truth: line,
      named: fc.array(fc.integer({ min: 1, max: 30 }), { maxLength: 20, size: "max" }),
      kept: fc.nat(20),
    });
    const property = fc.property(fc.array(row, { minLength: 1 }), (rows) => {
      const changes = [
        ({ named }) => named,
        ({ named, kept }) => named.slice(0, kept),
        ({ named }) => [11, ...named.flatMap((one) => [one, one])],
      ];
      const detectors = changes.map((change) => [rows.map(change)]);
      const [whole, ...changed] = judgeLines(setOf(rows.map(({ truth }) => [truth])), [], detectors, {
        resamples: 2,
        seed: 1,
      });
      for (const other of changed) {
        for (const name of ["top1", "top5", "top10"]) expect(other[name]).toBeLessThanOrEqual(whole[name]);
        expect(other.medianIfa).toBeGreaterThanOrEqual(whole.medianIfa);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  it("have a binomial interval, which widens where commits hold several functions", () => {
    const named = Array.from({ length: 400 }, (_, row) => [row < 200 ? 5 : 7]);
    const widthOf = (more) => {
      const [{ intervals }] = judgeLines(setOf(times(400, [5]), more), [], [[named]], { resamples: 1000, seed: 1 });
      return intervals.top1[1] - intervals.top1[0];
    };
    // 2 · 1.96 · √(0.25 / n), for 400 functions and for 100 commits.
    expect(widthOf() / 0.098).toBeCloseTo(1, 0.7);
    expect(widthOf((row) => ({ commit: `c${row >> 2}` })) / 0.196).toBeCloseTo(1, 0.7);
  });

  it("are means over runs, and absent without named or true lines", () => {
    const rows = setOf(times(4, [5]));
    expect(judged(rows, times(4, [5]), undefined)).toMatchObject({ top1: 0.5, medianIfa: 5, silent: 2 });
    expect(judged(rows, undefined)).toBeUndefined();
    expect(judged({ ...rows, lineFacts: undefined }, times(4, [5]))).toBeUndefined();
  });

  it("warn of lines that count from somewhere else", () => {
    const rows = setOf(times(40, [5]));
    expect(judged(rows, times(40, [5])).warnings).toEqual([]);
    expect(judged(rows, times(40, [4])).warnings).toEqual([
      expect.stringMatching(/with 1 added to each, top-1 would be 100.0%/),
    ]);
    const { beyondEnd, top1, warnings } = judged(rows, times(40, [105, 5]));
    expect([beyondEnd, top1, warnings]).toEqual([40, 0, [expect.stringMatching(/In 100.0% .* the function lacks/)]]);
  });
});

describe("the verdict on lines", () => {
  // The longest line is right in 30 of the 60.
  const truths = [...times(30, [3]), ...times(30, [6])];

  it.each([
    [truths, "better-than-baselines", /100.0% of 60 .* is better than the longest line, .* at 50.0%/],
    [times(60, [6]), "not-better-than-baseline", /not clearly better than the longest line/],
    [times(60, []), "not-better-than-baseline", /0.0% of 60 .* worse than the longest line/],
  ])("must beat the best ranking, not just a random one (%#)", (named, level, reason) => {
    const { verdict } = judged(setOf(truths), named);
    expect(verdict).toMatchObject({ level, reason: expect.stringMatching(reason), baseline: { name: "longest" } });
  });

  it("rests on the rows that training has not seen", () => {
    const rows = { ...setOf(times(60, [6])), copies: [...Array(50).keys()] };
    const memory = [...times(50, [6]), ...times(10, [8])];
    const { top1, unseen, verdict } = judged(rows, memory);
    expect([top1, unseen.functions, unseen.top1, verdict.level]).toEqual([50 / 60, 10, 0, "not-better-than-baseline"]);
    expect(verdict.reason).toMatch(/10 unseen vulnerable functions/);
    expect(judged({ ...rows, copies: [...Array(60).keys()] }, memory)).toMatchObject({
      unseen: null,
      verdict: { level: "undetermined" },
    });
  });
});

describe("evaluate", () => {
  const fixes = [FUNC.replace("s4", "t4"), FUNC.replace("s6", "check();\ns6"), FUNC.replace("s8();\n", "")];
  const rows = fixes.flatMap((fix) => [
    { func: FUNC, target: 1 },
    { func: fix, target: 0 },
  ]);
  const said = [
    [0.2, [5]],
    [0.9, []],
    [0.8, [2, 7]],
    [0.1, [7]],
    [null, []],
    [0.3, []],
  ];
  const predictions = () => fileOf("p.jsonl", jsonl(said.map(([score, lines], idx) => ({ idx, score, lines }))));
  const options = { ...OPTIONS, format: { invalid: "omit" } };

  it("counts unflagged and unanswered functions, parts the fixes that only insert, and shows it all", async () => {
    const result = await evaluate({
      ...options,
      data: fileOf("test_paired.jsonl", jsonl(rows)),
      predictions: predictions(),
    });
    expect(result.lines).toMatchObject({ functions: 3, top1: 1 / 3, top5: 2 / 3, others: { functions: 2, top1: 0.5 } });
    expect(result.lines.onlyInserts).toMatchObject({ functions: 1, top1: 0, top5: 1, medianIfa: 1 });

    const path = join(scratch(), "page.html");
    await writeEvaluationPage(path, result);
    const page = readFileSync(path, "utf8");
    for (const table of ["lines", "lines-only-inserts", "lines-others", "line-differences"])
      expect(page).toContain(`id="table-${table}"`);
    expect(page).toContain("It puts a true line first in 33.3% of 3 vulnerable functions");
    expect(page).toContain("It names no line in 1 of all 3 functions.");
    expect(page).toMatch(/class="removed" data-gutter="#1 +5 +−"/);
  });

  it("says so where the data has no true lines", async () => {
    const result = await evaluate({ ...options, data: fileOf("test.jsonl", jsonl(rows)), predictions: predictions() });
    expect(result).not.toHaveProperty("lines");
    expect(result.notes).toContainEqual(expect.stringMatching(/named lines are not judged/));
  });
});
