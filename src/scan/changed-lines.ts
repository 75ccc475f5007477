import { diffArrays } from "diff";
import type { FoundFunction } from "../languages/language.js";
import { groupBy } from "../support/group-by.js";

/** A diff takes time in the square of its changed lines. Past this many, every line counts as changed. */
const LONGEST_DIFF = 5000;

/** Gives each function its lines that a diff of its file adds, or without any those that follow a removal. */
export function withChangedLines<Found extends FoundFunction>(functions: Found[], before: string[], after: string[]) {
  const [added, afterRemoval] = [new Set<number>(), new Set<number>()];
  const parts = diffArrays(before, after, { maxEditLength: LONGEST_DIFF });
  let line = 1;
  for (const part of parts ?? [{ added: true, removed: false, count: after.length }]) {
    if (part.removed) afterRemoval.add(line);
    else for (const end = line + part.count; line < end; line++) if (part.added) added.add(line);
  }
  return functions.map((found) => {
    const own = Array.from({ length: found.endLine - found.line + 1 }, (_, at) => found.line + at);
    const changed = own.some((line) => added.has(line)) ? added : afterRemoval;
    return { ...found, changedLines: own.filter((line) => changed.has(line)) };
  });
}

/**
 * Makes a function that gives the lines which a new file had before it was renamed, or none. As in git, it was renamed
 * if over half its lines are those of a file that is gone.
 */
export function renameFinder(gone: readonly string[]): (lines: readonly string[]) => string[] {
  const holders = new Map<string, number[]>();
  for (const [file, text] of gone.entries()) {
    for (const line of new Set(text.split("\n"))) if (!holders.get(line)?.push(file)) holders.set(line, [file]);
  }
  return (lines) => {
    const shared = new Int32Array(gone.length);
    for (const [line, copies] of groupBy(lines, (line) => line))
      for (const file of holders.get(line) ?? []) shared[file] += copies.length;
    const most = shared.reduce((a, b) => Math.max(a, b), 0);
    return most > lines.length / 2 ? gone[shared.indexOf(most)].split("\n") : [];
  };
}
