// Do the intervals cover the truth, do the verdicts keep their error rates, and do they still find real effects?
// usage: npm run bench -- simulation/coverage [errors|power|limits] [trials] [a pattern for the names of the cells]
import { judge } from "../../dist/judge/judge.js";
import { METRICS } from "../../dist/metrics/metric-table.js";
import { Random } from "../../dist/support/random.js";
import { target } from "../harness.js";
import { powerCases, tableOfFifteen } from "./power.js";
import { countOver, GIANT_COMMITS, judging, KINDS, LAYOUTS, SPREADS, trialOf } from "./simulate.js";

const [part, trials = 100, pattern = ""] = process.argv.slice(2);
const TRIALS = Number(trials);
// The other metrics would only take time, and fewer resamples than the default only add noise to each interval.
for (const name of Object.keys(METRICS))
  if (!["rocAuc", "balancedAccuracy", "recall"].includes(name)) delete METRICS[name];
const judged = judging(judge, 300);

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const limitOf = (error) => (error.startsWith("false") ? 0.05 : 0.08);

/** A cell that is over a limit gets ten times the trials. It fails if it is then over by 2.58 standard errors. */
function errorRates(name, cell) {
  const [random, trial] = [new Random(name), trialOf(judged, cell)];
  const counts = countOver(TRIALS, () => trial(random));
  const isDoubtful = Object.entries(counts).some(
    ([error, count]) => count / TRIALS > limitOf(error) + 1.3 * Math.sqrt(limitOf(error) / TRIALS),
  );
  if (isDoubtful) countOver(9 * TRIALS, () => trial(random), counts);
  const done = isDoubtful ? 10 * TRIALS : TRIALS;
  return Object.entries(counts).map(([error, count]) => {
    const [rate, limit] = [count / done, limitOf(error)];
    return { name, error, rate, done, fails: rate > limit + 2.58 * Math.sqrt((limit * (1 - limit)) / done) };
  });
}

function errors() {
  const all = [];
  for (const [layoutName, layout] of Object.entries(LAYOUTS)) {
    for (const [kindName, kind] of Object.entries(KINDS)) {
      for (const vulnerable of [5, 20, 100, 500]) {
        for (const seeds of [1, 2, 3, 5]) {
          const name = `${layoutName}, ${kindName}, ${vulnerable} vulnerable, ${seeds} seeds`;
          if (!name.match(pattern)) continue;
          const rates = errorRates(name, { kind, layout, vulnerable, seeds });
          console.error(`${name}: ${rates.map(({ rate }) => percent(rate)).join(" ")} in ${rates[0].done} trials`);
          all.push(...rates);
        }
      }
    }
  }
  for (const kind of [
    "false verdict",
    "false difference",
    "rocAuc missed",
    "balancedAccuracy missed",
    "recall missed",
  ]) {
    const own = all.filter(({ error }) => error.startsWith(kind)).sort((a, b) => b.rate - a.rate);
    if (own.length === 0) continue;
    const average = own.reduce((sum, { rate }) => sum + rate, 0) / own.length;
    const failed = own.filter(({ fails }) => fails);
    const figure = `${kind}: ${percent(average)} on average, and over the limit in ${failed.length} of ${own.length} cases`;
    target(figure, `≤ ${percent(limitOf(kind))} in each, within simulation error`, failed.length === 0);
    for (const { name, error, rate, done } of new Set([
      ...failed,
      ...own.filter(({ done }) => done > TRIALS).slice(0, 1),
    ])) {
      console.log(`        ${name}: ${error} in ${percent(rate)} of ${done}`);
    }
  }
}

function power() {
  for (const [name, trial] of Object.entries(powerCases(judged))) {
    if (!name.match(pattern)) continue;
    const random = new Random(name);
    const { ours, reference } = countOver(TRIALS, () => trial(random));
    const figure = `${name}: found in ${percent(ours / TRIALS)}, against ${percent(reference / TRIALS)}`;
    target(figure, "within 10 points", (reference - ours) / TRIALS <= 0.1);
  }
  if (!"table of 15".match(pattern)) return;
  const { falseVerdict, found } = tableOfFifteen(judging(judge, 300, []), TRIALS, new Random("table"));
  const margin = 2.58 * Math.sqrt((0.05 * 0.95) / TRIALS);
  target(
    `435 pairs: any of 15 guesses gets a verdict in ${percent(falseVerdict / TRIALS)}`,
    "≤ 5%",
    falseVerdict / TRIALS <= 0.05 + margin,
  );
  target(
    `435 pairs: a ROC-AUC of 0.58, in a table of 15, is found in ${percent(found / TRIALS)}`,
    "≥ 80%",
    found / TRIALS >= 0.8,
  );
}

/** What a few seeds or commits cannot show of themselves, and what that costs. */
function limits() {
  const cells = {};
  for (const seeds of [2, 3, 5]) {
    const [kind, layout, spread] = [KINDS.continuous, LAYOUTS.rows, SPREADS.lopsided];
    cells[`${seeds} lopsided seeds`] = { kind, layout, vulnerable: 500, seeds, spread };
  }
  for (const kind of ["continuous", "flags at 5%", "flags at 50%"]) {
    cells[`two giant commits, ${kind}`] = { kind: KINDS[kind], layout: GIANT_COMMITS, vulnerable: 60, seeds: 1 };
  }
  for (const [name, cell] of Object.entries(cells)) {
    if (!name.match(pattern)) continue;
    const [random, trial] = [new Random(name), trialOf(judged, cell)];
    const counts = Object.entries(countOver(TRIALS, () => trial(random)));
    for (const kind of ["false verdict", "false difference", "missed"]) {
      const [[error, count]] = counts.filter(([own]) => own.includes(kind)).sort((a, b) => b[1] - a[1]);
      console.log(`${name}, at worst: ${error} in ${percent(count / TRIALS)}`);
    }
  }
}

console.log(`${TRIALS} trials`);
for (const run of [errors, power, limits]) if (!part || run.name === part) run();
