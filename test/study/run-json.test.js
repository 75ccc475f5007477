import { expect, it } from "vitest";
import { fromLogits } from "../../src/detectors/detector.js";
import { judgeOn, tuneOnValidation } from "../../src/study/judge-runs.js";
import { everyNth, noisyLogits, rowsOf, SCORING, scoreRun } from "../harness/saved-study.js";

const logitsOf = (margins) => fromLogits(Float64Array.from(margins.flatMap((margin) => [-margin / 2, margin / 2])));

const rows = {
  valid: rowsOf(everyNth(400, 8)),
  test: rowsOf(everyNth(400, 8)),
  "valid-paired": rowsOf(everyNth(100, 2), { paired: true }),
  "test-paired": rowsOf(everyNth(100, 2), { paired: true }),
  "extra-pairs": rowsOf(everyNth(60, 2), { paired: true }),
};
const logits = Object.fromEntries(
  Object.entries(rows).map(([set, { label }]) => [set, fromLogits(noisyLogits(label, 1.5, set))]),
);

function resultOn(set, rows, predictions, scoring) {
  const runs = [{ predictions, ...tuneOnValidation({ rows, scoring }, predictions) }];
  return judgeOn(set, { rows, scoring }, [{ name: "one", role: "detector", runs }]).detectors[0];
}

it("scores the four views of a hand-worked run", () => {
  // Three of four rows at a margin of ±2 are right, so the calibrated probabilities are 0.75 and 0.25.
  // One margin is a hair off, since two values would be yes and no.
  const set = rowsOf([1, 1, 1, 0, 0, 0, 0, 1]);
  const z = logitsOf([2 + 1e-12, 2, 2, 2, -2, -2, -2, -2]);
  const { test } = scoreRun({ valid: set, test: set }, { valid: z, test: z }, SCORING).sets;
  expect(test.calibration.temperature).toBeCloseTo(2 / Math.log(3), 9);
  expect(test.views.calibrated.metrics).toMatchObject({ brier: expect.closeTo(3 / 16, 9), ece: expect.closeTo(0, 9) });
  expect(test.views.raw.metrics.ece).toBeCloseTo(0.8807970779778823 - 0.75, 9);
  expect(test.views.rawTuned).toMatchObject({ threshold: 0.12, metrics: { mcc: 0.5 } });
  expect([0.25, 0.26]).toContain(test.threshold);
});

it("ranks by the margin, which probabilities of exactly 1 would tie", () => {
  const set = rowsOf([0, 1, 0, 1]);
  const z = logitsOf([50, 60, 51, 61]);
  expect(scoreRun({ valid: set }, { valid: z }, SCORING).sets.valid.views.raw.metrics.rocAuc).toBe(1);
});

it("calibrates paired sets on paired validation, and gives their pairs at the full set's threshold too", () => {
  const { sets } = scoreRun(rows, logits, SCORING);
  const alone = (valid) =>
    scoreRun(
      { valid: rows[valid], test: rows["test-paired"] },
      { valid: logits[valid], test: logits["test-paired"] },
      SCORING,
    ).sets.test;
  expect(Object.values(sets).map((set) => set.fittedOn)).toEqual(["valid", "valid", ...Array(3).fill("valid-paired")]);
  expect(sets["test-paired"].views).toEqual(alone("valid-paired").views);
  const { signTestP: _, ...atFull } = alone("valid").views.calibratedTuned.pairs;
  const { pairs, pairsAtFullThreshold } = resultOn("test-paired", rows, logits, SCORING);
  expect(pairsAtFullThreshold).toMatchObject(atFull);
  expect(pairs).not.toMatchObject(atFull);
});

it("gives the test's rates at the threshold that meets the budget on validation", () => {
  const valid = logitsOf([5, 4, 3, 2, 1, 0]);
  const test = logitsOf([3.5, 2.5, 3, 9, 0, 0]);
  const sets = { valid: rowsOf([1, 0, 1, 0, 0, 0]), test: rowsOf([1, 1, 0, 0, 0, 0]) };
  const { atValidationBudget } = resultOn("test", sets, { valid, test }, { ...SCORING, fprBudget: 0.25 });
  expect(atValidationBudget).toEqual({ missRate: 0.5, falsePositiveRate: 0.5 });
});

it("undoes a shifted prior with Platt scaling, which a temperature cannot", () => {
  const ece = (calibration) =>
    scoreRun(rows, logits, { ...SCORING, calibration }).sets.test.views.calibrated.metrics.ece;
  expect(ece("temperature")).toBeGreaterThan(0.15);
  expect(ece("platt")).toBeLessThan(0.06);
});

it("refuses a validation set of one class", () => {
  expect(() => scoreRun({ valid: rowsOf([1, 1]) }, { valid: logitsOf([0, 1]) }, SCORING)).toThrow(/one label/);
});
