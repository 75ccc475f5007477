import type { Outputs } from "../metrics/bootstrap.js";
import { confusion, flagMetrics, ratio } from "../metrics/confusion.js";
import { pairOutcomes, pairsOf } from "../metrics/pairs.js";
import { rocAuc } from "../metrics/ranking.js";
import { mean, spreadOf } from "../metrics/statistics.js";
import type { Slice, Slices } from "../records/judgement.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { groupBy, recordOf } from "../support/group-by.js";
import { meanPairs } from "./measure.js";

const LENGTH_BANDS = 5;

/** The rows of a pair, or one row. */
type Group = readonly number[];

function sliceOf(name: string, groups: readonly Group[], rows: ScoredRows, runs: readonly Outputs[]): Slice {
  const members = groups.flat();
  const pick = <T>(column: ArrayLike<T>) => members.map((row) => column[row]);
  const labels = pick(rows.label);
  const pairs = pairsOf(labels, pick(rows.pair));
  const measured = runs.map(({ flags, scores }) => ({
    ...flagMetrics(confusion(labels, pick(flags))),
    rocAuc: scores && rocAuc(labels, pick(scores)),
  }));
  const names = Object.keys(measured[0]) as (keyof Slice["metrics"])[];
  return {
    name,
    rows: members.length,
    vulnerable: labels.filter(Boolean).length,
    metrics: recordOf(names, (metric) => spreadOf(measured.map((run) => run[metric])).mean),
    pairs: pairs.length > 0 ? meanPairs(runs.map(({ flags }) => pairOutcomes(pairs, pick(flags)))) : null,
  };
}

function pooled(bands: Slices["length"], aucOf: (band: Slices["length"][number]) => number | null): number | null {
  let [sum, comparisons] = [0, 0];
  for (const band of bands) {
    const auc = aucOf(band);
    const weight = auc === null ? 0 : band.vulnerable * (band.rows - band.vulnerable);
    sum += weight * (auc ?? 0);
    comparisons += weight;
  }
  return ratio(sum, comparisons);
}

/** Length alone is scored in the direction that suits all bands best. */
function lengthBands(groups: readonly Group[], rows: ScoredRows, runs: readonly Outputs[]): Slices["length"] {
  const sorted = groups
    .map((group) => ({ group, length: mean(group.map((row) => rows.length[row])) }))
    .sort((a, b) => a.length - b.length);
  const edges = Array.from(
    { length: LENGTH_BANDS },
    (_, band) => sorted[Math.floor((band * sorted.length) / LENGTH_BANDS)].length,
  );
  const bands = groupBy(sorted, ({ length }) => edges.findLastIndex((edge) => length >= edge));
  const longerIsVulnerable = [...bands.values()].map((band) => {
    const members = band.map(({ group }) => group);
    const name = `${Math.floor(band[0].length)}–${Math.floor(band[band.length - 1].length)}`;
    const [labels, lengths] = [rows.label, rows.length].map((column) => members.flat().map((row) => column[row]));
    return { ...sliceOf(name, members, rows, runs), lengthRocAuc: rocAuc(labels, lengths) };
  });
  if ((pooled(longerIsVulnerable, (band) => band.lengthRocAuc) ?? 1) >= 0.5) return longerIsVulnerable;
  return longerIsVulnerable.map((band) => ({
    ...band,
    lengthRocAuc: band.lengthRocAuc === null ? null : 1 - band.lengthRocAuc,
  }));
}

/** A pair is never split: its halves share their CWEs and project, and are banded by their mean length. */
export function slicesOf(rows: ScoredRows, runs: readonly Outputs[]): Slices {
  const groups = [...groupBy(rows.label.keys(), (row) => rows.pair[row] ?? -1 - row).values()];
  const by = (column: readonly (string | string[] | null)[], unnamed: string) => {
    const namesOf = groups.map((group) => [...new Set(group.flatMap((row) => column[row] ?? []))]);
    if (namesOf.every((names) => names.length === 0)) return [];
    const named = groups.flatMap((group, i) =>
      (namesOf[i].length > 0 ? namesOf[i] : [unnamed]).map((name) => ({ name, group })),
    );
    const slices = [...groupBy(named, ({ name }) => name)].map(([name, members]) => {
      const own = members.map(({ group }) => group);
      return sliceOf(name, own, rows, runs);
    });
    return slices.sort((a, b) => b.vulnerable - a.vulnerable || b.rows - a.rows);
  };
  const length = rows.length.some(Boolean) ? lengthBands(groups, rows, runs) : [];
  return {
    cwe: by(rows.cwe, "no CWE"),
    project: by(rows.project, "no project"),
    length,
    withinLength: {
      rocAuc: pooled(length, (band) => band.metrics.rocAuc),
      lengthRocAuc: pooled(length, (band) => band.lengthRocAuc),
    },
  };
}
