import { z } from "zod";
import { textOf } from "../data/field-values.js";
import type { DataFile, Row } from "../data/row.js";
import { mapValues, recordOf } from "../support/group-by.js";
import { lineFactsSchema } from "./lines.js";
import type { NamedColumns } from "./scores.js";
import { FORMAT_VERSION, formatVersion } from "./stored-json.js";

const columnsSchema = z.record(z.string(), z.array(z.string().nullable()));

/** What the training data covers. A list is absent where no training row has such a value. */
const trainingSchema = z.object({
  projects: z.array(z.string()).optional(),
  cwes: z.array(z.string()).optional(),
  lastDate: z.string().optional(),
});

/** What evaluation needs to know of a file's rows, by column. A row's position is its index. */
export const scoredRowsSchema = z.object({
  formatVersion,
  paired: z.boolean(),
  idx: z.array(z.string().nullable()),
  label: z.array(z.literal([0, 1])),
  pair: z.array(z.int().nullable()),
  commit: z.array(z.string().nullable()),
  project: z.array(z.string().nullable()),
  cwe: z.array(z.array(z.string())),
  /** The further columns that the command asked for, by their names. */
  metadata: columnsSchema.optional(),
  /** The columns whose groups are judged in place of the rows. */
  groupBy: columnsSchema.optional(),
  /** ISO 8601, or only a year where a CVE gave it. Absent where no row has one. */
  date: z.array(z.string().nullable()).optional(),
  /** Characters of the function. */
  length: z.array(z.int()),
  /** Its non-blank lines. Absent for rows without code, and in a study that was stored without them. */
  lineCounts: z.array(z.int()).optional(),
  /** The rows with a copy or near-copy in the training data. Absent where that data is unknown. */
  copies: z.array(z.int()).optional(),
  /** The rows with a copy or near-copy in the validation data. */
  copiesInValidation: z.array(z.int()).optional(),
  training: trainingSchema.optional(),
  /** The facts on each test row that has true lines. Absent where none has. */
  lineFacts: z.array(lineFactsSchema).optional(),
});
export type ScoredRows = z.infer<typeof scoredRowsSchema>;

/** A row's date, or else the year of its CVE. */
export function dateOf({ date, cves }: Row): string | null {
  return date ?? /CVE\W?(\d{4})\D/i.exec(String(cves))?.[1] ?? null;
}

/** Datasets write one project as `FFmpeg`, `ffmpeg` or `FFmpeg/FFmpeg`. */
export function projectKey(project: string): string {
  return project.toLowerCase().replace(/^.*\/(?=.)/, "");
}

export function trainingFacts(rows: readonly Row[]): ScoredRows["training"] {
  const distinct = (values: (string | null)[]) => {
    const known = [...new Set(values)].filter((value) => value !== null);
    return known.length > 0 ? known.sort() : undefined;
  };
  return {
    projects: distinct(rows.map(({ project }) => project && projectKey(project))),
    cwes: distinct(rows.flatMap(({ cwe }) => cwe)),
    lastDate: distinct(rows.map(dateOf))?.at(-1),
  };
}

function nonBlankLines(text: string): number {
  const restOfLine = /\S[^\n\r]*/g;
  let count = 0;
  while (restOfLine.test(text)) count++;
  return count;
}

export function scoredRows({ rows, paired }: Pick<DataFile, "rows" | "paired">): ScoredRows {
  const columns = [...new Set(rows.flatMap(({ metadata }) => (metadata ? Object.keys(metadata) : [])))];
  return {
    formatVersion: FORMAT_VERSION,
    paired,
    idx: rows.map((row) => row.idx),
    label: rows.map((row) => row.label),
    pair: rows.map((row) => row.pair),
    commit: rows.map((row) => row.commit),
    project: rows.map((row) => row.project),
    cwe: rows.map((row) => [...row.cwe]),
    ...(rows.some(dateOf) && { date: rows.map(dateOf) }),
    length: rows.map((row) => row.func.length),
    ...(rows.some((row) => row.func) && { lineCounts: rows.map((row) => nonBlankLines(row.func)) }),
    ...(columns.length > 0 && {
      metadata: recordOf(columns, (name) => rows.map((row) => textOf(row.metadata?.[name]))),
    }),
  };
}

/** Moves the columns to group by out of `metadata`, which then holds only those to slice by. */
export function withGroups(rows: ScoredRows, { groupBy, sliceBy = [] }: NamedColumns): ScoredRows {
  const { metadata = {} } = rows;
  if (!groupBy) return rows;
  const sliced = Object.keys(metadata).filter((name) => sliceBy.includes(name) || !groupBy.includes(name));
  const only = (names: readonly string[]) => recordOf(names, (name) => metadata[name]);
  return { ...rows, metadata: only(sliced), groupBy: only(groupBy) };
}

/** The rows that remain once the `unwanted` ones, and the other halves of their pairs, are removed. */
export function rowsWithout({ pair }: ScoredRows, unwanted: readonly number[]): number[] {
  const unitOf = (row: number) => pair[row] ?? -1 - row;
  const dropped = new Set(unwanted.map(unitOf));
  return [...pair.keys()].filter((row) => !dropped.has(unitOf(row)));
}

export function onlyRows(rows: ScoredRows, kept: readonly number[]): ScoredRows {
  const some = <Value>(column: readonly Value[]) => kept.map((row) => column[row]);
  return {
    formatVersion: FORMAT_VERSION,
    paired: rows.paired,
    idx: some(rows.idx),
    label: some(rows.label),
    pair: some(rows.pair),
    commit: some(rows.commit),
    project: some(rows.project),
    cwe: some(rows.cwe),
    date: rows.date && some(rows.date),
    training: rows.training,
    length: some(rows.length),
    lineCounts: rows.lineCounts && some(rows.lineCounts),
    metadata: rows.metadata && mapValues(rows.metadata, some),
  };
}
