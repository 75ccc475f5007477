import { ratio } from "../metrics/confusion.js";
import { combined, intervalOf, type Uncertain } from "../metrics/inference.js";
import { type MetricName, metricNames } from "../metrics/metric-table.js";
import { rocAuc } from "../metrics/ranking.js";
import { unitsOf } from "../metrics/units.js";
import type { Shift, Slice, Slices } from "../records/slices.js";
import { mapValues } from "../support/group-by.js";
import type { Entrants } from "./comparisons.js";
import { correctGaps, gapOf, type LengthRule, lengthRule } from "./gaps.js";
import { FEWEST_UNITS, lengthBands, type Part, partsByColumn, sidesOf } from "./parts.js";
import { verdictMetric } from "./rivals.js";
import { measureRuns, outputsAt, type Runs, sampleAll, type TestSet, truthOf } from "./test-set.js";

type PartSet = Part & Omit<TestSet, "rows" | "lengths">;

/**
 * There may be hundreds of parts, so each gets only a quarter of the set's resamples, and at least this many. A part
 * that is too small to test gets just this many.
 */
const FEWEST_RESAMPLES = 200;

/** Makes each part a test set of its own, which is resampled by the whole set's commits or pairs. */
function partSets({ rows, kept, units: all, facts }: TestSet, parts: readonly Part[]): PartSet[] {
  return parts.map((part, place) => {
    const pick = <Value>(column: ArrayLike<Value>) => part.members.map((row) => column[row]);
    const label = pick(rows.label);
    const truth = truthOf(
      { label, pair: pick(rows.pair), lineCounts: rows.lineCounts && pick(rows.lineCounts) },
      facts,
    );
    const units = unitsOf(all.kind, Int32Array.from(pick(all.ofRow)), label);
    const isTested = units.ofRarerClass >= FEWEST_UNITS;
    const resamples = Math.min(facts.resamples, Math.max(FEWEST_RESAMPLES, isTested ? facts.resamples >> 2 : 0));
    return { ...part, kept: pick(kept), truth, units, facts: { ...facts, resamples, seed: facts.seed + place } };
  });
}

/**
 * The metric on which parts are compared. F1 and precision would vary with each part's prevalence. If only vulnerable
 * rows have a value in the column, recall is the only choice.
 */
function comparedOn(parts: readonly PartSet[], entrant: Runs): Shift["metric"] {
  return parts.some(({ isBlank, truth }) => !isBlank && truth.labels.includes(0)) ? verdictMetric(entrant) : "recall";
}

/** Measures an entrant on each part, with intervals for `names`. Parts with at least `fewest` units are compared. */
function slicesOf(
  parts: readonly PartSet[],
  entrant: Runs,
  names: MetricName[],
  fewest: number,
  rule?: LengthRule,
): Slice[] {
  const metric = comparedOn(parts, entrant);
  const measured = parts.map((part) => {
    const { name, truth, kept, facts } = part;
    const outputs = entrant.runs.map((run) => outputsAt(run, kept));
    const { metrics, pairs } = measureRuns(truth, outputs, facts.fprBudget);
    const defined = names.filter((name) => metrics[name] !== null);
    const resampled = defined.length > 0 ? sampleAll(part, [entrant], defined)[0].resampled : {};
    const intervals = mapValues(resampled, (figure) => intervalOf(figure) ?? undefined);
    const vulnerable = truth.labels.filter(Boolean).length;
    const slice: Slice = { name, rows: kept.length, vulnerable, metrics, intervals, pairs };
    return { part, slice, figure: resampled[metric] };
  });
  const compared = measured.flatMap(({ part, slice, figure }) => {
    const units = part.units.ofRarerClass;
    let known: Uncertain | undefined;
    const sampleRule = (own: LengthRule) => sampleAll(part, [own], [metric])[0].resampled[metric] as Uncertain;
    const ofLength = rule && (() => (known ??= combined([sampleRule(rule)], [rule.weight])));
    return figure && !part.isBlank && units >= fewest ? { slice, figure, ofLength, units } : [];
  });
  for (const own of compared) own.slice.gap = gapOf(metric, own, compared) ?? undefined;
  return measured.map(({ slice }) => slice);
}

/** Pools the bands' ROC-AUCs into one that compares only rows of the same band. */
function pooled(bands: readonly Slice[], aucs: readonly (number | null)[]): number | null {
  let [sum, comparisons] = [0, 0];
  for (const [place, { rows, vulnerable }] of bands.entries()) {
    const weight = aucs[place] === null ? 0 : vulnerable * (rows - vulnerable);
    sum += weight * (aucs[place] ?? 0);
    comparisons += weight;
  }
  return ratio(sum, comparisons);
}

/**
 * Adds the ROC-AUC of length alone to each band. `ofLonger` has it for "longer means vulnerable", and is reversed if
 * the opposite rule does better over all bands.
 */
function besideLength(bands: readonly Slice[], ofLonger: (number | null)[]): Pick<Slices, "length" | "withinLength"> {
  const ofDetector = bands.map(({ metrics }) => metrics.rocAuc);
  const ofLength =
    (pooled(bands, ofLonger) ?? 1) >= 0.5 ? ofLonger : ofLonger.map((auc) => (auc === null ? null : 1 - auc));
  return {
    length: bands.map((band, place) => ({ ...band, lengthRocAuc: ofLength[place] })),
    withinLength: { rocAuc: pooled(bands, ofDetector), lengthRocAuc: pooled(bands, ofLength) },
  };
}

/**
 * Measures the detectors, then the baselines, on every part of a set. `lengths` covers all the file's rows. If there
 * are detectors, the baselines get intervals only on the two sides of each shift.
 */
export function judgeParts(
  set: TestSet,
  lengths: readonly number[],
  { detectors, baselines }: Entrants,
  cutoff: string | undefined,
): { slices: Slices; generalisation: Shift[] }[] {
  const columns = mapValues(partsByColumn(set.rows), (parts) => partSets(set, parts));
  const bands = partSets(set, set.lengths ? lengthBands(set.rows) : []);
  const ofLonger = bands.map(({ truth, kept }) =>
    rocAuc(
      truth.labels,
      kept.map((row) => lengths[row]),
    ),
  );
  const shifts = sidesOf(set.rows, cutoff).map((sides) => ({ ...sides, parts: partSets(set, sides.parts) }));
  const quick = metricNames(({ needs, columnIn }) => !needs || columnIn?.includes("slices"));
  const largestFirst = (a: Slice, b: Slice) => b.vulnerable - a.vulnerable || b.rows - a.rows;

  const judged = [...detectors, ...baselines].map((entrant) => {
    const isSubject = detectors.length === 0 || detectors.includes(entrant);
    const [names, rule] = isSubject ? [quick, set.lengths ? lengthRule(set, lengths, entrant) : undefined] : [[]];
    const byColumn = mapValues(columns, (parts) =>
      slicesOf(parts, entrant, names, FEWEST_UNITS, rule).sort(largestFirst),
    );
    const generalisation = shifts.map(({ parts, ...about }): Shift => {
      const metric = comparedOn(parts, entrant);
      const sides = slicesOf(parts, entrant, isSubject ? quick : [metric], 0, rule);
      const [before, after] = sides.map((side) => (side.rows > 0 ? { ...side, gap: undefined } : null));
      const change = sides[1].gap ?? null;
      if (change && !isSubject) change.pWorse = null;
      return { ...about, metric, before, after, change, leftOut: set.kept.length - sides[0].rows - sides[1].rows };
    });
    const slices = { ...byColumn, ...besideLength(slicesOf(bands, entrant, names, Infinity), ofLonger) } as Slices;
    return { slices, generalisation, ofColumns: Object.values(byColumn).flat() };
  });
  // The p-values are two-sided and only falls are reported, so each of these two families errs at most 2.5% of the
  // time.
  correctGaps(judged.flatMap(({ ofColumns }) => ofColumns.flatMap(({ gap }) => gap ?? [])));
  correctGaps(judged.flatMap(({ generalisation }) => generalisation.flatMap(({ change }) => change ?? [])));
  return judged;
}
