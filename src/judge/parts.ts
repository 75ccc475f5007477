// The ways to divide a set's rows into slices. The halves of a pair always stay together.
import { valuesIn } from "../data/named-columns.js";
import type { DataFile } from "../data/row.js";
import { mean } from "../metrics/statistics.js";
import { dateOf, projectKey, type ScoredRows } from "../records/scored-rows.js";
import type { Shift } from "../records/slices.js";
import { InputError } from "../support/errors.js";
import { groupBy, mapValues } from "../support/group-by.js";

const LENGTH_BANDS = 5;
/** A part is tested against the others only if its rarer class spans this many commits, pairs or rows. */
export const FEWEST_UNITS = 10;

/** One slice of a set. `members` are indexes into the set's rows. */
export interface Part {
  name: string;
  members: number[];
  /** Its rows have no value in the column. */
  isBlank?: boolean;
}

/** The rows that must stay together: the two halves of each pair, and each unpaired row on its own. */
type Bundles = readonly number[][];

function bundlesOf({ label, pair }: ScoredRows): Bundles {
  return [...groupBy(label.keys(), (row) => pair[row] ?? -1 - row).values()];
}

/** A row is in the part of each value that it or its partner has. */
function partsBy(bundles: Bundles, column: readonly string[][], blank: string): Part[] {
  const named = bundles.flatMap((bundle) => {
    const names = [...new Set(bundle.flatMap((row) => column[row]))];
    return (names.length > 0 ? names : [null]).map((name) => ({ name, bundle }));
  });
  const parts = [...groupBy(named, ({ name }) => name)].map(([name, own]) => ({
    name: name ?? blank,
    members: own.flatMap(({ bundle }) => bundle),
    isBlank: name === null,
  }));
  return parts.every(({ isBlank }) => isBlank) ? [] : parts;
}

/** The parts by CWE, by project and by each further column. */
export function partsByColumn(rows: ScoredRows): Record<string, Part[]> {
  const bundles = bundlesOf(rows);
  // `length` and `withinLength` are taken in the JSON, so a user's column of either name is renamed.
  const further = Object.entries(rows.metadata ?? {}).map(([name, cells]): [string, string[][]] => [
    name === "length" || name === "withinLength" ? `${name} column` : name,
    cells.map(valuesIn),
  ]);
  const columns = { ...Object.fromEntries(further), cwe: rows.cwe, project: rows.project.map(valuesIn) };
  return mapValues(columns, (column, name) => partsBy(bundles, column, `no ${name === "cwe" ? "CWE" : name}`));
}

export function lengthBands(rows: ScoredRows): Part[] {
  const sorted = bundlesOf(rows)
    .map((bundle) => ({ bundle, length: mean(bundle.map((row) => rows.length[row])) }))
    .sort((a, b) => a.length - b.length);
  const edges = Array.from(
    { length: LENGTH_BANDS },
    (_, band) => sorted[Math.floor((band * sorted.length) / LENGTH_BANDS)].length,
  );
  return [...groupBy(sorted, ({ length }) => edges.findLastIndex((edge) => length >= edge)).values()].map((band) => ({
    name: `${Math.floor(band[0].length)}–${Math.floor(band[band.length - 1].length)}`,
    members: band.flatMap(({ bundle }) => bundle),
  }));
}

/** Two parts: the rows that resemble the training data, and those that are new. Either may be empty. */
export type Sides = Pick<Shift, "by" | "border" | "datedByCve" | "endOfTraining"> & { parts: Part[] };

/** `isNew` is null for the rows that belong to neither side. */
function twoParts(rows: ScoredRows, names: readonly string[], isNew: (bundle: number[]) => boolean | null): Part[] {
  const sides = groupBy(bundlesOf(rows), isNew);
  return names.map((name, side) => ({ name, members: sides.get(side === 1)?.flat() ?? [] }));
}

/** A row with several values is new only if training has none of them. */
function seenAndUnseen(rows: ScoredRows, by: "project" | "cwe", column: string[][], seen?: readonly string[]): Sides[] {
  if (!seen) return [];
  const [known, noun] = [new Set(seen), by === "cwe" ? "CWEs" : "projects"];
  const parts = twoParts(rows, [`seen ${noun}`, `unseen ${noun}`], (bundle) => {
    const values = bundle.flatMap((row) => column[row]);
    return values.length > 0 ? !values.some((value) => known.has(value)) : null;
  });
  return [{ by, parts }];
}

const isYear = (date: string | null | undefined) => date?.length === 4;

/**
 * The date that divides earlier rows from later ones. It is the end of the training data, if enough vulnerable rows lie
 * on each side of that. Otherwise it is the vulnerable rows' median date, but never their last.
 */
function borderOf({ date = [], label }: ScoredRows, endOfTraining = ""): string | undefined {
  const digits = date.some(isYear) || isYear(endOfTraining) ? 4 : 10;
  const dates = date.flatMap((day, row) => (day && label[row] ? day.slice(0, digits) : [])).sort();
  const end = endOfTraining.slice(0, digits);
  const later = dates.filter((day) => day > end).length;
  if (Math.min(later, dates.length - later) >= FEWEST_UNITS) return end;
  return dates.slice(0, Math.ceil(dates.length / 2)).findLast((day) => day !== dates.at(-1));
}

/**
 * Divides the rows at `border`. A pair takes its later half's date, since it is public only once its fix is. A row that
 * has only a year is on neither side if the border falls within that year.
 */
function earlierAndLater(rows: ScoredRows, border: string | undefined): Sides[] {
  const { date } = rows;
  if (!date || !border) return [];
  const parts = twoParts(rows, [`rows up to ${border}`, `rows after ${border}`], (bundle) => {
    const day = bundle
      .flatMap((row) => date[row] ?? [])
      .sort()
      .at(-1);
    const isCut = isYear(day) && border.startsWith(`${day}-`) && !`${day}-12-31`.startsWith(border);
    return day && !isCut ? day.slice(0, border.length) > border : null;
  });
  return [
    {
      by: "date",
      border,
      endOfTraining: rows.training?.lastDate?.slice(0, 10),
      datedByCve: date.filter(isYear).length,
      parts,
    },
  ];
}

/** Each way in which the rows can be new to a detector, as far as the training data and `cutoff` show. */
export function sidesOf(rows: ScoredRows, cutoff: string | undefined): Sides[] {
  const { training } = rows;
  const projects = rows.project.map((project) => (project ? [projectKey(project)] : []));
  return [
    ...seenAndUnseen(rows, "project", projects, training?.projects),
    ...seenAndUnseen(rows, "cwe", rows.cwe, training?.cwes),
    ...earlierAndLater(rows, cutoff ?? (training && borderOf(rows, training.lastDate))),
  ].filter(({ parts }) => parts.some(({ members }) => members.length > 0));
}

/** Refuses `--cutoff` on data without dates. Call it before any long work. */
export function requireDates(files: readonly DataFile[]): void {
  if (files.some(({ rows }) => rows.some(dateOf))) return;
  throw new InputError(
    `--cutoff needs dated rows, and ${files[0].path} has none. Name their column with --date-column, or that of their CVEs with --cve-column.`,
  );
}
