import { closeSync, openSync, readSync } from "node:fs";

/** The bytes of a typed array, without a copy. */
export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

export interface ByteRange {
  start: number;
  length: number;
}

/** The bytes of a range, fewer where the file ends first. They start their own buffer, so any element type is aligned. */
export function readBytes(
  path: string,
  { start, length }: ByteRange,
  into = new ArrayBuffer(length),
): Buffer<ArrayBuffer> {
  const bytes = Buffer.from(into);
  const file = openSync(path, "r");
  try {
    let filled = 0;
    while (filled < length) {
      const count = readSync(file, bytes, filled, Math.min(length - filled, 2 ** 30), start + filled);
      if (count === 0) break;
      filled += count;
    }
    return bytes.subarray(0, filled);
  } finally {
    closeSync(file);
  }
}

/** float16 is a sign bit, 5 bits of exponent with a bias of 15, and 10 bits of fraction. */
export function halfValue(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24);
}
