import { z } from "zod";
import type { DataFile } from "../data/row.js";
import { mapValues, recordOf } from "../support/group-by.js";
import { lineFactsSchema } from "./lines.js";
import { FORMAT_VERSION, formatVersion } from "./stored-json.js";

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
  metadata: z.record(z.string(), z.array(z.string().nullable())).optional(),
  /** ISO 8601. Absent where no row has one. */
  date: z.array(z.string().nullable()).optional(),
  /** Characters of the function. */
  length: z.array(z.int()),
  /** The rows with a copy or near-copy in the training data. Absent where that data is unknown. */
  copies: z.array(z.int()).optional(),
  /** Those with one in the validation data. */
  copiesInValidation: z.array(z.int()).optional(),
  /** Of a test set's rows that have true lines. Absent where none has. */
  lineFacts: z.array(lineFactsSchema).optional(),
});
export type ScoredRows = z.infer<typeof scoredRowsSchema>;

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
    ...(rows.some((row) => row.date) && { date: rows.map((row) => row.date) }),
    length: rows.map((row) => row.func.length),
    ...(columns.length > 0 && {
      metadata: recordOf(columns, (name) => rows.map((row) => row.metadata?.[name] ?? null)),
    }),
  };
}

/** The rows that are left without the `unwanted` ones and the other halves of their pairs. */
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
    length: some(rows.length),
    metadata: rows.metadata && mapValues(rows.metadata, some),
  };
}
