import type { DataFile } from "../data/row.js";
import { spanOf } from "../metrics/metric-names.js";
import type { Period, Periods } from "../records/judgement.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { InputError } from "../support/errors.js";
import { clipped, estimateOf, pairedDraws } from "./measure.js";
import type { Field } from "./standings.js";
import { standingsOn } from "./standings.js";
import type { JudgeOptions } from "./tune.js";

/** Call it before long work. */
export function requireDates(files: readonly DataFile[]): void {
  if (files.some(({ rows }) => rows.some(({ date }) => date))) return;
  throw new InputError(
    `--cutoff needs dated rows, and ${files[0].path} has none. Name their column with --date-column.`,
  );
}

/** Each row's date, or its partner's if that is later: a pair is public only once its fix is. */
function datesOf({ date = [], pair }: ScoredRows): string[] {
  const ofPair = new Map<number, string>();
  for (const [row, id] of pair.entries()) {
    if (id !== null && (date[row] ?? "") > (ofPair.get(id) ?? "")) ofPair.set(id, date[row] ?? "");
  }
  return pair.map((id, row) => (id === null ? date[row] : ofPair.get(id)) ?? "");
}

/**
 * How each detector and baseline of a field does on the `kept` rows up to the end of the day or month `cutoff`, and on
 * those after it. The two periods are resampled apart. Empty where no row has a date.
 */
export function judgePeriods(
  test: ScoredRows,
  kept: readonly number[],
  field: Field,
  options: JudgeOptions,
): Periods[] {
  const { cutoff } = options;
  const dates = datesOf(test);
  const dated = kept.filter((row) => dates[row] !== "");
  if (!cutoff || dated.length === 0) return [];
  const isLate = (row: number) => dates[row].slice(0, cutoff.length) > cutoff;
  const [before, after] = [false, true].map((isAfter, side) => {
    const rows = dated.filter((row) => isLate(row) === isAfter);
    return rows.length > 0 ? standingsOn(test, rows, field, { ...options, seed: options.seed + side }) : null;
  });
  return [...field.detectors, ...field.baselines].map((_, index) => {
    const periodOf = (standings: typeof before): Period | null => {
      if (!standings) return null;
      const { figures, verdict } = standings.results[index];
      const { rows, vulnerable } = standings.set.facts;
      return {
        rows,
        vulnerable,
        metrics: figures.metrics,
        intervals: figures.intervals,
        pairs: figures.pairs,
        verdict,
      };
    };
    const [early, late] = [before, after].map((standings) => standings?.results[index]);
    const { metric } = (early ?? late)?.verdict ?? { metric: "rocAuc" as const };
    const [from, to] = [early, late].map((own) => own?.figures.metrics[metric] ?? null);
    const units = Math.min(before?.set.units.ofRarerClass ?? 0, after?.set.units.ofRarerClass ?? 0);
    const ofRuns = late?.sampled.measurements.map(
      ({ metrics }, run) => (metrics[metric] ?? 0) - (early?.sampled.measurements[run].metrics[metric] ?? 0),
    );
    const change =
      early && late && from !== null && to !== null
        ? estimateOf(to - from, pairedDraws(late.sampled, early.sampled, metric), units, [ofRuns ?? []])
        : null;
    return {
      cutoff,
      metric,
      before: periodOf(before),
      after: periodOf(after),
      change: change && clipped(change, -spanOf(metric), spanOf(metric)),
      undated: kept.length - dated.length,
    };
  });
}
