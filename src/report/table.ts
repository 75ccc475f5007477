import type { Interval } from "../metrics/inference.js";
import type { Spread } from "../metrics/statistics.js";
import type { Verdict } from "../records/verdict.js";
import { type Estimated, formatEstimate, formatInterval, formatMetric, formatShare, formatSpread } from "./format.js";
import { plainText, type Text } from "./inline.js";

type Value = string | number | null;

export interface Cell {
  /** As people read it. */
  text: string;
  /** The same with its code and links, for the formats that have them. */
  rich?: Text;
  /** Unrounded, one for each of its column's `fields`. The first one sorts. */
  values: Value[];
  level?: Verdict["level"];
  /** The best of its column. */
  bold?: boolean;
}

export interface Heading {
  header: string;
  /** For a table that is short of room. */
  short?: string;
  /** Its columns in CSV. */
  fields: string[];
  /** A `word` stays on one line and `prose` may wrap. */
  kind: "word" | "prose" | "number";
}

export type Column<Row> = Heading & { cell: (row: Row) => Cell };

/** What names a table or a figure. */
export interface Captioned {
  /** Its file's name, without the extension. */
  name: string;
  title: string;
  caption: string;
  synthetic?: boolean;
  /** Terms to explain that neither its caption nor its headers spell out. */
  mentions?: string[];
}

export interface Table extends Captioned {
  /** Where its files lie within `tables/`. */
  folder?: "slices";
  /** The name of the folder or page that it is written to, for its LaTeX label. */
  report?: string;
  headings: Heading[];
  rows: Cell[][];
  /** How many of the first columns name a row. By default one. */
  names?: number;
  /** The first column names a group of rows. */
  grouped?: boolean;
  /** How many of the last columns a terminal leaves out where they do not fit. */
  optional?: number;
  /** Makes it searchable on a page, with a menu for each column named here. */
  filters?: string[];
  /** Whether each row is greyed on a page, as a published figure's is. */
  muted?: boolean[];
  /** Whether each row stands out on a page. A cell must say why, since the files have no marks. */
  marked?: boolean[];
  /** For each row, the id by which a link leads to it. */
  ids?: (string | null)[];
  /** Only the table to quote has this: each row's label, marks and group heading, for LaTeX that fits a paper's column. */
  outline?: { heading?: string; label: string; marks: string }[];
  /** Further columns that only its CSV has. */
  csvOnly?: Pick<Table, "headings" | "rows"> | null;
  /** The note under the table. */
  note?: string;
}

/** The caption of a table's file. */
export function fullCaption({ title, caption, synthetic }: Table): string {
  return `${title}${synthetic ? " (synthetic data)" : ""}. ${caption}`.trimEnd();
}

/** Null where there are no rows. A column given as `false` is left out. Only a page needs a name and a title. */
export function tableOf<Row>(
  about: Partial<Omit<Table, "headings" | "rows">>,
  rows: readonly Row[],
  given: (Column<Row> | false)[],
): Table | null {
  if (rows.length === 0) return null;
  const columns = given.filter((column) => column !== false);
  const cells = rows.map((row) => columns.map(({ cell }) => cell(row)));
  return { name: "", title: "", caption: "", ...about, headings: columns, rows: cells };
}

export function textColumn<Row>(
  header: string,
  get: (row: Row) => Text | null,
  kind: "word" | "prose" = "word",
): Column<Row> {
  const cell = (rich: Text | null): Cell =>
    rich === null ? { text: "", values: [null] } : { text: plainText(rich), values: [plainText(rich)], rich };
  return { header, fields: [header], kind, cell: (row) => cell(get(row)) };
}

export function numberColumn<Row>(
  header: string,
  get: (row: Row) => number | null | undefined,
  format: (value: number) => string = formatMetric,
): Column<Row> {
  const cell = (value: number | null) => ({ text: value === null ? "–" : format(value), values: [value] });
  return { header, fields: [header], kind: "number", cell: (row) => cell(get(row) ?? null) };
}

export function countColumn<Row>(header: string, get: (row: Row) => number | null | undefined): Column<Row> {
  return numberColumn(header, get, (count) => count.toLocaleString("en", { maximumFractionDigits: 1 }));
}

export function shareColumn<Row>(header: string, get: (row: Row) => number | null | undefined): Column<Row> {
  return numberColumn(header, get, formatShare);
}

export function spreadColumn<Row>(header: string, get: (row: Row) => Spread): Column<Row> {
  const cell = (spread: Spread) => ({ text: formatSpread(spread), values: [spread.mean, spread.sd] });
  return { header, fields: [header, `${header} sd`], kind: "number", cell: (row) => cell(get(row)) };
}

export function intervalColumn<Row>(header: string, get: (row: Row) => Interval | undefined): Column<Row> {
  const cell = (interval?: Interval) => ({ text: formatInterval(interval), values: interval ?? [null, null] });
  return { header, fields: [`${header} low`, `${header} high`], kind: "number", cell: (row) => cell(get(row)) };
}

export function estimateColumn<Row>(
  header: string,
  get: (row: Row) => Estimated | null | undefined,
  format: (value: Estimated | null) => string = formatEstimate,
): Column<Row> {
  const cell = (value: Estimated | null) => ({
    text: format(value),
    values: [value?.estimate ?? null, ...(value?.interval ?? [null, null])],
  });
  const fields = [header, `${header} low`, `${header} high`];
  return { header, fields, kind: "number", cell: (row) => cell(get(row) ?? null) };
}

export function verdictColumn<Row>(get: (row: Row) => Verdict): Column<Row> {
  const cell = ({ label, level }: Verdict) => ({ text: label, values: [label], level });
  return { header: "Verdict", fields: ["Verdict"], kind: "word", cell: (row) => cell(get(row)) };
}

/** The count of each key that has one, beside its words. */
export function countTable<Key extends string>(
  header: string[],
  counts: Record<Key, number>,
  words: Record<Key, string>,
) {
  const keys = (Object.keys(words) as Key[]).filter((key) => counts[key] > 0);
  return tableOf({}, keys, [countColumn(header[0], (key) => counts[key]), textColumn(header[1], (key) => words[key])]);
}
