import type { Confusion } from "../metrics/confusion.js";
import type { Interval } from "../metrics/inference.js";
import { sum } from "../metrics/statistics.js";
import type { CheckedFigures, Reading, Reported } from "../records/reported.js";
import { FIGURES, type OfCounts, PAIR_OUTCOMES } from "../records/reported-figures.js";
import type { Printed, PrintedRow } from "./read-figures.js";
import { anyFits, type Constraint, fitOf } from "./search.js";

type TestSet = Reported["data"];

const swapped = ({ tp, fp, fn, tn }: Confusion): Confusion => ({ tp: tn, fp: fn, fn: fp, tn: tp });

/** The ways in which a paper may average a figure over the two classes. The usual one comes first. */
const AVERAGINGS: Record<Reading["averaging"], (formula: OfCounts, counts: Confusion) => number> = {
  vulnerable: (formula, counts) => formula(counts),
  benign: (formula, counts) => formula(swapped(counts)),
  macro: (formula, counts) => (formula(counts) + formula(swapped(counts))) / 2,
  weighted(formula, counts) {
    const { tp, fp, fn, tn } = counts;
    return ((tp + fn) * formula(counts) + (tn + fp) * formula(swapped(counts))) / (tp + fp + fn + tn);
  },
  micro: (formula, { tp, fp, fn, tn }) => formula({ tp: tp + tn, fp: fp + fn, fn: fp + fn, tn: tp + tn }),
};

/**
 * The range of values that would be printed as this figure. Both ends count, since programs round a half either way.
 */
const ROUNDINGS: Record<Reading["rounding"], (figure: Printed) => Interval> = {
  rounded: ({ value, step }) => [value - step / 2, value + step / 2],
  truncated: ({ value, step }) => [value > 0 ? value : value - step, value < 0 ? value : value + step],
  offByOne: ({ value, step }) => [value - 1.5 * step, value + 1.5 * step],
};

/** An allowance for floating-point error. It is far less than the gap between the figures of two matrices. */
const SLACK = 1e-14;

function valuesOf(figure: Printed, { rounding }: Reading): Interval {
  const [low, high] = ROUNDINGS[rounding](figure);
  return [low - SLACK, high + SLACK];
}

const IMPOSSIBLE: Constraint = { formula: () => 0, within: [1, 1] };

/**
 * The pair outcomes must add up to all the pairs. If the test set is just those pairs, they also constrain its matrix.
 */
function pairConstraints(figures: readonly Printed[], reading: Reading, pairs: number): Constraint[] {
  if (!figures.some(({ name }) => PAIR_OUTCOMES.includes(name))) return [];
  const counts = PAIR_OUTCOMES.map((outcome): Interval => {
    const figure = figures.find(({ name }) => name === outcome);
    const [low, high] = figure ? valuesOf(figure, reading) : [0, 1];
    return [Math.max(0, Math.ceil(low * pairs)), Math.floor(high * pairs)];
  });
  const [fewest, most] = [0, 1].map((end) => sum(counts.map((count) => count[end])));
  if (counts.some(([low, high]) => low > high) || fewest > pairs || most < pairs) return [IMPOSSIBLE];
  if (reading.rows !== 2 * pairs || reading.vulnerable !== pairs) return [];
  const [correct, bothVulnerable, bothBenign, reversed] = counts;
  const plus = (a: Interval, b: Interval): Interval => [a[0] + b[0], a[1] + b[1]];
  const minus = (a: Interval, b: Interval): Interval => [a[0] - b[1], a[1] - b[0]];
  // Given a matrix, one count of pairs fixes the other three, so each printed count confines that one to an interval.
  // Four intervals share a point if each two of them do, which gives these six conditions.
  return [
    { formula: ({ tp }) => tp, within: plus(correct, bothVulnerable) },
    { formula: ({ fp }) => fp, within: plus(reversed, bothVulnerable) },
    { formula: ({ fn }) => fn, within: plus(reversed, bothBenign) },
    { formula: ({ tn }) => tn, within: plus(correct, bothBenign) },
    { formula: ({ tp, fp }) => tp - fp, within: minus(correct, reversed) },
    { formula: ({ tp, tn }) => tp - tn, within: minus(bothVulnerable, bothBenign) },
  ];
}

function constraintsOf(figures: readonly Printed[], reading: Reading, pairs: number): Constraint[] {
  const ofMatrix = figures.flatMap((figure): Constraint[] => {
    const { formula, byClass } = FIGURES[figure.name];
    const averaged = AVERAGINGS[byClass || reading.averaging === "benign" ? reading.averaging : "vulnerable"];
    return formula ? [{ formula: (counts) => averaged(formula, counts), within: valuesOf(figure, reading) }] : [];
  });
  return [...pairConstraints(figures, reading, pairs), ...ofMatrix];
}

/**
 * Every reading, grouped by how many changes it makes to the usual one. A last digit that is off by one fits most easily,
 * so it counts as two changes.
 */
function readingsOf({ rows, vulnerable, pairs }: TestSet): Reading[][] {
  const sizes = new Set([vulnerable, pairs].filter((size) => size > 0 && (size !== vulnerable || 2 * size !== rows)));
  const balanced = [...sizes].map((size) => ({ set: "balanced" as const, rows: 2 * size, vulnerable: size }));
  const byChanges: Reading[][] = [[], [], [], [], []];
  for (const set of [{ set: "given" as const, rows, vulnerable }, ...balanced]) {
    for (const averaging of Object.keys(AVERAGINGS) as Reading["averaging"][]) {
      for (const [changes, rounding] of (Object.keys(ROUNDINGS) as Reading["rounding"][]).entries())
        byChanges[changes + Number(set.set !== "given") + Number(averaging !== "vulnerable")].push({
          ...set,
          averaging,
          rounding,
        });
    }
  }
  return byChanges;
}

function subsetsOf<Item>(items: readonly Item[], size: number): Item[][] {
  if (size === 0) return [[]];
  return items.flatMap((item, at) => subsetsOf(items.slice(at + 1), size - 1).map((rest) => [item, ...rest]));
}

/** Finds the matrices behind one detector's figures. Where there are none, it looks for the cause. */
export function checkFigures(
  row: PrintedRow,
  set: TestSet,
  options: { means?: boolean; limit: number },
): CheckedFigures {
  const [[usual], ...others] = readingsOf(set);
  const fitAs = (reading: Reading) => fitOf(reading, constraintsOf(row.figures, reading, set.pairs), options.limit);
  const fits = (reading: Reading, figures = row.figures) =>
    anyFits(reading, constraintsOf(figures, reading, set.pairs));
  const [fit, means] = [fitAs(usual), options.means || row.hasSpread];
  const consistent = fit.count > 0 || (means ? null : false);
  let clash: Printed[] | undefined;
  for (let size = 1; consistent === false && !clash; size++)
    clash = subsetsOf(row.figures, size).find((some) => !fits(usual, some));
  const nearest = clash && others.find((readings) => readings.some((reading) => fits(reading)));
  return {
    name: row.name,
    figures: Object.fromEntries(row.figures.map(({ name, text }) => [name, text])),
    means,
    consistent,
    ...fit,
    clash: clash?.map(({ name }) => name) ?? [],
    otherReadings:
      nearest?.map((reading) => ({ ...reading, ...fitAs(reading) })).filter(({ count }) => count > 0) ?? [],
  };
}
