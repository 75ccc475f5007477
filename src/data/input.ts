import { partnersOf } from "./partners.js";
import type { Row } from "./row.js";

/** All that a detector sees of a function when it predicts. */
export interface Input extends Pick<Row, "func" | "language"> {
  /** The commit message, for a model that reads commit context. */
  message?: string | null;
  /** The definitions beside it, nearest first, under `--context`. A detector gets no `file` or `line` of theirs. */
  context?: Row["context"];
}

/** What a detector is asked about. */
export interface InputRows {
  rows: readonly Input[];
}

/** What inputs are made from: a data file, or bare functions. */
export interface SourceRows {
  path?: string;
  rows: readonly (Input & Partial<Pick<Row, "label" | "pair">>)[];
}

/** Each row's input. Both halves of a pair get the pair's first message: one on a single half would give the label away. */
export function inputsOf({ rows }: SourceRows, commitContext = false): Input[] {
  if (!commitContext) return rows.map(({ func, language }) => ({ func, language }));
  const partners = partnersOf(rows.map(({ pair = null }) => pair));
  return rows.map(({ func, language }, place) => {
    const partner = partners[place] ?? place;
    const message = rows[Math.min(place, partner)].message ?? rows[Math.max(place, partner)].message;
    return { func, language, message };
  });
}
