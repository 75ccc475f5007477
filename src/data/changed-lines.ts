import { diffArrays } from "diff";

/** Lines count from 1 within a function, and only `\n` ends one. */
export function linesOf(func: string): string[] {
  return func.split("\n");
}

export interface ChangedLines {
  /** Of the vulnerable function, in rising order. */
  lines: number[];
  /** Whether the fix replaces and removes nothing. */
  onlyInserts: boolean;
}

/** The lines that a fix replaces or removes, and the first line with code after each insertion. Indentation is ignored. */
export function changedLines(vulnerable: string, fixed: string): ChangedLines {
  const [before, after] = [vulnerable, fixed].map((func) => linesOf(func).map((line) => line.trim()));
  const parts = diffArrays(before, after);
  const lines = new Set<number>();
  let passed = 0;
  for (const [place, { added, removed, count }] of parts.entries()) {
    if (removed) for (let line = passed + 1; line <= passed + count; line++) lines.add(line);
    if (!added) passed += count;
    else if (!parts[place - 1]?.removed) lines.add(before.findIndex((text, at) => at >= passed && text !== "") + 1);
  }
  return {
    lines: [...lines].filter((line) => before[line - 1]).sort((a, b) => a - b),
    onlyInserts: parts.every(({ removed, value }) => !removed || value.every((text) => text === "")),
  };
}
