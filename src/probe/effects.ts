import { excerptChanges } from "../audit/pair-excerpt.js";
import { partnersOf } from "../data/partners.js";
import type { DataFile, Row } from "../data/row.js";
import { difference } from "../judge/differences.js";
import { outputsAt, testSet } from "../judge/test-set.js";
import { bootstrap } from "../metrics/bootstrap.js";
import { corrected, directionOf, intervalOf, type Test, uncertain, uncertainMean } from "../metrics/inference.js";
import { type Outputs, resampleMetrics } from "../metrics/measure.js";
import { type Resample, resampledSum } from "../metrics/resample.js";
import { resamplingUnits, type Units } from "../metrics/units.js";
import type { Coverage, Flip, Measured, PlaceboResult, RewriteName, RewriteResult } from "../records/probe.js";
import { LEAST_EFFECT } from "../records/probe.js";
import { onlyRows, type ScoredRows } from "../records/scored-rows.js";

/** A detector's answers for the data's rows, which come first, and for their rewrites. */
export interface Answered {
  data: DataFile<Row>;
  rows: ScoredRows;
  labelled: boolean;
  outputs: Outputs;
  isAnswered(place: number): boolean;
  resampling: { resamples: number; seed: number };
}

/** A version of the data, with the place of each changed row's answer by the row's position. */
export interface Placed<Name> {
  name: Name;
  coverage: Coverage;
  places: Map<number, number>;
  texts: Map<number, string>;
}

/** Σ top / Σ bottom over some rows, with its interval. Calls with the same units and seed share their resamples. */
function ratioOf(
  units: Units,
  top: readonly number[],
  bottom: readonly number[] | null,
  resampling: Answered["resampling"],
  isShare = false,
): Measured | null {
  const [over, under] = [top, bottom].map((terms) => resampledSum(units, [...top.keys()], (row) => terms?.[row] ?? 1));
  const ratio = (drawn: Resample, whole: number) => [whole === 0 ? null : over(drawn) / whole];
  const [[resampled]] = bootstrap(units, [[ratio]], under, resampling);
  const figure = isShare
    ? uncertainMean(resampled, [0, 1], 1 / (units.count + 1))
    : uncertain(resampled, [-Infinity, Infinity]);
  const interval = intervalOf(figure);
  return interval && { estimate: figure.estimate, interval };
}

function compare({ rows, labelled, outputs, isAnswered, resampling }: Answered, places: Map<number, number>) {
  const compared = [...places].filter((both) => both.every(isAnswered));
  const [positions, rewritten] = [0, 1].map((side) => compared.map((both) => both[side]));
  const [before, after] = [positions, rewritten].map((at) => outputsAt({ ...outputs, probabilities: null }, at));
  const flips = positions.map((_, row) => before.flags[row] ^ after.flags[row]);
  const set = testSet(rows, positions, { ...resampling, fprBudget: 0 });
  const metrics = ["rocAuc", "falsePositiveRate"] as const;
  const [a, b] =
    labelled && compared.length > 0
      ? resampleMetrics(set.truth, set.units, [[after], [before]], set.facts, [...metrics])
      : [];
  return {
    counts: {
      changed: places.size,
      unanswered: places.size - compared.length,
      flipped: flips.filter(Boolean).length,
      raised: flips.filter((flip, row) => flip && after.flags[row]).length,
      flippedShare: ratioOf(set.units, flips, null, resampling, true),
    },
    changes: metrics.map((metric) => difference(set, a?.[metric], b?.[metric])),
  };
}

const FLIPS_LISTED = 25;

/** The flipped rows whose score moved most, with what the rewrite did to their code. */
function largestFlips({ data, outputs, isAnswered }: Answered, { places, texts }: Placed<RewriteName>): Flip[] {
  const { flags } = outputs;
  const scores = outputs.probabilities ?? outputs.scores;
  const move = ([position, place]: [number, number]) => (scores ? Math.abs(scores[place] - scores[position]) : 0);
  const flipped = [...places].filter((both) => both.every(isAnswered) && flags[both[0]] !== flags[both[1]]);
  flipped.sort((a, b) => move(b) - move(a));
  return flipped.slice(0, FLIPS_LISTED).map(([position, place]) => ({
    row: data.whole?.positions[position] ?? position,
    idx: data.rows[position].idx,
    raised: flags[place] === 1,
    scores: scores && { before: scores[position], after: scores[place] },
    changes: excerptChanges(data.rows[position].func, texts.get(position) as string),
  }));
}

/** What each rewrite does to the answers. Holm's correction spans all their changes in metrics. */
export function rewriteEffects(answered: Answered, versions: readonly Placed<RewriteName>[]): RewriteResult[] {
  const comparisons = versions.map(({ places }) => compare(answered, places));
  const tests = corrected(comparisons.flatMap(({ changes }) => changes));
  const moved = (test: Test | null) => directionOf(test) !== 0 && Math.abs(test?.estimate ?? 0) >= LEAST_EFFECT;
  return versions.map(({ name, coverage }, at) => {
    const { counts } = comparisons[at];
    const [rocAucChange, falsePositiveRateChange] = tests.slice(2 * at);
    const flipsOften = (counts.flippedShare?.interval[0] ?? 0) >= LEAST_EFFECT;
    const sensitive = flipsOften || moved(rocAucChange) || moved(falsePositiveRateChange);
    const flips = largestFlips(answered, versions[at]);
    return { name, ...coverage, ...counts, rocAucChange, falsePositiveRateChange, sensitive, flips };
  });
}

/** Where the placebo earns more than this share of the fix's drop, the look of a fix is most of what the detector knows. */
const MOST = 0.5;
/** With fewer commits or pairs, no sign test reaches 5%, and a bootstrap may show no spread at all. */
const FEWEST_UNITS = 6;

/** How far the answer falls from a vulnerable function to its placebo, beside how far it falls to its real fix. */
export function placeboEffect(answered: Answered, { coverage, places }: Omit<Placed<never>, "name">): PlaceboResult {
  const { rows, outputs, isAnswered, resampling } = answered;
  const values = outputs.probabilities ?? outputs.scores ?? outputs.flags;
  const measure = outputs.probabilities ? "probability" : outputs.scores ? "score" : "flag";
  const partners = partnersOf(rows.pair);
  const partnerOf = (position: number) => partners[position] as number;
  const compared = [...places].filter(([position, place]) => [position, partnerOf(position), place].every(isAnswered));
  const fix = compared.map(([position]) => values[position] - values[partnerOf(position)]);
  const placebo = compared.map(([position, place]) => values[position] - values[place]);
  const units = resamplingUnits(
    onlyRows(
      rows,
      compared.map(([position]) => position),
    ),
  );
  const [fixDrop, placeboDrop] = [fix, placebo].map((drops) => ratioOf(units, drops, null, resampling));
  const isTested = units.count >= FEWEST_UNITS;
  const share = isTested && fixDrop && fixDrop.interval[0] > 0 ? ratioOf(units, placebo, fix, resampling) : null;
  const verdict = isTested ? verdictOn(share) : "untested";
  return { ...coverage, unanswered: places.size - compared.length, measure, fixDrop, placeboDrop, share, verdict };
}

function verdictOn(share: Measured | null): PlaceboResult["verdict"] {
  if (!share) return "unmoved";
  const [low, high] = share.interval;
  return low > MOST ? "look" : high < MOST ? "substance" : "unclear";
}
