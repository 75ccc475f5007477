import { readFile } from "node:fs/promises";
import { bytesOf } from "../support/bytes.js";
import { codeOf, DamageError } from "../support/errors.js";
import { atomicWrite } from "../support/files.js";

/** [rows, 2] in row order: the benign logit, then the vulnerable one. */
export type Logits = Float64Array;

/** z₁ − z₀ of each row: the log-odds that it is vulnerable. */
export function margins(logits: Logits): Float64Array {
  return Float64Array.from({ length: logits.length / 2 }, (_, row) => logits[2 * row + 1] - logits[2 * row]);
}

/** Margins as logits, with a benign logit of 0. */
export function logitsOf(margins: ArrayLike<number>): Logits {
  return Float64Array.from({ length: 2 * margins.length }, (_, index) => (index % 2 ? margins[index >> 1] : 0));
}

const HEADER_BYTES = 128;

function npyHeader(rows: number): Buffer {
  const description = `{'descr': '<f8', 'fortran_order': False, 'shape': (${rows}, 2), }`;
  const length = HEADER_BYTES - 10;
  const header = `\x93NUMPY\x01\x00${String.fromCharCode(length)}\x00${description.padEnd(length - 1)}\n`;
  return Buffer.from(header, "latin1");
}

/** Writes NumPy's `.npy` format, so that `numpy.load` opens it. */
export function writeLogits(path: string, logits: Logits): Promise<void> {
  return atomicWrite(path, [npyHeader(logits.length / 2), bytesOf(logits)]);
}

export async function readLogits(path: string, rows: number): Promise<Logits> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw codeOf(error) === "ENOENT" ? new DamageError(path, "it is missing") : error;
  });
  if (bytes.length !== HEADER_BYTES + 16 * rows || !bytes.subarray(0, HEADER_BYTES).equals(npyHeader(rows))) {
    throw new DamageError(path, `it does not hold the logits of ${rows} rows`);
  }
  return new Float64Array(new Uint8Array(bytes.subarray(HEADER_BYTES)).buffer);
}
