import type { Predictions } from "../data/predictions/options.js";
import { flagsAt } from "../metrics/confusion.js";
import { marginsOf } from "../records/tuning.js";

interface Run {
  test: Predictions;
  valid?: Predictions;
}

/** A run's first three distinct scores, which is enough to tell whether it has only two. */
function firstValues({ test, valid }: Run): number[] {
  const values = new Set<number>();
  for (const scores of [test.scores, valid?.scores ?? []]) {
    for (const score of scores) if (!Number.isNaN(score) && values.add(score).size > 2) return [...values];
  }
  return [...values];
}

/** Whether two sets of flags agree on every row that was answered. */
export function agree({ scores }: Predictions, a: ArrayLike<number>, b: ArrayLike<number>): boolean {
  return scores.every((score, row) => Number.isNaN(score) || a[row] === b[row]);
}

/** A run's scores as yes and no, the higher of two values being yes. Null if it has more, or flags that disagree. */
export function yesOrNo(run: Run): Uint8Array | null {
  const { test } = run;
  if (test.kind === "hard") return flagsAt(test.scores, 1);
  const values = firstValues(run);
  if (values.length < 2) return test.flags ?? flagsAt(marginsOf(test), Number.MIN_VALUE);
  const answers = flagsAt(test.scores, Math.max(...values));
  return values.length === 2 && agree(test, answers, test.flags ?? answers) ? answers : null;
}

/** Whether a detector only answers yes or no. Constant scores do not count, so that they keep their probability. */
export function answersYesOrNo(runs: readonly Run[]): boolean {
  return runs.every(yesOrNo) && runs.some((run) => run.test.kind === "hard" || firstValues(run).length === 2);
}
