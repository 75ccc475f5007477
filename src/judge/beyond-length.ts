import { bootstrap } from "../metrics/bootstrap.js";
import { corrected, directionOf, minus, testOf, type Uncertain, uncertainMean } from "../metrics/inference.js";
import type { Outputs } from "../metrics/measure.js";
import type { LengthStrata, Pair, WeightedPair } from "../metrics/pairs.js";
import { balancedStrata, lengthOnlyError, lengthStrata, matchedCells, rankingCredit } from "../metrics/pairs.js";
import { type Resample, resampledSum } from "../metrics/resample.js";
import { mean } from "../metrics/statistics.js";
import type { Units } from "../metrics/units.js";
import type { BeyondLength, LeadKind, PairGroup, PairLeads } from "../records/scores.js";
import { LEAD_KINDS, PAIR_GROUPS } from "../records/scores.js";
import { recordOf } from "../support/group-by.js";
import { hasCollapsed, type Runs, type TestSet } from "./test-set.js";

/** The fewest pairs with a shorter fix for which a figure is given. */
const FEWEST_PAIRS = 20;
/** The same for the balanced figure, which needs fewer since `lengthOnlyError` puts a floor under its error. */
const FEWEST_MATCHED = 10;

/**
 * Some pairs, in strata. A detector's "lead" on pairs is the share that it gets correct minus the share that it
 * reverses. On a group, that is the weighted mean within each stratum, averaged over the strata.
 */
interface Group {
  strata: WeightedPair[][];
  /** The number of commits or pairs in its smallest stratum. */
  units: number;
  /** Why it is too small to give a figure, if it is. */
  reason: string | null;
}

interface GroupedPairs {
  groups: Record<PairGroup, Group>;
  cells: LengthStrata[];
  lengthRule: Record<PairGroup, number>;
}

/** One lead of a detector, with its value on each pair as a mean over the runs. */
type Sample = Uncertain & { onPair(pair: Pair): number };

/** A lead is null for a group that is too small. `byScore` is also null for hard labels. */
type SampledLeads = Record<PairGroup, Record<LeadKind, Sample | null>>;

function tooFew({ length }: readonly Pair[], fewest: number, what: string): string | null {
  if (length >= fewest) return null;
  return `the pairs with ${what} number ${length}, and a figure needs ${fewest}`;
}

function groupedPairs({ truth: { pairs }, units }: TestSet, lengths: readonly number[]): GroupedPairs {
  const { fixLonger, fixShorter } = lengthStrata(pairs, lengths);
  const cells = matchedCells(pairs, lengths);
  const balanced = balancedStrata(cells);
  const evenly = (members: readonly Pair[]) => [members.map((pair) => ({ ...pair, weight: 1 }))];
  const unitsOf = (stratum: readonly Pair[]) => new Set(stratum.map(({ fixed }) => units.ofRow[fixed])).size;
  const group = (strata: WeightedPair[][], reason: string | null) => ({
    strata,
    units: Math.min(...strata.map(unitsOf)),
    reason,
  });
  const fewShorter = tooFew(fixShorter, FEWEST_PAIRS, "a shorter fix");
  const fewMatched =
    tooFew(balanced[1], FEWEST_MATCHED, "a shorter fix that matches a longer one in size") ??
    tooFew(balanced[0], FEWEST_MATCHED, "a longer fix that matches a shorter one in size");
  return {
    groups: {
      all: group(evenly(pairs), null),
      fixShorter: group(evenly(fixShorter), fewShorter),
      balanced: group(balanced, fewShorter ?? fewMatched),
    },
    cells,
    lengthRule: { all: (fixLonger.length - fixShorter.length) / pairs.length, fixShorter: -1, balanced: 0 },
  };
}

/** 1 for a correct pair, −1 for a reversed one, else 0. Hard labels have no scores, so their flags are used. */
function leadOf({ flags, scores }: Outputs, kind: LeadKind, pair: Pair): number {
  return 2 * rankingCredit(pair, kind === "byScore" && scores ? scores : flags) - 1;
}

function resampledStrata(units: Units, { strata }: Group, value: (pair: Pair) => number) {
  return strata.map((stratum) => {
    const rows = stratum.map((pair) => pair.fixed);
    return resampledSum(units, rows, (index) => stratum[index].weight * value(stratum[index]));
  });
}

/** Resamples the entrants' leads together, so that differences between them are paired. */
function sampleLeads({ units, facts }: TestSet, { groups }: GroupedPairs, entrants: readonly Runs[]): SampledLeads[] {
  const figures = PAIR_GROUPS.filter((group) => !groups[group].reason).flatMap((group) =>
    LEAD_KINDS.map((kind) => ({ group, kind })),
  );
  const weights = recordOf(PAIR_GROUPS, (group) => resampledStrata(units, groups[group], () => 1));
  const totalsOf = (drawn: Resample) => recordOf(PAIR_GROUPS, (group) => weights[group].map((sum) => sum(drawn)));
  const resampledLeads = (outputs: Outputs) => {
    const sums = figures.map(({ group, kind }) =>
      resampledStrata(units, groups[group], (pair) => leadOf(outputs, kind, pair)),
    );
    return (drawn: Resample, totals: Record<PairGroup, number[]>) =>
      figures.map(({ group }, figure) => mean(sums[figure].map((sum, stratum) => sum(drawn) / totals[group][stratum])));
  };
  const statistics = entrants.map(({ runs }) => runs.map(resampledLeads));
  return bootstrap(units, statistics, totalsOf, facts).map((leads, place) => {
    const { runs, isYesNo } = entrants[place];
    const sample = (group: PairGroup, kind: LeadKind) => {
      const figure = figures.findIndex((other) => other.group === group && other.kind === kind);
      if (figure < 0 || (isYesNo && kind === "byScore")) return null;
      const onPair = (pair: Pair) => mean(runs.map((run) => leadOf(run, kind, pair)));
      return { ...uncertainMean(leads[figure], [-1, 1], 1 / (groups[group].strata.flat().length + 1)), onPair };
    };
    return recordOf(PAIR_GROUPS, (group) => recordOf(LEAD_KINDS, (kind) => sample(group, kind)));
  });
}

function estimateLead({ groups, cells }: GroupedPairs, group: PairGroup, own: Sample, other: Sample | null) {
  const onPair = (pair: Pair) => own.onPair(pair) - (other?.onPair(pair) ?? 0);
  const leastError = group === "balanced" ? lengthOnlyError(cells, onPair) : 0;
  return testOf(other ? minus(own, other) : own, groups[group].units, leastError);
}

/** A detector's leads with their intervals. With `other`, the differences from that detector's leads. */
function estimateLeads(pairs: GroupedPairs, own: SampledLeads, other?: SampledLeads): PairLeads {
  return recordOf(PAIR_GROUPS, (group) => {
    const { strata, reason } = pairs.groups[group];
    const leads = recordOf(LEAD_KINDS, (kind) => {
      const sample = own[group][kind];
      return sample && estimateLead(pairs, group, sample, other?.[group][kind] ?? null);
    });
    const noScores = own[group].byScore ? null : "hard labels have no scores";
    return { pairs: strata.flat().length, ...leads, reason: reason ?? noScores };
  });
}

/** Judges one table. Holm's correction covers both balanced leads of each detector that has not collapsed. */
function judgeTable(pairs: GroupedPairs, table: readonly Runs[], sampled: Map<Runs, SampledLeads>): BeyondLength[] {
  const leads = table.map((detector) => estimateLeads(pairs, sampled.get(detector) as SampledLeads));
  const tests = corrected(
    table.flatMap((detector, place) =>
      LEAD_KINDS.map((kind) => (hasCollapsed(detector) ? null : leads[place].balanced[kind])),
    ),
  );
  return leads.map((own, place) => {
    const [atThreshold, byScore] = tests.slice(LEAD_KINDS.length * place);
    const tested = { ...(atThreshold && { atThreshold }), ...(byScore && { byScore }) };
    return {
      ...own,
      balanced: { ...own.balanced, ...tested },
      lengthRule: pairs.lengthRule,
      aboveZero: LEAD_KINDS.filter((kind) => directionOf(tested[kind] ?? null) > 0),
    };
  });
}

export interface PairJudge {
  of(detector: Runs): BeyondLength;
  /** The leads of `a` minus those of `b`, on the same resamples. */
  difference(a: Runs, b: Runs): PairLeads;
}

/**
 * Tests whether each detector tells a flaw from its fix by more than their lengths. Null without pairs, without their
 * code, or without resamples.
 */
export function judgeBeyondLength(set: TestSet, ...tables: (readonly Runs[])[]): PairJudge | null {
  if (set.facts.pairs === 0 || set.facts.resamples === 0 || !set.lengths) return null;
  const pairs = groupedPairs(set, set.lengths);
  const all = tables.flat();
  const sampled = new Map(sampleLeads(set, pairs, all).map((leads, index) => [all[index], leads]));
  const judged = tables.flatMap((table) => judgeTable(pairs, table, sampled));
  return {
    of: (detector) => judged[all.indexOf(detector)],
    difference: (a, b) => estimateLeads(pairs, sampled.get(a) as SampledLeads, sampled.get(b)),
  };
}
