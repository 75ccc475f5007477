import { readFile, stat } from "node:fs/promises";
import { findFunctions, type Parsed } from "../languages/c/find-functions.js";
import type { SourceFault } from "../records/scan.js";
import { codeOf } from "../support/errors.js";

const SOURCE_NAME = /\.(?:[ch]|cc|hh|[chit]pp|[chit]xx|[ch]\+\+|cppm|inl|tcc|cuh?|ino)$/i;
export const LARGEST_SOURCE = 16 * 2 ** 20;

export function isSourceName(name: string): boolean {
  return SOURCE_NAME.test(name);
}

export function unreadable(error: unknown): SourceFault {
  const code = codeOf(error);
  if (!code) throw error;
  return { cause: "unreadable", detail: code === "EACCES" ? "permission is denied" : `reading it failed with ${code}` };
}

/** A file's bytes, or why they are not to be had. */
export async function readSource(location: Buffer): Promise<Buffer | SourceFault> {
  try {
    const stats = await stat(location);
    // Opening a pipe would wait for ever.
    if (!stats.isFile()) return { cause: "unreadable", detail: "it is a pipe, a socket or a device" };
    if (stats.size > LARGEST_SOURCE)
      return { cause: "too-large", detail: `it is over ${LARGEST_SOURCE / 2 ** 20} MiB` };
    return await readFile(location);
  } catch (error) {
    return unreadable(error);
  }
}

/** Lines end in `\n` whatever the file has, as they do in over 99% of PrimeVul's functions. */
export async function parseSource(bytes: Buffer): Promise<Parsed> {
  if (bytes.includes(0)) {
    return { functions: [], fault: { cause: "binary", detail: "it has NUL bytes; if it is UTF-16, save it as UTF-8" } };
  }
  return findFunctions(new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n"));
}
