import { countOf, timeSpan } from "../../audit/distribution.js";
import { type Group, valuesOf } from "../../audit/groups.js";
import type { Random } from "../../support/random.js";

/** The groups of train, valid and test. */
type Dealt = Group[][];

const LABELS = [0, 1];

/**
 * Deals groups in random order, each to the split where it adds least to Σ (share − wanted)² / wanted over both
 * classes. Groups too large for the smallest split go first, so that the others can make up for them.
 */
export function dealAtRandom(groups: readonly Group[], wanted: readonly number[], random: Random): Dealt {
  const sized = groups.map((group) => ({
    group,
    counts: LABELS.map((label) => countOf(group, ({ row }) => row.label === label)),
    split: 0,
  }));
  const totals = LABELS.map((label) => sized.reduce((sum, { counts }) => sum + counts[label], 0) || 1);
  const held = wanted.map(() => [0, 0]);
  const put = (one: (typeof sized)[number], split: number, sign = 1) => {
    one.split = split;
    for (const label of LABELS) held[split][label] += sign * one.counts[label];
  };
  const cost = (counts: number[], split: number) =>
    LABELS.reduce((sum, label) => {
      const [has, adds] = [held[split][label] / totals[label], counts[label] / totals[label]];
      return sum + (adds * (2 * has + adds)) / wanted[split];
    }, 0);
  const room = Math.min(...wanted) * (totals[0] + totals[1]);
  const excess = ({ group }: (typeof sized)[number]) => Math.max(0, group.length - room);
  for (const one of random.shuffle(sized).sort((a, b) => excess(b) - excess(a))) {
    const costs = wanted.map((_, split) => cost(one.counts, split));
    put(one, costs.indexOf(Math.min(...costs)));
  }

  // With few groups, a split may end up without one class. It then gets the smallest group that another can spare.
  for (const split of wanted.keys()) {
    for (const label of LABELS.toReversed()) {
      if (held[split][label] > 0) continue;
      const [spare] = sized
        .filter(({ counts, split: from }) => counts[label] > 0 && LABELS.every((l) => held[from][l] > counts[l]))
        .sort((a, b) => a.group.length - b.group.length);
      if (!spare) continue;
      put(spare, spare.split, -1);
      put(spare, split);
    }
  }
  return wanted.map((_, split) => sized.filter((one) => one.split === split).map(({ group }) => group));
}

/**
 * Deals groups by their latest date. The two borders lie between different dates, as near to the wanted shares of rows
 * as possible. A group with dates on both sides of a border is `straddling`, and goes to no split.
 */
export function dealByTime(groups: readonly Group[], wanted: readonly number[]): { dealt: Dealt; straddling: Group[] } {
  const dated = groups
    .flatMap((group) => {
      const span = timeSpan(group.flatMap((entry) => valuesOf(entry, "date")));
      return span ? [{ group, ...span }] : [];
    })
    .sort((a, b) => a.last - b.last);
  let rows = 0;
  const rowsUpTo = new Map<number, number>();
  for (const { group, last } of dated) {
    rows += group.length;
    rowsUpTo.set(last, rows);
  }
  const steps = [...rowsUpTo];
  /** The step from `from` up to `to` at which the share of rows is nearest to `share`. */
  const nearest = (share: number, from: number, to: number) => {
    const miss = (at: number) => Math.abs(steps[at][1] - share * rows);
    let at = from;
    while (at + 1 < to && miss(at + 1) < miss(at)) at++;
    return at;
  };
  const endOfTrain = nearest(wanted[0], 0, steps.length - 2);
  const endOfValid = nearest(wanted[0] + wanted[1], endOfTrain + 1, steps.length - 1);
  const borders = [endOfTrain, endOfValid].map((at) => steps[at]?.[0] ?? Number.POSITIVE_INFINITY);
  const splitAt = (time: number) => countOf(borders, (border) => time > border);
  const dealt: Dealt = wanted.map(() => []);
  const straddling: Group[] = [];
  for (const { group, first, last } of dated) {
    (splitAt(first) === splitAt(last) ? dealt[splitAt(last)] : straddling).push(group);
  }
  return { dealt, straddling };
}
