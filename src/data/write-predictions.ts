import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { CsvError, parse } from "csv-parse";
import { stringify } from "csv-stringify/sync";
import { RunError } from "../support/errors.js";
import { atomicWrite } from "../support/files.js";
import { unreadable } from "./formats/open-bytes.js";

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

/** Whether a file is empty, or every line of it is an id, a flag and a probability, as `writePredictions` writes. */
export async function looksLikePredictions(path: string): Promise<boolean> {
  const parser = parse({ delimiter: "\t", max_record_size: 1 << 16 });
  // A threshold gave the flags, which tells them from a table of true labels and some other fraction.
  let [highestUnflagged, lowestFlagged] = [0, 1];
  try {
    for await (const cells of pipeline(createReadStream(path), parser, () => {}) as AsyncIterable<string[]>) {
      const [, flag, text] = cells;
      const probability = Number(text);
      if (cells.length !== 3 || String(probability) !== text || !(probability >= 0 && probability <= 1)) return false;
      if (flag === "1") lowestFlagged = Math.min(lowestFlagged, probability);
      else if (flag === "0") highestUnflagged = Math.max(highestUnflagged, probability);
      else return false;
    }
    return highestUnflagged <= lowestFlagged;
  } catch (error) {
    if (error instanceof CsvError) return false;
    throw unreadable(path, error);
  }
}

/** A leading quote keeps a spreadsheet from running an id as a formula. Reading drops it again. */
function inert(id: string): string {
  return /^[=+\-@]/.test(id) && !/^-\d+$/.test(id) ? `'${id}` : id;
}
