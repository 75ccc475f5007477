// A small part of bench/simulation/coverage.js: the cells in which a bootstrap alone goes wrong.
import { expect, it } from "vitest";
import { countOver, judging, KINDS, LAYOUTS, trialOf } from "../../bench/simulation/simulate.js";
import { judge } from "../../src/judge/judge.js";
import { METRICS } from "../../src/metrics/metric-table.js";
import { Random } from "../../src/support/random.js";

const TRIALS = 60;
for (const name of Object.keys(METRICS))
  if (!["rocAuc", "balancedAccuracy", "recall"].includes(name)) delete METRICS[name];

it.each([
  ["rows", "flags at 1%", 20, 1],
  ["rows", "flags at 99%", 5, 1],
  ["one-label commits", "heavily tied", 20, 1],
  ["pairs", "continuous", 100, 2],
])("keeps its error rates on %s, %s, with %d vulnerable rows and %d seeds", (layout, kind, vulnerable, seeds) => {
  const random = new Random("coverage", layout, kind);
  const trial = trialOf(judging(judge, 100), { kind: KINDS[kind], layout: LAYOUTS[layout], vulnerable, seeds });
  const errors = Object.entries(countOver(TRIALS, () => trial(random)));
  expect(errors.length).toBeGreaterThanOrEqual(9);
  // At a true rate of 5%, eight or more errors in 60 trials have a chance of 1%.
  expect(errors.filter(([, count]) => count >= 8)).toEqual([]);
});
