// Is a real effect found as often as a textbook test would find it?
import { claimsSomething, countOver, detectorOn, KINDS, LAYOUTS } from "./simulate.js";

/** Fisher's two-sided exact test, written apart from the product's. */
function fisher(labels, flags) {
  const logFactorial = [0];
  for (let n = 1; n <= labels.length; n++) logFactorial.push(logFactorial[n - 1] + Math.log(n));
  const choose = (n, k) => (k < 0 || k > n ? -Infinity : logFactorial[n] - logFactorial[k] - logFactorial[n - k]);
  const [vulnerable, flagged] = [labels, flags].map((column) => column.filter(Boolean).length);
  const chance = (hits) =>
    Math.exp(
      choose(vulnerable, hits) + choose(labels.length - vulnerable, flagged - hits) - choose(labels.length, flagged),
    );
  const observed = chance(labels.filter((label, row) => label && flags[row]).length) * (1 + 1e-7);
  const all = Array.from({ length: vulnerable + 1 }, (_, hits) => chance(hits));
  return all.reduce((sum, p) => sum + (p <= observed ? p : 0), 0);
}

const mean = (values) => values.reduce((a, b) => a + b) / values.length;
const squaredError = (values) =>
  values.reduce((sum, x) => sum + (x - mean(values)) ** 2, 0) / (values.length - 1) / values.length;
const figuresOf = ({ runs, verdict }) => runs.map(({ metrics }) => metrics[verdict.metric]);
/** Student's critical values from 2 to 4 degrees of freedom, in steps of a quarter. */
const CRITICAL = [4.3027, 3.8753, 3.5747, 3.3522, 3.1824, 3.0484, 2.9401, 2.851, 2.7764];

function critical(df) {
  const [place, part] = [Math.min(7, Math.floor(4 * (df - 2))), 4 * (df - 2)];
  return CRITICAL[place] + (part - place) * (CRITICAL[place + 1] - CRITICAL[place]);
}

/** Each case is a trial that says whether vulnassay finds the effect, and whether the `reference` test does. */
export function powerCases(judged) {
  const cases = {};
  for (const layout of ["rows", "mixed commits"]) {
    for (const rate of ["0.5%", "1%", "5%", "50%", "90%"]) {
      for (const [vulnerable, shift] of [
        [5, 1.8],
        [20, 1],
        [100, 0.5],
        [500, 0.25],
      ]) {
        cases[`Fisher: flags at ${rate}, ${vulnerable} vulnerable in ${layout}`] = (random) => {
          const rows = LAYOUTS[layout].rows(vulnerable, random);
          const runs = detectorOn(rows, { kind: KINDS[`flags at ${rate}`], shared: 0, seeds: 1, shift }, random);
          const ours = claimsSomething(judged(rows, runs).detectors[0].verdict);
          return { ours, reference: fisher(rows.label, runs[0].test.flags) < 0.05 };
        };
      }
    }
  }
  // A t-test is valid only where runs share no noise.
  for (const kind of ["continuous", "flags at 20%"]) {
    for (const [scatter, shift] of [
      [0, 0.15],
      [0, 0.25],
      [0.3, 0.5],
      [0.3, 0.9],
    ]) {
      const recipe = { kind: KINDS[kind], shared: 0, seeds: 3, shift, scatter, alike: 0 };
      const name = `${kind}, shift ${shift}, scatter ${scatter}`;
      const rows = LAYOUTS.pairs.rows(435);
      cases[`t-test against chance: ${name}`] = (random) => {
        const [result] = judged(rows, detectorOn(rows, recipe, random)).detectors;
        const own = figuresOf(result);
        const t = (mean(own) - 0.5) / Math.sqrt(squaredError(own));
        return { ours: claimsSomething(result.verdict), reference: Math.abs(t) > critical(2) };
      };
      cases[`Welch's t-test of a difference: ${name}`] = (random) => {
        const table = [recipe, { ...recipe, shift: 0 }].map((own) => detectorOn(rows, own, random));
        const { detectors, differences } = judged(rows, ...table);
        const [a, b] = detectors.map(figuresOf);
        const [first, second] = [a, b].map(squaredError);
        const t = (mean(a) - mean(b)) / Math.sqrt(first + second);
        const df = Math.max(2, (2 * (first + second) ** 2) / (first ** 2 + second ** 2));
        return { ours: differences[0].adjustedP < 0.05, reference: Math.abs(t) > critical(df) };
      };
    }
  }
  return cases;
}

/** Unit-variance scores this far apart have a ROC-AUC of Φ(shift / √2) = 0.58. */
const WEAK_SHIFT = 0.28552;

/** The weak detector's halves are independent, which is the hardest case: shared noise cancels within a pair. */
export function tableOfFifteen(judged, trials, random) {
  const rows = LAYOUTS.pairs.rows(435);
  const detector = (shift, shared) => detectorOn(rows, { kind: KINDS.continuous, shared, seeds: 1, shift }, random);
  return countOver(trials, () => {
    const guesses = Array.from({ length: 15 }, (_, place) => detector(0, place / 15));
    const [alone, beside] = [guesses, guesses.with(0, detector(WEAK_SHIFT, 0))].map(
      (table) => judged(rows, ...table).detectors,
    );
    return {
      falseVerdict: alone.some(({ verdict }) => claimsSomething(verdict)),
      found: beside[0].verdict.level === "better-than-chance",
    };
  });
}
