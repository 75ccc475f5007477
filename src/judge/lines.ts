import { bootstrapRuns, resampledSum } from "../metrics/bootstrap.js";
import type { LineOutcome } from "../metrics/lines.js";
import { cleanBeforeHit, medianOf, randomOutcome, rankedOutcome, TOP_COUNTS, TOP_NAMES } from "../metrics/lines.js";
import { mean } from "../metrics/statistics.js";
import { resamplingUnits, type Units } from "../metrics/units.js";
import type {
  LineFacts,
  LineFigures,
  LineMetric,
  LineResult,
  LineRival,
  LineScores,
  LineStanding,
  LineVerdict,
} from "../records/lines.js";
import { LINE_RIVAL_NAMES, LINE_RIVALS } from "../records/lines.js";
import { rowsWithout, type ScoredRows } from "../records/scored-rows.js";
import type { Estimate, Interval, Test } from "../records/scores.js";
import { recordOf } from "../support/group-by.js";
import { sentences } from "../support/text.js";
import { clipped, corrected, directionOf, estimateOf, FEW_UNITS } from "./measure.js";
import { withInterval } from "./verdict.js";

/** One run's named lines for each row of the set, the most suspect first. Undefined where it names none at all. */
export type RunLines = readonly (readonly number[])[] | undefined;

interface Resampling {
  resamples: number;
  seed: number;
}

/** A ranking's figures in each of its runs, and the bootstrap draws of their mean. */
interface Sample {
  runs: Record<LineMetric, number[]>;
  draws: Record<LineMetric, Float64Array>;
}

const METRICS: readonly LineMetric[] = [...TOP_NAMES, "medianIfa"];

const cleanLines = ({ total, lines }: LineFacts) => total - lines.length;

const RIVAL_OUTCOMES: Record<LineRival, (facts: LineFacts) => LineOutcome> = {
  random: ({ withCode, lines }) => randomOutcome(withCode, lines.length),
  longest: (facts) => rankedOutcome(facts.longest, cleanLines(facts)),
  indentation: (facts) => rankedOutcome(facts.indentation, cleanLines(facts)),
};

const namedIn = (run: RunLines, { row }: LineFacts) => run?.[row] ?? [];

/** The set's commits, pairs or rows that hold these functions, with `ofRow` by their places. */
function unitsOf(all: Units, functions: readonly LineFacts[]): Units {
  const held = functions.map(({ row }) => all.ofRow[row]);
  const numbers = new Map([...new Set(held)].map((unit, number) => [unit, number]));
  const ofRow = Int32Array.from(held, (unit) => numbers.get(unit) as number);
  return { kind: all.kind, count: numbers.size, ofRow, ofRarerClass: numbers.size };
}

/** Each of `rankings` is a list of runs, and each run has an outcome for every function. All are resampled together. */
function sampleAll(units: Units, rankings: LineOutcome[][][], mostLines: number, options: Resampling): Sample[] {
  const places = [...units.ofRow.keys()];
  const sumOf = (term: (place: number) => number) => resampledSum(units, places, term);
  const resampled = (outcomes: LineOutcome[]) => {
    const hits = recordOf(TOP_NAMES, (name) => sumOf((place) => outcomes[place].within(TOP_COUNTS[name])));
    const atMost: ReturnType<typeof sumOf>[] = [];
    return (drawn: Uint8Array, functions: number): Record<LineMetric, number> => {
      const shareAtMost = (ifa: number) => {
        atMost[ifa] ??= sumOf((place) => outcomes[place].ifaAtMost(ifa));
        return atMost[ifa](drawn) / functions;
      };
      const tops = recordOf(TOP_NAMES, (name) => hits[name](drawn) / functions);
      return { ...tops, medianIfa: medianOf(shareAtMost, mostLines) };
    };
  };
  const detectors = rankings.map((runs) => runs.map(resampled));
  const whole = new Uint8Array(units.count).fill(1);
  return bootstrapRuns(units, { detectors, names: METRICS, totalsOf: sumOf(() => 1) }, options).map((draws, index) => {
    const runs = detectors[index].map((figuresOf) => figuresOf(whole, places.length));
    return { runs: recordOf(METRICS, (name) => runs.map((run) => run[name])), draws };
  });
}

/** Every resample holds a function, so each draw is defined. */
function estimate(units: Units, name: LineMetric, own: Sample, minus?: Sample): Estimate {
  const draws = own.draws[name].map((draw, resample) => draw - (minus?.draws[name][resample] ?? 0));
  const value = mean(own.runs[name]) - (minus?.runs[name][0] ?? 0);
  const figure = estimateOf(value, draws, units.count, [own.runs[name]]) as Estimate;
  return clipped(figure, minus ? -1 : 0, name === "medianIfa" ? Infinity : 1);
}

function scoresOf(units: Units, sample: Sample): LineScores {
  return {
    ...recordOf(METRICS, (name) => mean(sample.runs[name])),
    intervals: recordOf(METRICS, (name): Interval => estimate(units, name, sample).interval),
  };
}

type Detectors = readonly (readonly RunLines[])[];

/** Each detector's figures on some functions. Empty where there are none. */
function figuresOn(functions: readonly LineFacts[], all: Units, detectors: Detectors, options: Resampling) {
  if (functions.length === 0) return [];
  const units = unitsOf(all, functions);
  const outcomesOf = (run: RunLines) =>
    functions.map((facts) => rankedOutcome(cleanBeforeHit(namedIn(run, facts), facts.lines), cleanLines(facts)));
  const rankings = [
    ...LINE_RIVAL_NAMES.map((name) => [functions.map(RIVAL_OUTCOMES[name])]),
    ...detectors.map((runs) => runs.map(outcomesOf)),
  ];
  const mostLines = functions.reduce((most, { total }) => Math.max(most, total), 0);
  const samples = sampleAll(units, rankings, mostLines, options);
  const rivals = recordOf(LINE_RIVAL_NAMES, (name) => samples[LINE_RIVAL_NAMES.indexOf(name)]);
  const baselines = recordOf(LINE_RIVAL_NAMES, (name) => scoresOf(units, rivals[name]));
  return samples.slice(LINE_RIVAL_NAMES.length).map(
    (own): LineFigures => ({
      functions: functions.length,
      ...scoresOf(units, own),
      baselines,
      differences: recordOf(LINE_RIVAL_NAMES, (rival) =>
        recordOf(TOP_NAMES, (name) => estimate(units, name, own, rivals[rival])),
      ),
    }),
  );
}

function standingsOn(functions: readonly LineFacts[], all: Units, detectors: Detectors, options: Resampling) {
  const whole = figuresOn(functions, all, detectors, options);
  const [inserting, others] = [true, false].map((wanted) => {
    const part = functions.filter(({ onlyInserts }) => onlyInserts === wanted);
    return part.length === functions.length ? whole : figuresOn(part, all, detectors, options);
  });
  return whole.map(
    (figures, index): LineStanding => ({
      ...figures,
      onlyInserts: inserting[index] ?? null,
      others: others[index] ?? null,
    }),
  );
}

/** A detector must beat every rival, so its p is the largest of the three, and Holm's correction runs over detectors. */
function verdictsOf(standings: readonly LineStanding[], which: string): LineVerdict[] {
  const leads = standings.map(({ differences }) => {
    const all = LINE_RIVAL_NAMES.map((name) => ({ name, ...differences[name].top1 }));
    const [closest] = all.toSorted((a, b) => a.estimate - b.estimate);
    return closest.estimate > 0 ? { ...closest, p: Math.max(...all.map(({ p }) => p)) } : closest;
  });
  return (corrected(leads) as Test[]).map((test, index) => {
    const [{ name }, { top1, baselines, functions }] = [leads[index], standings[index]];
    const direction = directionOf(test);
    const outcome = ["worse than", "not clearly better than", "better than"][direction + 1];
    const weak = direction === 0 && test.interval[0] > 0 ? `, with p = ${test.adjustedP.toPrecision(2)}` : "";
    const reason =
      `It puts a true line first in ${percent(top1)} of ${functions.toLocaleString("en")} ${which}. That is ${outcome} ` +
      `${LINE_RIVALS[name]}, the best simple ranking, at ${percent(baselines[name].top1)}: the difference is ${withInterval(test)}${weak}.`;
    const level = direction > 0 ? "better-than-baselines" : "not-better-than-baseline";
    return { level, reason, baseline: { name, ...test } };
  });
}

const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

const WITHHELD: LineVerdict = {
  level: "undetermined",
  reason: "Every function with true lines has a copy in the training data, so its lines may come from memory.",
  baseline: null,
};

/** A wrong base costs most hits and leaves few lines past the end. Moving every line then gains at least this in top-1. */
const OFF_BY_ONE_GAIN = 0.2;

/** What a detector's named lines show apart from their figures. */
function checksOf(functions: readonly LineFacts[], runs: readonly RunLines[]) {
  const countOf = (holds: (named: readonly number[], facts: LineFacts) => boolean) =>
    mean(runs.map((run) => functions.filter((facts) => holds(namedIn(run, facts), facts)).length));
  const top1 = (shift: number) => countOf(([first], { lines }) => lines.includes(first + shift)) / functions.length;
  const silent = countOf((named) => named.length === 0);
  const beyondEnd = countOf((named, { total }) =>
    named.some((line) => !Number.isInteger(line) || line < 1 || line > total),
  );
  const shift = [1, -1].find((by) => top1(by) >= Math.max(2 * top1(0), top1(0) + OFF_BY_ONE_GAIN));
  const rule = "Lines count from 1 within each function.";
  const warnings = sentences([
    beyondEnd > 0 &&
      `In ${percent(beyondEnd / functions.length)} of the vulnerable functions it names a line that the function lacks, which counts as wrong. ${rule}`,
    shift &&
      `Its lines may be off by one: with 1 ${shift > 0 ? "added to" : "taken from"} each, top-1 would be ${percent(top1(shift))}. ${rule}`,
  ]);
  return { silent, beyondEnd, warnings };
}

/**
 * How well each detector, a list of runs, finds the true lines. Every vulnerable function that has them counts, flagged,
 * answered or not, but for the `leftOut` rows. Undefined for a detector that gives no lines, and where no row has truth.
 */
export function judgeLines(
  test: ScoredRows,
  leftOut: readonly number[],
  detectors: Detectors,
  options: Resampling,
): (LineResult | undefined)[] {
  const naming = detectors.filter((runs) => runs.some(Boolean));
  const functionsWithout = (unwanted: readonly number[]) => {
    const kept = new Set(rowsWithout(test, unwanted));
    return test.lineFacts?.filter(({ row }) => kept.has(row)) ?? [];
  };
  const functions = naming.length > 0 ? functionsWithout(leftOut) : [];
  if (functions.length === 0) return detectors.map(() => undefined);

  const all = resamplingUnits(test);
  const whole = standingsOn(functions, all, naming, options);
  const unseenFunctions = functionsWithout([...leftOut, ...(test.copies ?? [])]);
  const hasCopies = unseenFunctions.length < functions.length;
  const decisive = hasCopies ? standingsOn(unseenFunctions, all, naming, options) : whole;
  const verdicts = verdictsOf(decisive, `${hasCopies ? "unseen " : ""}vulnerable functions`);
  const vulnerable = rowsWithout(test, leftOut).filter((row) => test.label[row] === 1).length;
  const { count, kind } = unitsOf(all, unseenFunctions);
  const few =
    count > 0 &&
    count < FEW_UNITS &&
    `The true lines lie in only ${count} of the ${kind}s, so the intervals of the line figures are too narrow.`;

  return detectors.map((runs) => {
    const index = naming.indexOf(runs);
    if (index < 0) return undefined;
    const { warnings, ...counts } = checksOf(functions, runs);
    return {
      ...whole[index],
      withoutTruth: vulnerable - functions.length,
      ...counts,
      unseen: (test.copies && decisive[index]) ?? null,
      verdict: verdicts[index] ?? WITHHELD,
      warnings: sentences([...warnings, few]),
    };
  });
}
