import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream";
import { CsvError, parse } from "csv-parse";
import { stringify } from "csv-stringify/sync";
import { z } from "zod";
import { RunError } from "../support/errors.js";
import { atomicWrite } from "../support/files.js";
import { unreadable } from "./formats/open-bytes.js";
import type { Predictions } from "./predictions/options.js";
import { remarksOn, rowRemarksSchema } from "./predictions/remarks.js";
import type { Row } from "./row.js";

/** The column name for a score that is not a probability, so that the file can be read back without `--scores`. */
const RANK_SCORE = "rank_score";

/** Predictions as a file holds them. Only scores on any scale may lack flags. */
export type Written = Predictions & { kind: "probability" | "any-scale" | "hard" };

export function isJsonLinesName(path: string): boolean {
  return /\.(jsonl|ndjson)$/i.test(path);
}

/**
 * Writes a line for each row, at full precision. The name chooses the form: `.jsonl` is JSON with the detector's
 * remarks, `.csv` is CSV with a header, and any other is PrimeVul's format. A row without an idx gets its position.
 */
export function writePredictionsFile(
  path: string,
  idx: readonly (string | null)[],
  predictions: Written,
): Promise<void> {
  const { kind, scores, flags } = predictions;
  const scoreKey = kind === "any-scale" ? RANK_SCORE : "score";
  const rows = idx.map((id, row) => {
    const [flag, score] = Number.isNaN(scores[row]) ? [null, null] : [flags?.[row], scores[row]];
    return { idx: id ?? String(row), ...(flags && { flag }), ...(kind !== "hard" && { [scoreKey]: score }) };
  });
  // Lines are made as they are written, since an LLM's answers may fill much of the memory.
  function* lines() {
    for (const [place, row] of rows.entries())
      yield `${JSON.stringify({ ...row, ...remarksOn(predictions, place) })}\n`;
  }
  if (isJsonLinesName(path)) return atomicWrite(path, lines());
  const header = ["idx", ...(flags ? ["flag"] : []), ...(kind === "hard" ? [] : [scoreKey])];
  const table = rows.map(({ idx, ...values }) => [inert(idx), ...Object.values(values)]);
  if (/\.csv$/i.test(path)) return atomicWrite(path, stringify([header, ...table]));
  // PrimeVul's format always has a probability, which for a yes or no is the flag again.
  const filled = table.map((cells) => (kind === "hard" ? [...cells, cells[1]] : cells).map((cell) => cell ?? "nan"));
  return atomicWrite(path, stringify(kind === "any-scale" ? [header, ...filled] : filled, { delimiter: "\t" }));
}

/**
 * Writes PrimeVul's predictions format: idx, flag and probability, tab-separated, with no header, unless the name ends in
 * `.csv` or `.jsonl`. `flags` holds each row's flag, or is the threshold that gives them.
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
  const given = typeof flags === "number" ? Uint8Array.from(probabilities, (p) => Number(p >= flags)) : flags;
  await writePredictionsFile(path, idx, { kind: "probability", scores: probabilities, flags: given });
}

const writtenLineSchema = z.strictObject({
  idx: z.string(),
  flag: z.literal([0, 1]).nullish(),
  score: z.number().nullish(),
  [RANK_SCORE]: z.number().nullish(),
  ...rowRemarksSchema.shape,
});

const WRITTEN_HEADER = /^idx(,flag|,flag,score|,score|([,\t]flag)?[,\t]rank_score)$/;

/** Whether a file has one of our headers, or holds nothing but our JSON lines. */
async function hasWrittenNames(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    for await (const line of file.readLines()) {
      if (WRITTEN_HEADER.test(line)) break;
      writtenLineSchema.parse(JSON.parse(line));
    }
    return true;
  } catch {
    return false;
  } finally {
    await file.close();
  }
}

/**
 * Whether a file is empty, or looks entirely like the output of `writePredictionsFile`. A table of true labels beside
 * some fraction has the same shape. So the flags must also follow a threshold, or else belong to the `predicted` rows
 * and differ from their labels.
 */
export async function looksLikePredictions(path: string, predicted?: () => Promise<readonly Row[]>): Promise<boolean> {
  const parser = parse({ delimiter: "\t", max_record_size: 1 << 16 });
  const flags: string[][] = [];
  let [highestUnflagged, lowestFlagged] = [0, 1];
  try {
    if (await hasWrittenNames(path)) return true;
    for await (const cells of pipeline(createReadStream(path), parser, () => {}) as AsyncIterable<string[]>) {
      const [id, flag, text] = cells;
      flags.push([id, flag]);
      if (cells.length === 3 && flag === "nan" && text === "nan") continue;
      const probability = Number(text);
      if (cells.length !== 3 || String(probability) !== text || !(probability >= 0 && probability <= 1)) return false;
      if (flag === "1") lowestFlagged = Math.min(lowestFlagged, probability);
      else if (flag === "0") highestUnflagged = Math.max(highestUnflagged, probability);
      else return false;
    }
  } catch (error) {
    if (error instanceof CsvError) return false;
    throw unreadable(path, error);
  }
  if (highestUnflagged <= lowestFlagged) return true;
  const rows = (await predicted?.()) ?? [];
  const areTheirs =
    rows.length === flags.length && rows.every(({ idx }, row) => inert(idx ?? String(row)) === flags[row][0]);
  return areTheirs && rows.some(({ label }, row) => label !== null && String(label) !== flags[row][1]);
}

/** A leading quote keeps a spreadsheet from running an id as a formula. Reading drops it again. */
function inert(id: string): string {
  return /^[=+\-@]/.test(id) && !/^-\d+$/.test(id) ? `'${id}` : id;
}
