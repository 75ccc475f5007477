import type { Pair } from "./pairs.js";

/** What is true of a set's rows. */
export interface Truth {
  labels: Uint8Array;
  pairs: readonly Pair[];
}

/** What one run of a detector says of each row. Hard labels have flags alone. */
export interface Answers {
  flags: Uint8Array;
  /** What ranks the rows: the logit margin where there is one, since probabilities saturate. */
  scores: Float64Array | null;
  probabilities: Float64Array | null;
}
