import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { measureRun } from "../../src/judge/test-set.js";
import { fitPlatt, fitTemperature } from "../../src/metrics/calibration.js";
import { bestOnGrid, flagsAt } from "../../src/metrics/confusion.js";
import { studentCritical, studentTails } from "../../src/metrics/distributions.js";
import { signTest } from "../../src/metrics/pairs.js";
import { fixture } from "../harness/files.js";

const reference = JSON.parse(readFileSync(fixture("metrics", "reference.json"), "utf8"));

function measured(labels, values, budget = 0.005) {
  const probabilities = Float64Array.from(values);
  const answers = { probabilities, scores: probabilities, flags: flagsAt(probabilities, 0.5) };
  return measureRun({ labels: Uint8Array.from(labels), pairs: [] }, answers, budget);
}

describe.each(reference.cases)("against scikit-learn: $name", ({ labels, probabilities, ...expected }) => {
  it("gives each metric to 1e-9, and null with a reason where it has no value", () => {
    const { metrics, undefinedMetrics } = measured(labels, probabilities);
    for (const [name, value] of Object.entries(expected.metrics)) {
      if (value === null) expect([name, metrics[name]]).toEqual([name, null]);
      else expect([name, metrics[name]]).toEqual([name, expect.closeTo(value, 9)]);
    }
    expect(Object.keys(undefinedMetrics).sort()).toEqual(
      Object.keys(metrics)
        .filter((name) => metrics[name] === null)
        .sort(),
    );
  });
});

describe.each(reference.cases.filter((given) => given.vdScores))("with both classes: $name", (expected) => {
  const { labels, probabilities } = expected;
  it("gives both VD-S at each budget, and both thresholds", () => {
    for (const [budget, ours, official] of expected.vdScores) {
      expect(measured(labels, probabilities, budget).metrics).toMatchObject({
        vdScore: expect.closeTo(ours, 9),
        vdScoreOfficial: expect.closeTo(official, 9),
      });
    }
    for (const rule of ["mcc", "f1"])
      expect(bestOnGrid(labels, probabilities, rule).threshold).toBe(expected.thresholds[rule]);
  });
});

it("leaves every metric that needs two classes undefined for one, and says which is missing", () => {
  for (const [label, reason] of ["no row is vulnerable", "no row is benign"].entries()) {
    const { metrics, undefinedMetrics } = measured([label, label], [0.2, 0.7]);
    for (const name of ["mcc", "balancedAccuracy", "rocAuc", "averagePrecision", "vdScore", "vdScoreOfficial"]) {
      expect([metrics[name], undefinedMetrics[name]]).toEqual([null, reason]);
    }
  }
});

it("tells the two VD-S apart on tied pairs", () => {
  const labels = [1, 0, 1, 0, 1, 0, 1, 0, ...Array(396).fill(0)];
  const scores = [0.9, 0.9, 0.8, 0.8, 0.7, 0.7, 0.6, 0.6, ...Array(396).fill(0)];
  expect(measured(labels, scores).metrics).toMatchObject({ vdScore: 0.5, vdScoreOfficial: 0.75 });
});

describe("calibration", () => {
  it.each(reference.calibrations)("finds SciPy's temperature and scikit-learn's sigmoid (%#)", (expected) => {
    const margins = Float64Array.from(expected.margins);
    const fit = fitTemperature(expected.labels, margins);
    expect(fit).toEqual({ temperature: expect.closeTo(expected.temperature, 9), bias: 0, atBound: false });
    const platt = fitPlatt(expected.labels, margins);
    expect(platt.temperature * expected.platt.slope).toBeCloseTo(1, 3);
    expect(platt.bias).toBeCloseTo(expected.platt.bias, 3);
  });

  it("reports the bound for separable and for inverted scores", () => {
    const margins = Float64Array.of(-9, -20, 9, 20);
    expect(fitTemperature([0, 0, 1, 1], margins)).toMatchObject({ temperature: 0.01, atBound: true });
    expect(fitTemperature([1, 1, 0, 0], margins)).toMatchObject({ temperature: 100, atBound: true });
    // Platt scaling ends at 100 standard deviations of the margins.
    const temperature = expect.closeTo(100 * Math.sqrt((2 * (81 + 400)) / 3), 9);
    expect(fitPlatt([1, 1, 0, 0], margins)).toMatchObject({ temperature, atBound: true });
  });

  it("moves constant scores to the prevalence by Platt scaling", () => {
    const labels = Array.from({ length: 1000 }, (_, row) => Number(row < 100));
    const { temperature, bias } = fitPlatt(labels, new Float64Array(1000).fill(2));
    expect(2 / temperature + bias).toBeCloseTo(Math.log(1 / 9), 3);
  });
});

it("gives SciPy's sign test and t distribution", () => {
  for (const [wins, losses, p] of reference.signTests) expect(signTest(wins, losses)).toBeCloseTo(p, 9);
  for (const [t, df, p] of reference.studentTails) expect(studentTails(t, df)).toBeCloseTo(p, 10);
  for (const [df, t] of reference.studentCritical) expect(studentCritical(df)).toBeCloseTo(t, 7);
  expect(signTest(0, 0)).toBe(1);
});

it.each([
  [9, 694, 2.139766075632347e-18],
  [12, 40, 7.82417130425598e-15],
  [25, 2000, 2.9039685999598545e-120],
  [10, 39, 2.558943564175474e-12],
  [1e12, 1, 2 / (Math.PI * 1e12)],
])("keeps the digits of a far tail, as SciPy does: t = %d with %d degrees of freedom", (t, df, p) => {
  expect(studentTails(t, df) / p).toBeCloseTo(1, 3);
});
