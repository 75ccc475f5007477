import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { evaluate } from "../../src/evaluate/evaluate.js";
import { normalDeviate, normalTails } from "../../src/metrics/distributions.js";
import { allowingForSeeds, minus, testOf, uncertain } from "../../src/metrics/inference.js";
import { fixture } from "../harness/files.js";

const scipy = JSON.parse(readFileSync(fixture("metrics", "chance.json"), "utf8"));

const times = (count, ...rows) => Array(count).fill(rows).flat();

/** Each row is [label, prediction]. In a paired set, each two rows are a pair. */
function judged(rows, { paired = false, resamples = 100, scores } = {}) {
  const data = rows.map(([label], row) => ({ label, pair: paired ? row >> 1 : null }));
  const predictions = rows.map(([, value]) => value);
  return evaluate({ data, predictions, resamples, format: { scores }, threshold: scores && 0 });
}

const ratioTo = async (expected, result) => (await result).verdict.chance.p / expected;

it.each(scipy.fisher)("tests flags as fisher_exact does: %d, %d, %d, %d", async (tp, fn, fp, tn, p) => {
  const rows = [...times(tp, [1, 1]), ...times(fn, [1, 0]), ...times(fp, [0, 1]), ...times(tn, [0, 0])];
  expect(await ratioTo(p, judged(rows))).toBeCloseTo(1, 8);
});

it.each(scipy.signTests)("tests flags on pairs as binomtest does: %d against %d", async (correct, reversed, p) => {
  const rows = [...times(correct, [1, 1], [0, 0]), ...times(reversed, [1, 0], [0, 1]), ...times(40, [1, 1], [0, 1])];
  expect(await ratioTo(p, judged(rows, { paired: true }))).toBeCloseTo(1, 8);
});

it.each(scipy.mannWhitney)("tests scores as mannwhitneyu does: p = $p", async ({ vulnerable, benign, p }) => {
  const rows = [...vulnerable.map((score) => [1, score]), ...benign.map((score) => [0, score])];
  expect(await ratioTo(p, judged(rows, { scores: "any-scale" }))).toBeCloseTo(1, 8);
});

it.each(scipy.swappedPairs)(
  "tests scores on pairs as permutation_test does: p = $p",
  async ({ vulnerable, benign, p }) => {
    const rows = vulnerable.flatMap((score, pair) => [
      [1, score],
      [0, benign[pair]],
    ]);
    expect(await ratioTo(p, judged(rows, { paired: true, scores: "any-scale" }))).toBeCloseTo(1, 8);
  },
);

it.each(scipy.clopperPearson)(
  "gives a recall of %d in %d about Clopper and Pearson's interval",
  async (hits, count, ...ends) => {
    const rows = [...times(hits, [1, 1]), ...times(count - hits, [1, 0]), ...times(500, [0, 0], [0, 1])];
    const { intervals } = await judged(rows, { resamples: 10_000 });
    expect(intervals.recall).toEqual(ends.map((end) => expect.closeTo(end, 2)));
  },
);

/** Runs on so many rows that only the seeds are uncertain. */
const ofSeeds = (runs) => {
  const mean = runs.reduce((a, b) => a + b) / runs.length;
  return uncertain({ runs, runNoise: 0, draws: Float64Array.of(mean - 1e-9, mean + 1e-9) }, [0, 1]);
};

it.each(scipy.seeds)("tests seeds on a large set as ttest_1samp does: %j", (runs, p) => {
  // The runs share no noise, so their spread holds all of it.
  expect(allowingForSeeds(1e-300, { ...ofSeeds(runs), runNoise: 1 }, 0.5) / p).toBeCloseTo(1, 6);
});

it("tests a difference between seeds on a large set as Welch's ttest_ind does", () => {
  const [a, b, p] = scipy.welch;
  expect(testOf(minus(ofSeeds(a), ofSeeds(b)), 10_000).p / p).toBeCloseTo(1, 5);
});

it.each(scipy.normalTails)("has the normal distribution's tails at %d", (z, p) => {
  expect([normalTails(z) / p, normalDeviate(p)]).toEqual([expect.closeTo(1, 10), expect.closeTo(z, 9)]);
});
