import type { Answers } from "../metrics/answers.js";
import { confusion, flagMetrics, ratio } from "../metrics/confusion.js";
import { pairOutcomes, pairsOf } from "../metrics/pairs.js";
import { rocAuc } from "../metrics/ranking.js";
import { mean } from "../metrics/statistics.js";
import type { ScoredRows } from "../records/scored-rows.js";
import type { Metrics, PairOutcomes } from "../records/scores.js";
import { groupBy } from "../support/group-by.js";

export interface Slice {
  name: string;
  rows: number;
  vulnerable: number;
  metrics: Pick<Metrics, keyof ReturnType<typeof flagMetrics> | "rocAuc">;
  pairs: PairOutcomes | null;
}

/** `lengthRocAuc` is what length alone still reaches inside the band, in the direction that suits all bands best. */
export type LengthBand = Slice & { lengthRocAuc: number | null };

export interface Slices {
  /** Those with the most vulnerable rows come first. A row with several CWEs is in each, and one with none in none. */
  cwe: Slice[];
  project: Slice[];
  /** Up to five bands of about equal size, from the shortest. */
  length: LengthBand[];
  /** ROC-AUC over the comparisons of two rows of one band, for the detector and for length alone. */
  withinLength: { rocAuc: number | null; lengthRocAuc: number | null };
}

const LENGTH_BANDS = 5;

function sliceOf(name: string, members: readonly number[], rows: ScoredRows, { flags, scores }: Answers): Slice {
  const pick = <T>(column: ArrayLike<T>) => members.map((row) => column[row]);
  const labels = pick(rows.label);
  const counts = confusion(labels, pick(flags));
  const pairs = pairsOf(labels, pick(rows.pair));
  return {
    name,
    rows: members.length,
    vulnerable: counts.tp + counts.fn,
    metrics: { ...flagMetrics(counts), rocAuc: scores && rocAuc(labels, pick(scores)) },
    pairs: pairs.length > 0 ? pairOutcomes(pairs, pick(flags)) : null,
  };
}

function lengthBands(groups: readonly number[][], rows: ScoredRows, answers: Answers): LengthBand[] {
  const lengthOf = (group: readonly number[]) => mean(group.map((row) => rows.length[row]));
  const sorted = groups.toSorted((a, b) => lengthOf(a) - lengthOf(b));
  const edges = Array.from({ length: LENGTH_BANDS }, (_, band) =>
    lengthOf(sorted[Math.floor((band * sorted.length) / LENGTH_BANDS)]),
  );
  const bands = groupBy(sorted, (group) => edges.findLastIndex((edge) => lengthOf(group) >= edge));
  const longerIsVulnerable = [...bands.values()].map((band) => {
    const members = band.flat();
    const name = `${Math.floor(lengthOf(band[0]))}–${Math.floor(lengthOf(band[band.length - 1]))}`;
    const [labels, lengths] = [rows.label, rows.length].map((column) => members.map((row) => column[row]));
    return { ...sliceOf(name, members, rows, answers), lengthRocAuc: rocAuc(labels, lengths) };
  });
  if ((pooled(longerIsVulnerable, (band) => band.lengthRocAuc) ?? 1) >= 0.5) return longerIsVulnerable;
  return longerIsVulnerable.map((band) => ({
    ...band,
    lengthRocAuc: band.lengthRocAuc === null ? null : 1 - band.lengthRocAuc,
  }));
}

function pooled(bands: readonly LengthBand[], aucOf: (band: LengthBand) => number | null): number | null {
  let [sum, comparisons] = [0, 0];
  for (const band of bands) {
    const auc = aucOf(band);
    const weight = auc === null ? 0 : band.vulnerable * (band.rows - band.vulnerable);
    sum += weight * (auc ?? 0);
    comparisons += weight;
  }
  return ratio(sum, comparisons);
}

/** A pair is never split: its halves share their CWEs and project, and are banded by their mean length. */
export function slicesOf(rows: ScoredRows, answers: Answers): Slices {
  const groups = [...groupBy(rows.label.keys(), (row) => rows.pair[row] ?? -1 - row).values()];
  const by = (namesOf: (row: number) => string | string[] | null) => {
    const named = groups.flatMap((group) =>
      [...new Set(group.flatMap((row) => namesOf(row) ?? []))].map((name) => ({ name, group })),
    );
    return [...groupBy(named, ({ name }) => name)]
      .map(([name, members]) =>
        sliceOf(
          name,
          members.flatMap(({ group }) => group),
          rows,
          answers,
        ),
      )
      .sort((a, b) => b.vulnerable - a.vulnerable || b.rows - a.rows);
  };
  const length = lengthBands(groups, rows, answers);
  return {
    cwe: by((row) => rows.cwe[row]),
    project: by((row) => rows.project[row]),
    length,
    withinLength: {
      rocAuc: pooled(length, (band) => band.metrics.rocAuc),
      lengthRocAuc: pooled(length, (band) => band.lengthRocAuc),
    },
  };
}
