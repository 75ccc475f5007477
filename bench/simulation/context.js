// How often does a study say that real context beats both controls when it does not, and when it does?
// usage: npm run bench -- simulation/context [trials]
import { judge } from "../../dist/judge/judge.js";
import { METRICS } from "../../dist/metrics/metric-table.js";
import { contextChange } from "../../dist/study/context-effect.js";
import { Random } from "../../dist/support/random.js";
import { target } from "../harness.js";
import { countOver, detectorOn, judging, KINDS, LAYOUTS } from "./simulate.js";

const TRIALS = Number(process.argv[2] ?? 200);
// The other metrics would only take time.
for (const name of Object.keys(METRICS))
  if (!["rocAuc", "balancedAccuracy", "recall"].includes(name)) delete METRICS[name];

/** How far apart the classes lie with real, no and shuffled context. Where one control is far behind, one test decides. */
const WORLDS = {
  "nothing helps": [0.8, 0.8, 0.8],
  "any context helps": [1.6, 0, 1.6],
  "a placebo harms": [1.6, 1.6, 0],
  "real context helps": [1.6, 0.8, 0.8],
};
const CELLS = [
  ["pairs", 80, "continuous", 1],
  ["pairs", 80, "flags at 50%", 1],
  ["pairs", 80, "continuous", 3],
  ["mixed commits", 60, "continuous", 3],
];
const CONTRASTS = ["none", "shuffled"].map((control, at) => ({ row: "0", against: `${at + 1}`, control }));
const judged = judging(judge, 300, [
  [0, 1],
  [0, 2],
]);

for (const [layout, vulnerable, kind, seeds] of CELLS) {
  const { shared, rows: rowsOf } = LAYOUTS[layout];
  for (const [world, shifts] of Object.entries(WORLDS)) {
    const name = `${world}: ${vulnerable} vulnerable in ${layout}, ${kind}, seeds: ${seeds}`;
    const random = new Random("context", name);
    const { claims } = countOver(TRIALS, () => {
      const rows = rowsOf(vulnerable, random);
      const recipe = { kind: KINDS[kind], shared, seeds, scatter: seeds > 1 ? 0.15 : 0 };
      const arms = shifts.map((shift) => detectorOn(rows, { ...recipe, shift }, random));
      return { claims: contextChange(judged(rows, ...arms), CONTRASTS).beatsBoth };
    });
    const figure = `${name}: claimed in ${claims} of ${TRIALS}`;
    if (world === "real context helps") console.log(`power   ${figure}`);
    else target(figure, "at most 5%", claims <= 0.05 * TRIALS);
  }
}
