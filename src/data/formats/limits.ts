import { getHeapStatistics } from "node:v8";
import { InputError } from "../../support/errors.js";

/** The limits on one file. The largest real datasets have about 2 million rows or 11 GB, and gzip to about a tenth. */
export const LIMITS = {
  rows: 5_000_000,
  bytes: 16 * 2 ** 30,
  /** How many times its size a packed file may unpack to, once that is over `smallBytes`. */
  expansion: 100,
  smallBytes: 2 ** 30,
  /** The share of Node's heap that rows may fill. V8 aborts the process some way before all of it is used. */
  heapShare: 0.8,
};

/** The part of the heap that holds only new objects. */
const YOUNG_BYTES = 48 << 20;
const gibibytes = (bytes: number) => `${bytes / 2 ** 30} GiB`;

export function checkRows(path: string, rows: number): void {
  if (rows <= LIMITS.rows) return;
  const limit = LIMITS.rows.toLocaleString("en");
  throw new InputError(`${path} is over the limit of ${limit} rows in a file. Take a sample of its rows.`);
}

/** The most that a file of this size may unpack to. */
export function mostUnpacked(size: number): number {
  return Math.min(LIMITS.bytes, LIMITS.expansion * size);
}

/**
 * Refuses a file that would unpack to more than the limit. So far, the first `share` of its `size` bytes has given
 * `unpacked` bytes. The rest is assumed to unpack at that rate, since reaching the limit itself would take a minute.
 */
export function checkUnpacked(path: string, unpacked: number, size: number, share = 1): void {
  if (unpacked <= LIMITS.smallBytes || unpacked <= share * mostUnpacked(size)) return;
  const cause =
    unpacked > share * LIMITS.expansion * size
      ? `unpacks to over ${gibibytes(LIMITS.smallBytes)}, and past the limit of ${LIMITS.expansion} times its size. If it is real data, store it unpacked`
      : `is over the limit of ${gibibytes(LIMITS.bytes)} in a file, when unpacked. Leave out the columns that you don't need, or take a sample of its rows`;
  throw new InputError(`${path} ${cause}.`);
}

/** Refuses a file whose rows, with `comingBytes` more, would not fit in the heap. */
export function checkHeap(path: string, comingBytes = 0): void {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  if (used + comingBytes <= LIMITS.heapShare * (limit - YOUNG_BYTES)) return;
  const megabytes = Math.round(limit / 2 ** 20);
  throw new InputError(
    `The rows of ${path} do not fit in Node's memory limit of ${megabytes} MB. ` +
      `Raise it, as with NODE_OPTIONS=--max-old-space-size=${4 * megabytes}, or take a sample of the rows.`,
  );
}
