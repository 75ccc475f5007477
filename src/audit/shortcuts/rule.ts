import type { LabelledRow } from "../../data/row.js";

export interface Example {
  row: LabelledRow;
  tokens: Int32Array;
}

/** A way to guess the label without understanding the code. */
export interface Rule {
  /** What a high score, and a low one, says of a row, as in `longer` and `shorter`. */
  high: string;
  low: string;
  score(example: Example): number;
}
