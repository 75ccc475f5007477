import { ratio } from "../metrics/confusion.js";
import type { Outputs } from "../metrics/measure.js";
import { rocAuc } from "../metrics/ranking.js";
import { mean } from "../metrics/statistics.js";
import type { Slice, Slices } from "../records/judgement.js";
import { groupBy, mapValues } from "../support/group-by.js";
import { measureRuns, outputsAt, type TestSet, truthOf } from "./test-set.js";

const LENGTH_BANDS = 5;

/** Some of a set's rows, by their places in it. */
interface Part {
  name: string;
  members: number[];
}

/** The rows of each pair, and each other row alone. */
type Groups = readonly number[][];

/** A group is in the part of each value that any of its rows has. */
function partsBy(groups: Groups, column: readonly (string | string[] | null)[], unnamed: string): Part[] {
  const namesOf = groups.map((group) => [...new Set(group.flatMap((row) => column[row] ?? []))]);
  if (namesOf.every((names) => names.length === 0)) return [];
  const named = groups.flatMap((group, i) =>
    (namesOf[i].length > 0 ? namesOf[i] : [unnamed]).map((name) => ({ name, group })),
  );
  return [...groupBy(named, ({ name }) => name)].map(([name, own]) => ({
    name,
    members: own.flatMap(({ group }) => group),
  }));
}

function lengthBands(groups: Groups, lengths: readonly number[]): Part[] {
  const sorted = groups
    .map((group) => ({ group, length: mean(group.map((row) => lengths[row])) }))
    .sort((a, b) => a.length - b.length);
  const edges = Array.from(
    { length: LENGTH_BANDS },
    (_, band) => sorted[Math.floor((band * sorted.length) / LENGTH_BANDS)].length,
  );
  return [...groupBy(sorted, ({ length }) => edges.findLastIndex((edge) => length >= edge)).values()].map((band) => ({
    name: `${Math.floor(band[0].length)}–${Math.floor(band[band.length - 1].length)}`,
    members: band.flatMap(({ group }) => group),
  }));
}

/** A ROC-AUC over the comparisons of two rows of one band, from that of each band. */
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
 * Parts a set by each column and by length, and gives a function that measures a detector's runs on the parts. A pair is
 * never split: its halves share their values, and are banded by their mean length.
 */
export function slicer({ rows, kept, lengths, facts }: TestSet): (runs: readonly Outputs[]) => Slices {
  const groups = [...groupBy(rows.label.keys(), (row) => rows.pair[row] ?? -1 - row).values()];
  const columns = { ...rows.metadata, cwe: rows.cwe, project: rows.project };
  const parts = mapValues(columns, (column, name) => partsBy(groups, column, `no ${name === "cwe" ? "CWE" : name}`));
  const bands = lengths ? lengthBands(groups, lengths) : [];
  const pick = <Value>(column: readonly Value[], { members }: Part) => members.map((row) => column[row]);
  const ofLonger = bands.map((band) => rocAuc(pick(rows.label, band), pick(rows.length, band)));

  return (runs) => {
    const sliceOf = (part: Part): Slice => {
      const label = pick(rows.label, part);
      const outputs = runs.map((run) => outputsAt(run, pick(kept, part)));
      const { metrics, pairs } = measureRuns(truthOf({ label, pair: pick(rows.pair, part) }), outputs, facts.fprBudget);
      return { name: part.name, rows: label.length, vulnerable: label.filter(Boolean).length, metrics, pairs };
    };
    const length = bands.map(sliceOf);
    const ofDetector = length.map(({ metrics }) => metrics.rocAuc);
    // Length alone is scored in the direction that suits all bands best.
    const ofLength =
      (pooled(length, ofLonger) ?? 1) >= 0.5 ? ofLonger : ofLonger.map((auc) => (auc === null ? null : 1 - auc));
    return {
      ...mapValues(parts, (own) => own.map(sliceOf).sort((a, b) => b.vulnerable - a.vulnerable || b.rows - a.rows)),
      length: length.map((band, place) => ({ ...band, lengthRocAuc: ofLength[place] })),
      withinLength: { rocAuc: pooled(length, ofDetector), lengthRocAuc: pooled(length, ofLength) },
    } as Slices;
  };
}
