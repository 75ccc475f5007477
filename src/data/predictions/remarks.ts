import { z } from "zod";
import { changesSchema } from "../excerpt.js";

/** One finding of a static analyser in a function. The higher its `severity`, the worse. */
export const toolFindingSchema = z.object({ rule: z.string(), line: z.int().nullable(), severity: z.number() });
export type ToolFinding = z.infer<typeof toolFindingSchema>;

/** A known fix that a function lacks. The CVE and the commit are null where its dataset does not name them. */
const fixMatchSchema = z.object({
  cve: z.string().nullable(),
  commit: z.string().nullable(),
  /** The function's lines that the fix would change, from 1 and in rising order. */
  lines: z.array(z.int()),
  /** The name of the function that was fixed, where that is not this one's. */
  madeIn: z.string().optional(),
  /** The fix, as it was made in its own function. */
  fix: changesSchema,
});
export type FixMatch = z.infer<typeof fixMatchSchema>;

/** What a detector may say of each row besides its score and its flag. */
export interface Remarks {
  /** The lines that it names, the most suspect first. They count from 1. */
  lines?: readonly (readonly number[])[];
  /** An LLM's own words. */
  responses?: readonly string[];
  /** An analyser's findings, the most severe first, and whether it failed to parse the row. */
  findings?: readonly (readonly ToolFinding[])[];
  unparsed?: readonly boolean[];
  /** The known fixes that the row lacks. */
  matches?: readonly (readonly FixMatch[])[];
}

/** One row's remarks, as a line of a predictions file holds them. */
export const rowRemarksSchema = z.object({
  lines: z.array(z.int()).readonly().optional(),
  response: z.string().optional(),
  findings: z.array(toolFindingSchema).readonly().optional(),
  unparsed: z.boolean().optional(),
  matches: z.array(fixMatchSchema).readonly().optional(),
});
type RowRemarks = z.infer<typeof rowRemarksSchema>;

export function remarksOn({ lines, responses, findings, unparsed, matches }: Remarks, row: number): RowRemarks {
  return {
    lines: lines?.[row],
    response: responses?.[row],
    findings: findings?.[row],
    unparsed: unparsed?.[row],
    matches: matches?.[row],
  };
}

export function remarksFrom(rows: readonly RowRemarks[]): Remarks {
  const has = (key: keyof RowRemarks) => rows.some((row) => row[key] !== undefined);
  return {
    ...(has("lines") && { lines: rows.map(({ lines = [] }) => lines) }),
    ...(has("response") && { responses: rows.map(({ response = "" }) => response) }),
    ...(has("findings") && { findings: rows.map(({ findings = [] }) => findings) }),
    ...(has("unparsed") && { unparsed: rows.map(({ unparsed = false }) => unparsed) }),
    ...(has("matches") && { matches: rows.map(({ matches = [] }) => matches) }),
  };
}

export function hasRemarks({ lines, responses, findings }: Remarks): boolean {
  return Boolean(lines ?? responses ?? findings);
}
