import { stringify } from "csv-stringify/sync";
import { printable } from "../support/text.js";
import type { ScoredRows } from "./scored-rows.js";

/** What a judgement's figures were counted from. */
export interface JudgedRows {
  test: ScoredRows;
  /** Where a sample's rows lie in the whole file. */
  positions?: readonly number[];
  /** The rows that the metrics rest on, and those that the verdicts do. */
  kept: readonly number[];
  inVerdict: readonly number[];
  /** The scores as they were read, with NaN for an unanswered row, and the flags as they were judged. */
  runs: { name: string; run: number; scores: Float64Array; flags: ArrayLike<number> }[];
}

const HEADER = "set,detector,run,row,idx,label,leftOut,trainingCopy,inVerdict,unanswered,score,flag\n";

const cells = (...values: unknown[]) =>
  stringify([values], { eof: false, escape_formulas: true, cast: { string: printable, boolean: String } });

/** A CSV with a line for each row of each run, given out one run at a time. */
export function* judgedRowsCsv(sets: readonly (JudgedRows & { set: string })[]): Generator<string> {
  yield HEADER;
  for (const { set, test, positions, runs, ...behind } of sets) {
    const [kept, copies, inVerdict] = [behind.kept, test.copies, behind.inVerdict].map((rows) => new Set(rows));
    // These cells are the same in every run, so they are quoted only once, which saves most of the time.
    const marksOf = (row: number) => [!kept.has(row), test.copies && copies.has(row), inVerdict.has(row)];
    const ofRow = test.label.map((label, row) => cells(positions?.[row] ?? row, test.idx[row], label, ...marksOf(row)));
    for (const { name, run, scores, flags } of runs) {
      const ofRun = cells(set, name, run);
      const lines = ofRow.map((known, row) => {
        const unanswered = Number.isNaN(scores[row]);
        const flag = unanswered && !kept.has(row) ? "" : flags[row];
        return `${ofRun},${known},${unanswered},${unanswered ? "" : scores[row]},${flag}\n`;
      });
      yield lines.join("");
    }
  }
}
