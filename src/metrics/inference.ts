import { remembered } from "../support/group-by.js";
import { type Bootstrapped, definedDraws } from "./bootstrap.js";
import { bisect, normalDeviate, studentCritical, studentTails } from "./distributions.js";
import { holm, mean, quantile, standardDeviation, sum } from "./statistics.js";

export const ALPHA = 0.05;

/** [low, high]. A confidence interval is at 95%. */
export type Interval = [number, number];

/** `p` is two-sided. */
export interface Estimate {
  estimate: number;
  interval: Interval;
  p: number;
}

/** `adjustedP` is after Holm's correction. */
export interface Test extends Estimate {
  adjustedP: number;
}

/** A figure, or a difference of two, with everything needed to compute its interval and test it. */
export interface Uncertain extends Omit<Bootstrapped, "runs"> {
  estimate: number;
  /** For each detector behind it, the value of each run. */
  seeds: number[][];
  /** The values that are possible. */
  range: Interval;
  /**
   * How far the figure would fall if one more unit went as badly as it can, and rise if that went as well as it can.
   */
  steps: Interval;
}

export function uncertain({ runs, ...resampled }: Bootstrapped, range: Interval, steps: Interval = [0, 0]): Uncertain {
  return { ...resampled, estimate: mean(runs), seeds: [runs], range, steps };
}

/** For a mean of values within `[least, most]`. `unit` is the weight that one more unit would have in that mean. */
export function uncertainMean(figure: Bootstrapped, [least, most]: Interval, unit: number): Uncertain {
  const value = mean(figure.runs);
  return uncertain(figure, [least, most], [unit * (least - value), unit * (most - value)]);
}

/** `a` minus `b`, resample by resample. */
export function minus(a: Uncertain, b: Uncertain): Uncertain {
  return {
    estimate: a.estimate - b.estimate,
    draws: a.draws.map((draw, resample) => draw - b.draws[resample]),
    runNoise: a.runNoise + b.runNoise,
    seeds: [...a.seeds, ...b.seeds],
    range: [a.range[0] - b.range[1], a.range[1] - b.range[0]],
    steps: [Math.min(a.steps[0], -b.steps[1]), Math.max(a.steps[1], -b.steps[0])],
  };
}

/** A weighted sum of one detector's figures on several parts of a set. They share their runs, so seeds add up too. */
export function combined(figures: readonly Uncertain[], weights: readonly number[]): Uncertain {
  const total = (term: (figure: Uncertain) => number) =>
    figures.reduce((all, figure, i) => all + weights[i] * term(figure), 0);
  const ends = (key: "range" | "steps", end: number) =>
    figures.map((figure, i) => weights[i] * figure[key][weights[i] < 0 ? 1 - end : end]);
  return {
    estimate: total(({ estimate }) => estimate),
    draws: figures[0].draws.map((_, resample) => total(({ draws }) => draws[resample])),
    runNoise: sum(figures.map(({ runNoise }, i) => weights[i] ** 2 * runNoise)),
    seeds: [figures[0].seeds[0].map((_, run) => total(({ seeds }) => seeds[0][run]))],
    range: [sum(ends("range", 0)), sum(ends("range", 1))],
    steps: [Math.min(...ends("steps", 0)), Math.max(...ends("steps", 1))],
  };
}

const weightsByCount = new Map<number, Float64Array>();

/**
 * The sorted draws, each moved as if its resample had one more unit. A bootstrap cannot show what the sample lacks: if
 * the data has no hit, no resample has one. The extra unit has an exponentially distributed weight, and takes each of
 * `steps` in turn.
 */
function withOneMoreUnit({ draws, estimate, range }: Uncertain, steps: readonly number[]): Float64Array {
  const defined = definedDraws(draws);
  const weights = remembered(weightsByCount, Math.ceil(defined.length / steps.length), (turns) =>
    Float64Array.from({ length: turns }, (_, turn) => -Math.log((turn + 0.5) / turns)),
  );
  const moved = (draw: number, place: number) => {
    const step = steps[place % steps.length];
    const weight = weights[Math.floor(place / steps.length)];
    const room = range[step < 0 ? 0 : 1] - estimate;
    if (step === 0 || !Number.isFinite(room)) return draw + weight * step;
    // However heavy the unit, the figure only nears the end of its range.
    return draw - room * Math.expm1((-weight * Math.abs(step)) / Math.max(0, Math.abs(room) - Math.abs(step)));
  };
  return defined.map(moved).sort();
}

/**
 * How far the 2.5th percentile of `low` lies below the estimate, and the 97.5th of `high` above it. Both are sorted.
 */
function percentileMargins(estimate: number, low: Float64Array, high: Float64Array): number[] {
  return [estimate - quantile(low, ALPHA / 2), quantile(high, 1 - ALPHA / 2) - estimate].map((m) => Math.max(0, m));
}

/** The standard error over the seeds. `ofRows` is the share of the rows' variance that it does not already include. */
interface SeedError {
  error: number;
  df: number;
  ofRows: number;
}

/** The degrees of freedom are Welch's. With only two seeds on a side those are too many, and a harmonic mean is safe. */
function seedError({ seeds, runNoise, draws }: Uncertain): SeedError | null {
  const groups = seeds.filter(({ length }) => length > 1);
  const variances = groups.map((runs) => standardDeviation(runs) ** 2 / runs.length);
  const variance = sum(variances);
  if (variance === 0) return null;
  const power = groups.some(({ length }) => length === 2) ? 1 : 2;
  return {
    error: Math.sqrt(variance),
    df: 1 / sum(variances.map((own, side) => (own / variance) ** power / (groups[side].length - 1))),
    ofRows: Math.max(0, 1 - (runNoise && runNoise / standardDeviation(definedDraws(draws)) ** 2)),
  };
}

/**
 * Adds the rows' margin and Student's margin over the seeds in quadrature, which is Banerjee's rule. Pooled degrees of
 * freedom would put too much trust in a few seeds that agree by luck.
 */
function intervalFrom({ estimate, range }: Uncertain, margins: readonly number[], seeds: SeedError | null): Interval {
  const ofSeeds = seeds ? studentCritical(seeds.df) * seeds.error : 0;
  const [below, above] = margins.map((own) => Math.max(own, Math.hypot(own * Math.sqrt(seeds?.ofRows ?? 1), ofSeeds)));
  return [Math.max(range[0], estimate - below), Math.min(range[1], estimate + above)];
}

/** The p-value at which `intervalFrom` would reach 0. The effect is split so that rows and seeds give the same p. */
function pFrom(effect: number, rowError: number, rowDf: number, seeds: SeedError | null): number {
  if (effect === 0) return 1;
  const byRows = (part: number) => studentTails((part * effect) / rowError, rowDf);
  if (!seeds) return byRows(1);
  const bySeeds = (angle: number) => studentTails((Math.cos(angle) * effect) / seeds.error, seeds.df);
  const angle = bisect((at) => byRows(Math.sin(at) / Math.sqrt(seeds.ofRows)) > bySeeds(at), 0, Math.PI / 2);
  return Math.max(byRows(1), bySeeds(angle));
}

const isKnown = ({ estimate, draws }: Uncertain) => !Number.isNaN(estimate) && !draws.every(Number.isNaN);

/**
 * The 95% interval. Its low end assumes one more bad unit, and its high end one more good one. For a proportion this is
 * close to Clopper and Pearson's interval. Null for a figure that is undefined, or was not resampled.
 */
export function intervalOf(figure: Uncertain): Interval | null {
  if (!isKnown(figure)) return null;
  const [low, high] = figure.steps.map((step) => withOneMoreUnit(figure, [step]));
  return intervalFrom(figure, percentileMargins(figure.estimate, low, high), seedError(figure));
}

/**
 * Student's test that a figure is 0, on a sample of `units` units. The standard error is the bootstrap's, widened on a
 * side where the draws are skewed, and never below `leastError`. The p-value is not counted from the draws, which are
 * too few for the small tails that Holm's correction needs. It is never below that of a sign test on the units, since a
 * few units may all agree by luck.
 */
export function testOf(figure: Uncertain, units: number, leastError = 0): Estimate | null {
  const { estimate, range } = figure;
  if (!isKnown(figure)) return null;
  const draws = withOneMoreUnit(figure, figure.steps);
  if (units < 2)
    return { estimate, interval: range.map((end) => (Number.isFinite(end) ? end : estimate)) as Interval, p: 1 };
  const [critical, seeds] = [studentCritical(units - 1), seedError(figure)];
  const spread = Math.max(leastError, standardDeviation(draws) * Math.sqrt(units / (units - 1)));
  const margins = percentileMargins(estimate, draws, draws).map((margin) => Math.max(margin, critical * spread));
  const p = Math.max(pFrom(estimate, margins[estimate > 0 ? 0 : 1] / critical, units - 1, seeds), 2 ** (1 - units));
  return inAgreement({ estimate, interval: intervalFrom(figure, margins, seeds), p }, p, 0);
}

/** Raises `p`, which treats the runs as fixed, to allow for other seeds. `mark` is the figure's null value. */
export function allowingForSeeds(p: number, figure: Uncertain, mark: number): number {
  const [effect, seeds] = [Math.abs(figure.estimate - mark), seedError(figure)];
  return seeds && p < 1 ? pFrom(effect, effect / normalDeviate(p), Infinity, seeds) : p;
}

/**
 * Makes an interval exclude `mark` exactly when the test is significant. If the test is not, the interval is stretched
 * to the mark. If only the test is, the interval is cut to just clear the mark, since the test shows no more than that.
 */
export function inAgreement<Figure extends Omit<Estimate, "p">>(figure: Figure, p: number, mark: number): Figure {
  const { estimate, interval } = figure;
  const [low, high] = interval;
  if (p >= ALPHA) return { ...figure, interval: [Math.min(low, mark), Math.max(high, mark)] };
  if (low > mark || high < mark) return figure;
  const near = mark + Math.sign(estimate - mark) * Math.min(0.001, Math.abs(estimate - mark) / 2);
  return { ...figure, interval: estimate > mark ? [near, high] : [low, near] };
}

/** Applies Holm's correction to the tests that are not null. `mark` is the null value of each. */
export function corrected<Given extends Estimate>(
  tests: readonly (Given | null)[],
  mark = 0,
): ((Given & Test) | null)[] {
  const family = tests.filter((test) => test !== null);
  const adjusted = holm(family.map((test) => test.p));
  return tests.map((test) => {
    if (!test) return null;
    const adjustedP = adjusted[family.indexOf(test)];
    return { ...inAgreement(test, adjustedP, mark), adjustedP };
  });
}

type Tested = { estimate: number; adjustedP: number | null } | null | undefined;

/** Whether a test passed so narrowly that other resamples, or a few other rows, could fail it. */
export function isCloseCall(test: Tested): boolean {
  const p = test?.adjustedP ?? 1;
  return p < ALPHA && p > ALPHA / 2;
}

/** 1 or −1 where a test shows a value above or below `mark`, else 0. */
export function directionOf(test: Tested, mark = 0): number {
  return test && (test.adjustedP ?? 1) < ALPHA ? Math.sign(test.estimate - mark) : 0;
}
