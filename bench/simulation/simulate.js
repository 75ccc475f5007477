// Made-up test sets and detectors whose true figures are known. The tests use it too, so it imports nothing.

/** The standard normal distribution function, to 1e-7 (Abramowitz and Stegun, 26.2.17). */
export function normal(z) {
  const t = 1 / (1 + 0.2316419 * Math.abs(z));
  const series = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153].reduce(
    (sum, b) => (sum + b) * t,
    0,
  );
  const tail = (series * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
  return z > 0 ? 1 - tail : tail;
}

function cutFor(rate) {
  let cut = 0;
  for (let step = 4; step > 1e-9; step /= 2) cut += 1 - normal(cut) > rate ? step : -step;
  return cut;
}

const steps = (from, count) => Array.from({ length: count }, (_, step) => from + step / 50);

/** Each kind of output is a standard normal variable, cut at `cuts`. The row is flagged above `flagAt`. */
export const KINDS = {
  continuous: { cuts: steps(-6, 750), flagAt: 0.5, value: (z) => z },
  "heavily tied": { cuts: steps(1.28, 400), flagAt: 1.28, value: (z) => Math.max(z, 1.28) },
  "few-valued": { cuts: [0.5, 1.3, 2], flagAt: 0.5, value: (z) => (z > 0.5) + (z > 1.3) + (z > 2) },
  ...Object.fromEntries(
    [0.005, 0.01, 0.05, 0.2, 0.5, 0.9, 0.99].map((rate) => [
      `flags at ${100 * rate}%`,
      { cuts: [cutFor(rate)], flagAt: cutFor(rate) },
    ]),
  ),
};

function rowsOf(groups, kind) {
  const group = groups.flatMap((labels, number) => labels.map(() => number));
  const none = group.map(() => null);
  return {
    group,
    paired: kind === "pair",
    label: groups.flat(),
    idx: none,
    pair: kind === "pair" ? group : none,
    commit: kind === "commit" ? group.map(String) : none,
    project: none,
    cwe: group.map(() => []),
    length: group.map(() => 0),
  };
}

const repeat = (count, make) => Array.from({ length: count }, (_, place) => make(place));
const benignFor = (vulnerable) => Math.max(200, 3 * vulnerable);

/** Commits of one label that hold so many rows in all. Half have one row, and a few have up to 30. */
function unevenCommits(rows, label, random, most = 30) {
  const commits = [];
  for (let left = rows; left > 0; left -= commits.at(-1).length) {
    commits.push(repeat(Math.min(left, most, Math.floor(1 / (1 - random.float()))), () => label));
  }
  return commits;
}

/** `shared` is the share of a score's variance that the rows of a pair or commit have in common. */
export const LAYOUTS = {
  rows: { shared: 0, rows: (count) => rowsOf(repeat(count + benignFor(count), (row) => [Number(row < count)])) },
  pairs: {
    shared: 0.8,
    rows: (count) =>
      rowsOf(
        repeat(count, () => [1, 0]),
        "pair",
      ),
  },
  // As in PrimeVul: a commit has one vulnerable function beside unchanged ones, or none.
  "mixed commits": {
    shared: 0.6,
    rows(count, random) {
      const commits = unevenCommits(benignFor(count), 0, random);
      return rowsOf(
        repeat(Math.max(count, commits.length), (i) => [...(i < count ? [1] : []), ...(commits[i] ?? [])]),
        "commit",
      );
    },
  },
  // As in Devign: all the functions of a commit have one label.
  "one-label commits": {
    shared: 0.6,
    rows: (count, random) =>
      rowsOf(
        [
          ...unevenCommits(count, 1, random, Math.min(30, Math.ceil(count / 3))),
          ...unevenCommits(benignFor(count), 0, random),
        ],
        "commit",
      ),
  },
};

/** Two commits hold 150 of the 180 benign rows, and every other row is a commit of its own. */
export const GIANT_COMMITS = {
  shared: 0.6,
  rows: (count) =>
    rowsOf(
      [...repeat(count + 30, (row) => [Number(row < count)]), repeat(100, () => 0), repeat(50, () => 0)],
      "commit",
    ),
};

/** How a run whose classes are `by` further apart than usual moves its benign rows, and its vulnerable ones. */
export const SPREADS = {
  even: (by) => [-by / 2, by / 2],
  // Half of the runs have nearly one value of a figure, and the others trail off to one side of it.
  lopsided: (by) => [Math.max(-by, 0), Math.max(by, 0)],
};

/**
 * The runs of one detector. Its vulnerable rows lie `shift` above its benign ones, and in each run further by a normal
 * amount with the deviation `scatter`. With several seeds, the share `alike` of the noise is the same in every run.
 */
export function detectorOn(rows, recipe, random) {
  const { kind, shared, seeds, shift, scatter = 0, spread = SPREADS.even, alike = 0.5 } = recipe;
  const noise = () => {
    const common = repeat(rows.group.at(-1) + 1, () => random.normal());
    return rows.group.map((group) => Math.sqrt(shared) * common[group] + Math.sqrt(1 - shared) * random.normal());
  };
  const inEveryRun = noise();
  return repeat(seeds, () => {
    const [own, moved] = [noise(), spread(scatter * random.normal())];
    const latent = rows.label.map(
      (y, row) => shift * y + moved[y] + Math.sqrt(alike) * inEveryRun[row] + Math.sqrt(1 - alike) * own[row],
    );
    const flags = Uint8Array.from(latent, (z) => z > kind.flagAt);
    const scores = Float64Array.from(kind.value ? latent.map(kind.value) : flags);
    return { test: { kind: kind.value ? "any-scale" : "hard", scores, flags } };
  });
}

/** The figures of such a detector on endless data, as a mean over endless seeds. */
export function trueFigures({ kind: { cuts, flagAt }, shift, scatter = 0, spread = SPREADS.even }) {
  const totals = { rocAuc: 0, balancedAccuracy: 0, recall: 0 };
  const grid = repeat(401, (step) => step / 50 - 4);
  for (const z of grid) {
    const [low, high] = spread(scatter * z).map((moved, label) => moved + shift * label);
    const below = (mean) => [0, ...cuts.map((cut) => normal(cut - mean)), 1];
    const [vulnerable, benign] = [below(high), below(low)];
    const recall = 1 - normal(flagAt - high);
    const figures = {
      rocAuc: repeat(
        cuts.length + 1,
        (i) => ((vulnerable[i + 1] - vulnerable[i]) * (benign[i] + benign[i + 1])) / 2,
      ).reduce((a, b) => a + b),
      balancedAccuracy: (recall + normal(flagAt - low)) / 2,
      recall,
    };
    for (const name in totals)
      totals[name] += (figures[name] * (normal(z + 0.01) - normal(z - 0.01))) / (2 * normal(4.01) - 1);
  }
  return totals;
}

/** The real `judge`, as a function of rows and of each detector's runs. */
export function judging(judge, resamples, contrasts) {
  const options = { resamples, seed: 1, fprBudget: 0.005 };
  return (test, ...detectors) =>
    judge(
      { test, valid: null, contrasts },
      detectors.map((runs, place) => ({ name: `${place}`, role: "detector", runs })),
      options,
    ).judgement;
}

export const claimsSomething = ({ level }) => level === "inverted" || level === "better-than-chance";

/** One trial of a cell: for each kind of error, whether it was made. */
export function trialOf(judged, { kind, layout, vulnerable, seeds, spread }) {
  const recipes = [0, 0.8, 2.5].map((shift) => ({
    kind,
    shared: layout.shared,
    seeds,
    shift,
    scatter: seeds > 1 ? 0.3 : 0,
    spread,
  }));
  const truths = recipes.map(trueFigures);
  return (random) => {
    const rows = layout.rows(vulnerable, random);
    const [guess, fair, strong] = recipes.map((recipe) => () => detectorOn(rows, recipe, random));
    const [ofGuess, ofFair, ofStrong] = [[guess()], [fair(), fair()], [strong()]].map((table) =>
      judged(rows, ...table),
    );
    const differ = ({ differences }) => differences.some(({ decides, adjustedP }) => decides && adjustedP < 0.05);
    const errors = {
      "false verdict": claimsSomething(ofGuess.detectors[0].verdict),
      "false difference of guesses": differ(judged(rows, guess(), guess())),
      "false difference of equals": differ(ofFair),
    };
    for (const [place, { detectors }] of [ofGuess, ofFair, ofStrong].entries()) {
      for (const [name, [low, high]] of Object.entries(detectors[0].intervals)) {
        const truth = truths[place][name];
        if (truth !== undefined)
          errors[`${name} missed, ${["guess", "fair", "strong"][place]}`] = truth < low - 1e-6 || truth > high + 1e-6;
      }
    }
    return errors;
  };
}

/** In how many of some trials each outcome held. */
export function countOver(trials, trial, counts = {}) {
  for (let done = 0; done < trials; done++) {
    for (const [outcome, holds] of Object.entries(trial())) counts[outcome] = (counts[outcome] ?? 0) + Number(holds);
  }
  return counts;
}
