import { describe, expect, it } from "vitest";
import { kappa } from "../../src/metrics/agreement.js";
import { largestFalseLead, perfectScores, shareInterval, shrinkage } from "../../src/metrics/label-noise.js";
import { rocAuc } from "../../src/metrics/ranking.js";
import { Random } from "../../src/support/random.js";

const choose = (n, k) => (k < 0 || k > n ? 0 : k === 0 ? 1 : (n * choose(n - 1, k - 1)) / k);
const upTo = (last) => Array.from({ length: last + 1 }, (_, value) => value);

describe("the interval of a share", () => {
  it.each([
    [12, 1],
    [40, 10],
    [81, 80],
    [300, 30],
  ])("covers every true share of %i rows in 95%% of the samples of %i", (rows, drawn) => {
    const intervals = upTo(drawn).map((hits) => shareInterval(hits, drawn, rows));
    for (const [hits, [low, high]] of intervals.entries())
      expect(low <= hits / drawn && hits / drawn <= high).toBe(true);
    for (const marked of upTo(rows)) {
      let covered = 0;
      for (const [hits, [low, high]] of intervals.entries())
        if (low - 1e-12 <= marked / rows && marked / rows <= high + 1e-12)
          covered += (choose(marked, hits) * choose(rows - marked, drawn - hits)) / choose(rows, drawn);
      expect(covered).toBeGreaterThan(0.95 - 1e-9);
    }
  });

  // From statsmodels' proportion_confint(method="beta").
  it.each([
    [0, 100, 0, 0.036217],
    [5, 20, 0.086571, 0.491046],
    [20, 20, 0.831567, 1],
  ])("nears Clopper–Pearson's for %i of %i among many rows, and is narrower among few", (hits, drawn, from, to) => {
    expect(shareInterval(hits, drawn, 1e6)).toEqual([expect.closeTo(from, 4), expect.closeTo(to, 4)]);
    const [low, high] = shareInterval(hits, drawn, 2 * drawn);
    expect(high - low).toBeLessThan(to - from);
  });

  it("is a point once every row is judged", () => {
    expect(shareInterval(5, 20, 20)).toEqual([0.25, 0.25]);
  });
});

describe("kappa", () => {
  it("is Cohen's for two judges", () => {
    // They agree on 35 of 50. One says yes to 25 and the other to 30, so chance gives 0.5.
    const items = Object.entries({ yy: 20, yn: 5, ny: 10, nn: 15 }).flatMap(([both, n]) => Array(n).fill([...both]));
    expect(kappa(items)).toBeCloseTo(0.4, 12);
  });

  it("is Fleiss's for more", () => {
    // 2/3 of the pairs agree. The pooled shares are 5, 4 and 3 in 12, so chance gives 50/144.
    expect(kappa(["aaa", "bbb", "aac", "bcc"].map((answers) => [...answers]))).toBeCloseTo(46 / 94, 12);
  });

  it("is 0 where one judge never varies, and null where none does", () => {
    expect(kappa([[..."aa"], [..."ab"]])).toBe(0);
    expect(kappa([[..."aa"], [..."aa"]])).toBe(null);
  });
});

/** Rows of which the first few in each class have the wrong label. */
function noisy(vulnerable, benign, falseAlarms, missed) {
  const labels = [...Array(vulnerable).fill(1), ...Array(benign).fill(0)];
  const truth = labels.map((label, row) => (label ? Number(row >= falseAlarms) : Number(row - vulnerable < missed)));
  const wrong = { vulnerable: falseAlarms / vulnerable, benign: missed / benign };
  return { labels, truth, wrong, rows: { vulnerable, benign } };
}

describe("against wrong labels", () => {
  it("a perfect detector scores what counting gives", () => {
    const { labels, truth, wrong, rows } = noisy(20, 400, 5, 8);
    expect(perfectScores(wrong, rows)).toEqual({
      f1: expect.closeTo(30 / (30 + 5 + 8), 12),
      rocAuc: expect.closeTo(rocAuc(labels, truth), 12),
    });
  });

  it("a lead over chance shrinks by the stated factor, with rare rows and tied scores", () => {
    const { labels, truth, wrong } = noisy(16, 400, 4, 8);
    // Each run of four rows has one label and one truth, so the scores are unrelated to which labels are wrong.
    const scores = truth.map((label, row) => (row % 4) + label);
    expect(rocAuc(labels, scores) - 0.5).toBeCloseTo(shrinkage(wrong) * (rocAuc(truth, scores) - 0.5), 12);
  });

  it("few wrong benign labels can reverse a large lead where vulnerable rows are rare", () => {
    const { labels, truth, wrong, rows } = noisy(30, 970, 0, 20);
    const [a, b] = [
      labels.map((label, row) => (label ? 1 : -truth[row])),
      truth.map((label, row) => (row < 15 ? 0 : label)),
    ];
    expect(rocAuc(truth, a)).toBeLessThan(rocAuc(truth, b));
    const lead = rocAuc(labels, a) - rocAuc(labels, b);
    expect(lead).toBeGreaterThan(0.25);
    expect(largestFalseLead(wrong, rows)).toBeGreaterThan(lead);
  });

  it.each([
    [10, 10, 1, 1],
    [20, 20, 1, 0],
    [5, 40, 0, 1],
    [6, 30, 1, 2],
  ])("a search of %i and %i rows finds a false lead near the bound, and none above it", (...counts) => {
    const { labels, truth, wrong, rows } = noisy(...counts);
    const random = new Random("false-lead", ...counts);
    // One detector repeats each wrong label and the other contradicts it. Both guess at the rest, with many ties.
    const detector = (side) => {
      const skill = random.float();
      return labels.map((label, row) =>
        label === truth[row] ? label * Number(random.float() < skill) : 3 * side[row] - 1,
      );
    };
    let [overRival, overChance] = [0, 0];
    for (let trial = 0; trial < 2000; trial++) {
      const [a, b] = [detector(labels), detector(truth)];
      if (rocAuc(truth, a) <= rocAuc(truth, b)) overRival = Math.max(overRival, rocAuc(labels, a) - rocAuc(labels, b));
      if (rocAuc(truth, a) <= 0.5) overChance = Math.max(overChance, rocAuc(labels, a) - 0.5);
    }
    const bound = largestFalseLead(wrong, rows);
    expect(overRival).toBeLessThanOrEqual(bound + 1e-12);
    expect(overRival).toBeGreaterThan(0.7 * bound);
    expect(overChance).toBeLessThanOrEqual(bound / 2 + 1e-12);
  });

  it("no lead is false without a wrong label, and any can be if a whole class is wrong", () => {
    const rows = { vulnerable: 10, benign: 90 };
    expect(largestFalseLead({ vulnerable: 0, benign: 0 }, rows)).toBe(0);
    expect(largestFalseLead({ vulnerable: 1, benign: 0 }, rows)).toBe(1);
  });
});
