import type { DataFile } from "../data/row.js";
import { minus, testOf } from "../metrics/inference.js";
import type { Period, Periods } from "../records/judgement.js";
import type { ScoredRows } from "../records/scored-rows.js";
import { InputError } from "../support/errors.js";
import { type Comparisons, compareOn, type Entrants } from "./comparisons.js";
import { verdictMetric } from "./rivals.js";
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
 * How each detector and baseline does on the `kept` rows up to the end of the day or month `cutoff`, and on
 * those after it. The two periods are resampled apart. Empty where no row has a date.
 */
export function judgePeriods(
  test: ScoredRows,
  kept: readonly number[],
  entrants: Entrants,
  options: JudgeOptions,
): Periods[] {
  const { cutoff } = options;
  const dates = datesOf(test);
  const dated = kept.filter((row) => dates[row] !== "");
  if (!cutoff || dated.length === 0) return [];
  const isLate = (row: number) => dates[row].slice(0, cutoff.length) > cutoff;
  const [before, after] = [false, true].map((isAfter, side) => {
    const rows = dated.filter((row) => isLate(row) === isAfter);
    return rows.length > 0 ? compareOn(test, rows, entrants, { ...options, seed: options.seed + side }) : null;
  });
  const units = Math.min(...[before, after].map((side) => side?.set.units.ofRarerClass ?? 0));
  return [...entrants.detectors, ...entrants.baselines].map((entrant, place) => {
    const periodOf = (side: Comparisons | null): Period | null => {
      if (!side) return null;
      const { figures, verdict } = side.results[place];
      const { rows, metrics, intervals, pairs } = figures;
      return { rows, vulnerable: side.set.facts.vulnerable, metrics, intervals, pairs, verdict };
    };
    const metric = verdictMetric(entrant);
    const [early, late] = [before, after].map((side) => side?.results[place].sampled.resampled[metric]);
    // The same runs are on both sides, so what matters is how their changes spread.
    const seeds = early && late ? [late.seeds[0].map((value, run) => value - early.seeds[0][run])] : [];
    const change = early && late ? testOf({ ...minus(late, early), seeds }, units) : null;
    return {
      cutoff,
      metric,
      before: periodOf(before),
      after: periodOf(after),
      change,
      undated: kept.length - dated.length,
    };
  });
}
