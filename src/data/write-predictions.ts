import { stringify } from "csv-stringify/sync";
import { RunError } from "../support/errors.js";
import { atomicWrite } from "../support/files.js";

/**
 * Writes PrimeVul's predictions format: idx, flag and probability, tab-separated, with no header, at full precision.
 * A row without an idx gets its position. `flags` holds each row's flag, or is the threshold that gives them.
 */
export async function writePredictions(
  path: string,
  idx: readonly (string | null)[],
  probabilities: Float64Array,
  flags: Uint8Array | number,
): Promise<void> {
  if (idx.length !== probabilities.length) {
    throw new RangeError(`writePredictions: ${idx.length} ids for ${probabilities.length} probabilities`);
  }
  const broken = probabilities.findIndex((p) => !(p >= 0 && p <= 1));
  if (broken >= 0) {
    throw new RunError(`Could not write ${path}: row ${broken + 1} has the probability ${probabilities[broken]}.`);
  }
  const flagOf = (i: number) => (typeof flags === "number" ? Number(probabilities[i] >= flags) : flags[i]);
  const lines = idx.map((id, i) => [inert(id ?? String(i)), flagOf(i), probabilities[i]]);
  await atomicWrite(path, stringify(lines, { delimiter: "\t" }));
}

/** A leading quote keeps a spreadsheet from running an id as a formula. Reading drops it again. */
function inert(id: string): string {
  return /^[=+\-@]/.test(id) && !/^-\d+$/.test(id) ? `'${id}` : id;
}
