import { bootstrap, type Resampling } from "../metrics/bootstrap.js";
import type { Uncertain } from "../metrics/inference.js";
import { corrected, directionOf, intervalOf, minus, testOf, uncertain, uncertainMean } from "../metrics/inference.js";
import type { LineOutcome } from "../metrics/lines.js";
import { cleanBeforeHit, medianOf, randomOutcome, rankedOutcome, TOP_COUNTS, TOP_NAMES } from "../metrics/lines.js";
import { type Resample, resampledSum } from "../metrics/resample.js";
import { mean } from "../metrics/statistics.js";
import { resamplingUnits, type Units, unitsOf } from "../metrics/units.js";
import type {
  LineFacts,
  LineFigures,
  LineFiguresByFix,
  LineMetric,
  LineResult,
  LineRival,
  LineScores,
  LineVerdict,
} from "../records/lines.js";
import { LINE_RIVAL_NAMES, LINE_RIVALS } from "../records/lines.js";
import { rowsWithout, type ScoredRows } from "../records/scored-rows.js";
import { recordOf } from "../support/group-by.js";
import { percent, sentences } from "../support/text.js";
import { withInterval } from "./differences.js";
import { FEW_UNITS } from "./test-set.js";

/** The lines that one run names in each row, the most suspect first. Undefined for a run that gives no lines. */
export type RunLines = readonly (readonly number[])[] | undefined;

type Sample = Record<LineMetric, Uncertain>;

const METRICS: readonly LineMetric[] = [...TOP_NAMES, "medianIfa"];

const cleanLines = ({ total, lines }: LineFacts) => total - lines.length;

const RIVAL_OUTCOMES: Record<LineRival, (facts: LineFacts) => LineOutcome> = {
  random: ({ withCode, lines }) => randomOutcome(withCode, lines.length),
  longest: (facts) => rankedOutcome(facts.longest, cleanLines(facts)),
  indentation: (facts) => rankedOutcome(facts.indentation, cleanLines(facts)),
};

const namedIn = (run: RunLines, { row }: LineFacts) => run?.[row] ?? [];

/** The resampling units that hold these functions. `ofRow` is indexed like `functions`. */
function unitsHolding(all: Units, functions: readonly LineFacts[]): Units {
  const held = Int32Array.from(functions, ({ row }) => all.ofRow[row]);
  return unitsOf(all.kind, held, new Uint8Array(held.length));
}

/** Each of `rankings` is a list of runs, and each run has an outcome for every function. All are resampled together. */
function sampleAll(units: Units, rankings: LineOutcome[][][], mostLines: number, options: Resampling): Sample[] {
  const places = [...units.ofRow.keys()];
  const sumOf = (term: (place: number) => number) => resampledSum(units, places, term);
  const resampled = (outcomes: LineOutcome[]) => {
    const hits = TOP_NAMES.map((name) => sumOf((place) => outcomes[place].within(TOP_COUNTS[name])));
    const atMost: ReturnType<typeof sumOf>[] = [];
    return (drawn: Resample, functions: number) => {
      const shareAtMost = (ifa: number) => {
        atMost[ifa] ??= sumOf((place) => outcomes[place].ifaAtMost(ifa));
        return atMost[ifa](drawn) / functions;
      };
      return [...hits.map((sum) => sum(drawn) / functions), medianOf(shareAtMost, mostLines)];
    };
  };
  const [statistics, functionsIn] = [rankings.map((runs) => runs.map(resampled)), sumOf(() => 1)];
  const oneUnit = 1 / (units.count + 1);
  return bootstrap(units, statistics, functionsIn, options).map((figures) => ({
    ...recordOf(TOP_NAMES, (name) => uncertainMean(figures[METRICS.indexOf(name)], [0, 1], oneUnit)),
    medianIfa: uncertain(figures[METRICS.indexOf("medianIfa")], [0, Infinity]),
  }));
}

function scoresOf(sample: Sample): LineScores {
  return {
    ...recordOf(METRICS, (name) => sample[name].estimate),
    intervals: recordOf(METRICS, (name) => intervalOf(sample[name]) ?? undefined),
  };
}

type Detectors = readonly (readonly RunLines[])[];

/** Each detector's figures on some functions. Empty where there are none. */
function figuresOn(functions: readonly LineFacts[], all: Units, detectors: Detectors, options: Resampling) {
  if (functions.length === 0) return [];
  const units = unitsHolding(all, functions);
  const outcomesOf = (run: RunLines) =>
    functions.map((facts) => rankedOutcome(cleanBeforeHit(namedIn(run, facts), facts.lines), cleanLines(facts)));
  const rankings = [
    ...LINE_RIVAL_NAMES.map((name) => [functions.map(RIVAL_OUTCOMES[name])]),
    ...detectors.map((runs) => runs.map(outcomesOf)),
  ];
  const mostLines = functions.reduce((most, { total }) => Math.max(most, total), 0);
  const samples = sampleAll(units, rankings, mostLines, options);
  const rivals = recordOf(LINE_RIVAL_NAMES, (name) => samples[LINE_RIVAL_NAMES.indexOf(name)]);
  const baselines = recordOf(LINE_RIVAL_NAMES, (name) => scoresOf(rivals[name]));
  return samples.slice(LINE_RIVAL_NAMES.length).map(
    (own): LineFigures => ({
      functions: functions.length,
      ...scoresOf(own),
      baselines,
      differences: recordOf(LINE_RIVAL_NAMES, (rival) =>
        recordOf(TOP_NAMES, (name) => testOf(minus(own[name], rivals[rival][name]), units.count)),
      ),
    }),
  );
}

function figuresByFix(functions: readonly LineFacts[], all: Units, detectors: Detectors, options: Resampling) {
  const whole = figuresOn(functions, all, detectors, options);
  const [inserting, others] = [true, false].map((wanted) => {
    const part = functions.filter(({ onlyInserts }) => onlyInserts === wanted);
    return part.length === functions.length ? whole : figuresOn(part, all, detectors, options);
  });
  return whole.map(
    (figures, index): LineFiguresByFix => ({
      ...figures,
      onlyInserts: inserting[index] ?? null,
      others: others[index] ?? null,
    }),
  );
}

/** A detector must beat every rival, so its p is the largest of the three, and Holm's correction runs over detectors. */
function verdictsOf(all: readonly LineFiguresByFix[], which: string): LineVerdict[] {
  const closest = all.map(({ differences }) => {
    const tests = LINE_RIVAL_NAMES.flatMap((name) =>
      differences[name].top1 ? { name, ...differences[name].top1 } : [],
    );
    const [rival = null] = tests.toSorted((a, b) => a.estimate - b.estimate);
    return rival && rival.estimate > 0 ? { ...rival, p: Math.max(...tests.map(({ p }) => p)) } : rival;
  });
  return corrected(closest).map((test, place) => {
    const { top1, baselines, functions } = all[place];
    const figure = `It puts a true line first in ${percent(top1)} of ${functions.toLocaleString("en")} ${which}.`;
    if (!test) return { level: "undetermined", reason: figure, baseline: null };
    const outcome = ["worse than", "not clearly better than", "better than"][directionOf(test) + 1];
    const reason =
      `${figure} That is ${outcome} ${LINE_RIVALS[test.name]}, the best simple ranking, at ` +
      `${percent(baselines[test.name].top1)}: the difference is ${withInterval(test)}.`;
    return {
      level: directionOf(test) > 0 ? "better-than-baselines" : "not-better-than-baseline",
      reason,
      baseline: test,
    };
  });
}

const WITHHELD: LineVerdict = {
  level: "undetermined",
  reason: "Every function with true lines has a copy in the training data, so its lines may come from memory.",
  baseline: null,
};

/** Lines that count from 0 lose most hits. They are suspected if shifting all by one gains this much in top-1. */
const OFF_BY_ONE_GAIN = 0.2;

/** Counts the functions with no named line or one past their end, and warns of lines that seem off by one. */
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
 * How well each detector, given as a list of runs, finds the true lines. Every vulnerable function with true lines
 * counts, whether or not it was flagged or answered, unless it is `leftOut`. The result is undefined for a detector
 * that gives no lines, and for all if no row has true lines.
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
  const whole = figuresByFix(functions, all, naming, options);
  const unseenFunctions = functionsWithout([...leftOut, ...(test.copies ?? [])]);
  const hasCopies = unseenFunctions.length < functions.length;
  const decisive = hasCopies ? figuresByFix(unseenFunctions, all, naming, options) : whole;
  const verdicts = verdictsOf(decisive, `${hasCopies ? "unseen " : ""}vulnerable functions`);
  const vulnerable = rowsWithout(test, leftOut).filter((row) => test.label[row] === 1).length;
  const { count, kind } = unitsHolding(all, unseenFunctions);
  const few =
    count > 0 &&
    count < FEW_UNITS &&
    `The true lines lie in only ${count} of the ${kind}s, so the line figures can show only large effects.`;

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
