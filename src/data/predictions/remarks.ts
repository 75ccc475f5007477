import { z } from "zod";

/** One finding of a static analyser in a function. The higher its `severity`, the worse. */
export const toolFindingSchema = z.object({ rule: z.string(), line: z.int().nullable(), severity: z.number() });
export type ToolFinding = z.infer<typeof toolFindingSchema>;

/** What a detector may say of each row besides its score and its flag. */
export interface Remarks {
  /** The lines that it names, the most suspect first. They count from 1. */
  lines?: readonly (readonly number[])[];
  /** An LLM's own words. */
  responses?: readonly string[];
  /** An analyser's findings, the most severe first, and whether it failed to parse the row. */
  findings?: readonly (readonly ToolFinding[])[];
  unparsed?: readonly boolean[];
}

/** One row's remarks, as a line of a predictions file holds them. */
export const rowRemarksSchema = z.object({
  lines: z.array(z.int()).readonly().optional(),
  response: z.string().optional(),
  findings: z.array(toolFindingSchema).readonly().optional(),
  unparsed: z.boolean().optional(),
});
type RowRemarks = z.infer<typeof rowRemarksSchema>;

export function remarksOn({ lines, responses, findings, unparsed }: Remarks, row: number): RowRemarks {
  return { lines: lines?.[row], response: responses?.[row], findings: findings?.[row], unparsed: unparsed?.[row] };
}

export function remarksFrom(rows: readonly RowRemarks[]): Remarks {
  const has = (key: keyof RowRemarks) => rows.some((row) => row[key] !== undefined);
  return {
    ...(has("lines") && { lines: rows.map(({ lines = [] }) => lines) }),
    ...(has("response") && { responses: rows.map(({ response = "" }) => response) }),
    ...(has("findings") && { findings: rows.map(({ findings = [] }) => findings) }),
    ...(has("unparsed") && { unparsed: rows.map(({ unparsed = false }) => unparsed) }),
  };
}

export function hasRemarks({ lines, responses, findings }: Remarks): boolean {
  return Boolean(lines ?? responses ?? findings);
}
