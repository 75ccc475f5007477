import { readResults } from "../data/read-predictions.js";
import type { DataFile } from "../data/row.js";
import { takeSample } from "../datasets/take-sample.js";
import type { Predicted } from "../detectors/detector.js";
import { predictionsAt } from "../detectors/detector.js";
import { withOrigin } from "../detectors/saved-predictions.js";
import { InputError } from "../support/errors.js";
import type { GivenRun } from "./given-runs.js";
import type { Judging } from "./load-data.js";

/** Runs that were read before the data, since they hold it. */
export type ResultRuns = Map<GivenRun, Predicted>;

/**
 * Reads the labelled rows from files that hold the truth beside each prediction. All must have the same rows. Their
 * predictions are added to `runs`, cut to the rows that `--sample` will keep. Errors suggest `flag` as another source.
 */
export async function rowsOfResults(given: readonly GivenRun[], flag: string, options: Judging, runs: ResultRuns) {
  let first: DataFile | undefined;
  for (const run of given) {
    const { source, format } = run;
    if (typeof source !== "string" || run.logs)
      throw new InputError(`Give the labelled rows that were predicted: add ${flag}.`);
    const { data, predictions } = await readResults(source, { read: options.read, format }, flag);
    first ??= data;
    const row = firstDifference(first, data);
    if (row >= 0) {
      throw new InputError(
        `${first.path} and ${data.path} differ from row ${row + 1} in their labels, ids or code, so they may be of ` +
          `different functions. Give both the same rows in one order, or give the labelled rows with ${flag}.`,
      );
    }
    const predicted = withOrigin(source, predictions);
    // Without `whole`, the positions count among these rows, and not among those before `--where`.
    const sampled = takeSample({ ...first, whole: undefined }, options).whole?.positions;
    runs.set(run, sampled ? { ...predictionsAt(predicted, sampled), origin: predicted.origin } : predicted);
  }
  return first;
}

function firstDifference({ rows: a }: DataFile, { rows: b }: DataFile): number {
  const clash = (x: string | null, y: string | null) => Boolean(x && y && x !== y);
  const at = a.findIndex(
    ({ label, idx, func }, i) => label !== b[i]?.label || clash(idx, b[i].idx) || clash(func, b[i].func),
  );
  return at < 0 && b.length > a.length ? a.length : at;
}
