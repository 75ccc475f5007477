// Do the intervals cover the truth, and do the verdicts keep their error rates?
// usage: node bench/coverage.js [intervals|pair-verdicts|rare-verdicts|seeds] [trials]

import { difference, measure, resampleAll, testSet, truthOf } from "../dist/judge/measure.js";
import { judgeOptionsSchema } from "../dist/judge/tune.js";
import { verdicts } from "../dist/judge/verdict.js";
import { sigmoid } from "../dist/metrics/calibration.js";
import { flagsAt } from "../dist/metrics/confusion.js";
import { Random } from "../dist/support/random.js";
import { target } from "./harness.js";

const TRIALS = Number(process.argv[3] ?? 1000);
const FPR_BUDGET = 0.005;
/** For the parts with many runs in each trial. Fewer than the default only adds noise to each verdict. */
const TABLE_RESAMPLES = 500;
/** Unit-variance scores this far apart have a ROC-AUC of Φ(shift / √2) = 0.58. */
const WEAK_SHIFT = 0.28552;

function rowsOf(label, group, paired) {
  const none = label.map(() => null);
  return { label, group, pair: paired ? group : none, commit: paired ? none : group.map(String), length: label };
}

function pairRows(pairs) {
  const rows = Array.from({ length: 2 * pairs }, (_, row) => row);
  const [label, group] = [rows.map((row) => 1 - (row % 2)), rows.map((row) => row >> 1)];
  return rowsOf(label, group, true);
}

/** 3% vulnerable, in commits of geometric size with a mean of 4 rows. */
function rareRows(count, random) {
  const group = [0];
  while (group.length < count) group.push(group.at(-1) + (random.float() < 0.25 ? 1 : 0));
  const label = group.map(() => (random.float() < 0.03 ? 1 : 0));
  return rowsOf(label, group, false);
}

/** Normal scores of unit variance, of which a pair's or commit's rows have the share `shared` in common. */
function outputsOf({ label, group }, { shift, shared, bias = 0, threshold = 0.5 }, random) {
  const common = Float64Array.from({ length: group.at(-1) + 1 }, () => Math.sqrt(shared) * random.normal());
  const noise = (row) => common[group[row]] + Math.sqrt(1 - shared) * random.normal();
  const scores = Float64Array.from(label, (y, row) => bias + shift * y + noise(row));
  const probabilities = scores.map(sigmoid);
  return { scores, probabilities, flags: flagsAt(probabilities, threshold) };
}

function setOf(rows, seed, resamples) {
  return testSet(rows, { ...judgeOptionsSchema.parse({ seed, resamples }), fprBudget: FPR_BUDGET });
}

/** The share of the trials in which each of `trial`'s outcomes holds. */
function rates(name, trial) {
  const counts = {};
  for (let seed = 0; seed < TRIALS; seed++) {
    for (const [outcome, holds] of Object.entries(trial(new Random(name, seed), seed))) {
      counts[outcome] = (counts[outcome] ?? 0) + Number(holds);
    }
  }
  return Object.fromEntries(Object.entries(counts).map(([outcome, count]) => [outcome, count / TRIALS]));
}

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const covers = ([low, high], truth) => low <= truth && truth <= high;
const beatsChance = (verdict) => verdict.level === "better-than-chance";

function coverage(name, draw, size, detector) {
  const random = new Random(name, "population");
  const population = draw(2_000_000, random);
  const truth = measure(truthOf(population), outputsOf(population, detector, random), FPR_BUDGET).metrics;
  const covered = rates(name, (random, seed) => {
    const rows = draw(size, random);
    const [{ intervals }] = resampleAll(setOf(rows, seed), [{ name, runs: [outputsOf(rows, detector, random)] }]);
    const metrics = ["mcc", "f1", "rocAuc", "brier", "vdScore"];
    return Object.fromEntries(metrics.map((metric) => [metric, covers(intervals[metric], truth[metric])]));
  });
  for (const [metric, share] of Object.entries(covered)) {
    const figure = `${name}: ${metric} (truth ${truth[metric].toFixed(3)}) is covered in ${percent(share)}`;
    if (metric === "vdScore") console.log(`        ${figure}`);
    else target(figure, "92–98%", share >= 0.92 && share <= 0.98);
  }
}

function noSignal(rows, random) {
  return Array.from({ length: 15 }, (_, index) => ({
    name: `noise ${index}`,
    runs: [outputsOf(rows, { shift: 0, shared: index / 15 }, random)],
  }));
}

function reportFalseAlarms(name, share) {
  target(`${name}: any of 15 detectors without signal beats chance in ${percent(share)}`, "≤ 5%", share <= 0.05);
}

const PARTS = {
  intervals() {
    coverage("435 pairs", (rows) => pairRows(rows / 2), 870, { shift: WEAK_SHIFT, shared: 0.8 });
    coverage("5,000 rows, 3% vulnerable", rareRows, 5000, { shift: 1.25, shared: 0.4, bias: -4, threshold: 0.1 });
  },

  // The weak detector's halves are independent, which is the hardest case: shared noise cancels within a pair.
  "pair-verdicts"() {
    const rows = pairRows(435);
    const { falseAlarm, found } = rates("pair-verdicts", (random, seed) => {
      const set = setOf(rows, seed, TABLE_RESAMPLES);
      const weak = { name: "weak", runs: [outputsOf(rows, { shift: WEAK_SHIFT, shared: 0 }, random)] };
      const table = resampleAll(set, [weak, ...noSignal(rows, random)]);
      return {
        falseAlarm: verdicts(set, table.slice(1)).some(beatsChance),
        found: beatsChance(verdicts(set, table.slice(0, 15))[0]),
      };
    });
    reportFalseAlarms("435 pairs", falseAlarm);
    target(`435 pairs: a ROC-AUC of 0.58, in a table of 15, is found in ${percent(found)}`, "≥ 80%", found >= 0.8);
  },

  "rare-verdicts"() {
    const { falseAlarm } = rates("rare-verdicts", (random, seed) => {
      const rows = rareRows(2000, random);
      const set = setOf(rows, seed, TABLE_RESAMPLES);
      return { falseAlarm: verdicts(set, resampleAll(set, noSignal(rows, random))).some(beatsChance) };
    });
    reportFalseAlarms("2,000 rows, 3% vulnerable", falseAlarm);
  },

  // Two equally good recipes, whose seeds differ by more than the test set's noise.
  seeds() {
    const rows = pairRows(435);
    const { covered } = rates("seeds", (random, seed) => {
      const run = () => outputsOf(rows, { shift: 0.8 + 0.3 * random.normal(), shared: 0.8 }, random);
      const set = setOf(rows, seed, TABLE_RESAMPLES);
      const groups = ["A", "B"].map((name) => ({ name, runs: [run(), run(), run()] }));
      return { covered: covers(difference(set, ...resampleAll(set, groups), "rocAuc").interval, 0) };
    });
    const figure = `3 seeds against 3: the difference in ROC-AUC is covered in ${percent(covered)}`;
    target(figure, "92–98%", covered >= 0.92 && covered <= 0.98);
  },
};

console.log(`${TRIALS} trials`);
for (const part of process.argv[2] ? [process.argv[2]] : Object.keys(PARTS)) PARTS[part]();
