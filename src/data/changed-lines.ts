import { diffArrays } from "diff";
import { InputError } from "../support/errors.js";
import { partnersOf } from "./partners.js";
import type { DataFile, Row } from "./row.js";

/** Lines count from 1 within a function, and only `\n` ends one. */
export function linesOf(func: string): string[] {
  return func.split("\n");
}

export interface ChangedLines {
  /** Lines of the vulnerable function, in rising order. None of them is blank. */
  lines: number[];
  /** Whether the fix only adds lines. */
  onlyInserts: boolean;
}

/**
 * The lines that a fix replaces or removes, and the first line with code after each insertion. Indentation and blank
 * lines are ignored, so a fix of nothing else changes no line.
 */
export function changedLines(vulnerable: string, fixed: string): ChangedLines {
  const [before, after] = [vulnerable, fixed].map((func) =>
    linesOf(func)
      .map((text, place) => ({ text: text.trim(), line: place + 1 }))
      .filter(({ text }) => text !== ""),
  );
  const parts = diffArrays(
    before.map(({ text }) => text),
    after.map(({ text }) => text),
  );
  const lines = new Set<number>();
  let passed = 0;
  for (const [place, { added, removed, count }] of parts.entries()) {
    const marked = removed ? count : added && !parts[place - 1]?.removed ? 1 : 0;
    for (const { line } of before.slice(passed, passed + marked)) lines.add(line);
    if (!added) passed += count;
  }
  return { lines: [...lines], onlyInserts: !parts.some(({ removed }) => removed) };
}

export interface TrueLines extends ChangedLines {
  /** The function after its fix, where the data has it. */
  fix?: string;
}

/** The stated lines that are not blank, each once and in rising order. */
export function withCode({ func, position }: Row, stated: readonly number[]): number[] {
  const texts = linesOf(func);
  const stray = stated.find((line) => texts[line - 1] === undefined);
  if (stray !== undefined) {
    throw new InputError(
      `Row ${position + 1} has no line ${stray}. Its \`lines\` must count from 1 within the function.`,
    );
  }
  return [...new Set(stated)].filter((line) => texts[line - 1].trim() !== "").sort((a, b) => a - b);
}

function partnerTexts(rows: readonly Row[]): (string | undefined)[] {
  return partnersOf(rows.map(({ pair }) => pair)).map((partner) => (partner === null ? undefined : rows[partner].func));
}

type Rows = Pick<DataFile<Row>, "rows" | "paired">;

/**
 * Each row's flaw lines: those that the dataset states, or else those that its fix changes. A row that is benign or has
 * neither gets null, so `lines` is never empty.
 *
 * Call `trueLines(file)` for a paired file. For a full file call `trueLines(split.full, split.paired)`, which looks up
 * each function's fix in the paired view by its text.
 */
export function trueLines(file: Rows, pairedView?: Rows): (TrueLines | null)[] {
  const inView = new Map<string, number>();
  const view = pairedView?.paired && !file.paired ? pairedView.rows : [];
  for (const [place, { func, label }] of view.entries()) if (label === 1 && !inView.has(func)) inView.set(func, place);
  const [ownFixes, viewFixes] = [file.paired ? file.rows : [], view].map(partnerTexts);
  return file.rows.map((row, position) => {
    if (row.label !== 1) return null;
    const place = inView.get(row.func) ?? -1;
    const fix = ownFixes[position] ?? row.fix ?? viewFixes[place];
    const changed = fix === undefined ? undefined : changedLines(row.func, fix);
    const stated = row.lines ?? view[place]?.lines;
    const lines = stated?.length ? withCode(row, stated) : (changed?.lines ?? []);
    return lines.length === 0 ? null : { lines, onlyInserts: changed?.onlyInserts ?? false, fix };
  });
}
