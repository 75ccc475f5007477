import type { Answers } from "../metrics/answers.js";
import { type Logits, readLogits } from "../records/logits.js";
import { runFiles } from "../records/run-record.js";
import type { ScoredRows } from "../records/scored-rows.js";
import type { SetScores } from "../records/scores.js";
import { studyFiles } from "../records/study-record.js";
import { checkedMargins, scoreViews, tunedAnswers } from "./score-run.js";
import type { FinishedRun, SavedStudy } from "./study-runs.js";

/** Rows that a study's runs are judged on: a scored set, or a part of one. */
export interface SetSource {
  name: string;
  /** The scored set that it is a part of. */
  partOf?: string;
  rows: ScoredRows;
  read(run: FinishedRun): Promise<{ answers: Answers; scores: SetScores }>;
}

function logitsOf({ folder }: SavedStudy, { run }: FinishedRun, set: string): Promise<Logits> {
  return readLogits(runFiles(studyFiles(folder).run(run)).logits(set));
}

export function wholeSet(saved: SavedStudy, name: string): SetSource {
  const rows = saved.rows[name];
  const read = async (run: FinishedRun) => {
    const scores = run.record.scores.sets[name];
    return { scores, answers: tunedAnswers(checkedMargins(name, rows, await logitsOf(saved, run, name)), scores) };
  };
  return { name, rows, read };
}

/** A set without the `seen` rows and their partners. Null unless both classes are left. */
export function unseenPart(saved: SavedStudy, partOf: string, seen: readonly number[]): SetSource | null {
  const whole = saved.rows[partOf];
  const unitOf = (row: number) => whole.pair[row] ?? -1 - row;
  const seenUnits = new Set(seen.map(unitOf));
  const kept = [...whole.label.keys()].filter((row) => !seenUnits.has(unitOf(row)));
  if (new Set(kept.map((row) => whole.label[row])).size < 2) return null;

  const name = `${partOf}.unseen`;
  const rows = onlyRows(whole, kept);
  const read = async (run: FinishedRun) => {
    const all = await logitsOf(saved, run, partOf);
    const sets = { [name]: rows };
    const logits: Record<string, Logits> = {
      [name]: Float64Array.from(kept.flatMap((row) => [all[2 * row], all[2 * row + 1]])),
    };
    for (const set of new Set(["valid", run.record.scores.sets[partOf].fittedOn])) {
      [sets[set], logits[set]] = [saved.rows[set], await logitsOf(saved, run, set)];
    }
    const scores = scoreViews(sets, logits, saved.study.scoring).sets[name];
    return { scores, answers: tunedAnswers(checkedMargins(name, rows, logits[name]), scores) };
  };
  return { name, partOf, rows, read };
}

function onlyRows(rows: ScoredRows, kept: readonly number[]): ScoredRows {
  const some = <Value>(column: readonly Value[]) => kept.map((row) => column[row]);
  return {
    ...rows,
    idx: some(rows.idx),
    label: some(rows.label),
    pair: some(rows.pair),
    commit: some(rows.commit),
    project: some(rows.project),
    cwe: some(rows.cwe),
    length: some(rows.length),
  };
}
