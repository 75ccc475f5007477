import { z } from "zod";
import type { DataFile } from "../data/row.js";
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
  /** Characters of the function. */
  length: z.array(z.int()),
});
export type ScoredRows = z.infer<typeof scoredRowsSchema>;

export function scoredRows({ rows, paired }: Pick<DataFile, "rows" | "paired">): ScoredRows {
  return {
    formatVersion: FORMAT_VERSION,
    paired,
    idx: rows.map((row) => row.idx),
    label: rows.map((row) => row.label),
    pair: rows.map((row) => row.pair),
    commit: rows.map((row) => row.commit),
    project: rows.map((row) => row.project),
    cwe: rows.map((row) => [...row.cwe]),
    length: rows.map((row) => row.func.length),
  };
}
