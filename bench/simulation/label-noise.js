// Usage: npm run bench -- simulation/label-noise
// Holds the estimate of wrong labels to simulated truth, and its interval and agreement to statsmodels and scikit-learn.
import { kappa } from "../../dist/metrics/agreement.js";
import { perfectScores, shareInterval, shrinkage } from "../../dist/metrics/label-noise.js";
import { rocAuc } from "../../dist/metrics/ranking.js";
import { mean } from "../../dist/metrics/statistics.js";
import { dealEntries } from "../../dist/review/deal-items.js";
import { Random } from "../../dist/support/random.js";
import { referenceOn, target } from "../harness.js";

const random = new Random("label-noise");
const TRIALS = 1000;

/** Wrong labels come in runs, as those of one commit do, and are twice as common in pairs. */
function population(pairs, singles, share) {
  const entry = (label, place, rate) => ({
    row: { label },
    partner: null,
    isWrong: (place * 5 + label) % 100 < 100 * rate,
  });
  const paired = Array.from({ length: pairs }, (_, place) => {
    const halves = [1, 0].map((label) => entry(label, Math.floor(place / 3), 2 * share));
    [halves[0].partner, halves[1].partner] = halves.toReversed();
    return halves;
  });
  const alone = singles.flatMap((size, label) =>
    Array.from({ length: size }, (_, place) => entry(label, Math.floor(place / 3), share)),
  );
  return [...paired.flat(), ...alone];
}

const coverages = [];
for (const [pairs, singles] of [
  [562, [0, 0]],
  [100, [0, 0]],
  [80, [2900, 40]],
])
  for (const share of [0.02, 0.1, 0.25])
    for (const size of [20, 80]) {
      const entries = population(pairs, singles, share);
      const suspects = entries.filter(({ isWrong }) => isWrong);
      const classes = [0, 1].map((label) => entries.filter(({ row }) => row.label === label));
      const truths = classes.map((own) => mean(own.map(({ isWrong }) => Number(isWrong))));
      const covered = [0, 0];
      for (let seed = 0; seed < TRIALS; seed++) {
        const dealt = dealEntries(entries, suspects, { random: size, suspects: 20, seed });
        // Every second judge stops halfway.
        const drawn = dealt.slice(0, seed % 2 ? dealt.length : dealt.length / 2).filter(([, why]) => why === "random");
        for (const label of [0, 1]) {
          const own = drawn.filter(([{ row }]) => row.label === label);
          const [low, high] = shareInterval(
            own.filter(([{ isWrong }]) => isWrong).length,
            own.length,
            classes[label].length,
          );
          if (low - 1e-12 <= truths[label] && truths[label] <= high + 1e-12) covered[label]++;
        }
      }
      coverages.push(...covered.map((count) => count / TRIALS));
    }
const least = Math.min(...coverages);
target(
  `the interval covers in ${least} of trials at least, and ${mean(coverages).toFixed(3)} on average, in ${coverages.length} settings`,
  "0.92",
  least >= 0.92,
);

const intervals = [1, 5, 20, 80, 200].flatMap((drawn) => Array.from({ length: drawn + 1 }, (_, hits) => [hits, drawn]));
const agreements = Array.from({ length: 300 }, (_, place) =>
  Array.from({ length: 20 + random.int(100) }, () => {
    const truth = random.int(3);
    return Array.from({ length: 2 + (place % 4) }, (_, judge) =>
      String(random.float() < 0.6 ? truth : random.int(2 + (judge % 2))),
    );
  }),
);
const expected = referenceOn("label_noise.py", { intervals, agreements });
const ratios = [200, 562, 6968, 228_800].flatMap((rows) =>
  intervals.map(([hits, drawn], place) => {
    const [[low, high], [from, to]] = [shareInterval(hits, drawn, rows), expected.intervals[place]];
    return (high - low) / (to - from);
  }),
);
const widest = Math.max(...ratios);
target(`its width is at most ${widest.toFixed(6)} of Clopper–Pearson's, in ${ratios.length} cases`, "1", widest <= 1);
const gap = Math.max(...agreements.map((items, place) => Math.abs(kappa(items) - expected.agreements[place])));
target(
  `kappa is within ${gap.toExponential(1)} of scikit-learn's and statsmodels', in ${agreements.length} cases`,
  "1e-12",
  gap < 1e-12,
);

const flagged = (scores) => scores.map((score) => Number(score > 0.5));
for (const rows of [
  { vulnerable: 6000, benign: 194_000 },
  { vulnerable: 100_000, benign: 100_000 },
]) {
  const wrong = { vulnerable: 0.25, benign: 0.02 };
  const labels = [...Array(rows.vulnerable).fill(1), ...Array(rows.benign).fill(0)];
  const truth = labels.map((label) => (random.float() < (label ? wrong.vulnerable : wrong.benign) ? 1 - label : label));
  const hits = labels.filter((label, row) => label && truth[row]).length;
  const counted = { f1: (2 * hits) / (rows.vulnerable + truth.filter(Boolean).length), rocAuc: rocAuc(labels, truth) };
  const near = (name, found, formula) =>
    target(
      `${rows.vulnerable} vulnerable rows of ${labels.length}: ${name} is ${found.toFixed(3)}`,
      `${formula.toFixed(3)}, within 0.015`,
      Math.abs(found - formula) < 0.015,
    );
  for (const [name, formula] of Object.entries(perfectScores(wrong, rows)))
    near(`a perfect detector's ${name}`, counted[name], formula);
  const scores = truth.map((label) => label + random.normal());
  // The ROC-AUC of flags is their balanced accuracy.
  for (const [name, outputs] of Object.entries({ "ROC-AUC": scores, "balanced accuracy": flagged(scores) }))
    near(`a detector's true ${name}`, rocAuc(truth, outputs), 0.5 + (rocAuc(labels, outputs) - 0.5) / shrinkage(wrong));
}
