import { createHash } from "node:crypto";
import { readdir, readFile, utimes } from "node:fs/promises";
import { bytesOf } from "../support/bytes.js";
import { prune } from "../support/cache.js";
import { messageOf } from "../support/errors.js";
import { atomicWrite, cacheFolder } from "../support/files.js";
import type { OnProgress } from "../support/progress.js";
import type { Tokenizer } from "./tokenizer.js";

/** Row r is `ids[offsets[r] … offsets[r + 1])`. */
export interface TokenTable {
  ids: Int32Array;
  offsets: Uint32Array;
}

interface TokenizeOptions {
  /** Keep only each row's first `limit` tokens, exactly those that the whole text gives. */
  limit?: number;
  onProgress?: OnProgress;
}

const BLOCK_ROWS = 1024;

/**
 * The ids of many texts, with no specials around them. They are cached on disk by the tokenizer and the set of texts,
 * so one entry serves a file in its own order and in the order in which a detector is asked about it.
 */
export async function tokenize(
  tokenizer: Tokenizer,
  texts: readonly string[],
  options: TokenizeOptions = {},
): Promise<TokenTable> {
  const distinct = [...new Set(texts)].sort();
  const found = await rowsOf(tokenizer, distinct, options);
  const idsOf = new Map(distinct.map((text, row) => [text, found[row].subarray(0, options.limit)]));
  const rows = texts.map((text) => idsOf.get(text) as Ids);
  const offsets = offsetsOf(rows);
  const ids = new Int32Array(offsets[rows.length]);
  for (const [row, own] of rows.entries()) ids.set(own, offsets[row]);
  return { ids, offsets };
}

/** A row, in 16 bits an id where the vocabulary allows. */
type Ids = Uint16Array | Int32Array;

function offsetsOf(rows: readonly Ids[]): Uint32Array {
  const offsets = new Uint32Array(rows.length + 1);
  for (const [row, { length }] of rows.entries()) offsets[row + 1] = offsets[row] + length;
  return offsets;
}

/** Rows from the cache may be longer than `limit`. */
async function rowsOf(tokenizer: Tokenizer, texts: readonly string[], options: TokenizeOptions): Promise<Ids[]> {
  const { limit = Number.POSITIVE_INFINITY, onProgress } = options;
  const key = cacheKey(tokenizer, texts);
  const IdArray = tokenizer.vocabSize <= 1 << 16 ? Uint16Array : Int32Array;
  const entry = await readEntry(key, limit);
  if (entry) {
    const offsets = new Uint32Array(entry.buffer, entry.byteOffset, texts.length + 1);
    const ids = new IdArray(entry.buffer, entry.byteOffset + offsets.byteLength, offsets[texts.length]);
    return texts.map((_, row) => ids.subarray(offsets[row], offsets[row + 1]));
  }

  const rows: Ids[] = [];
  const report = () =>
    onProgress?.({ type: "progress", task: "Tokenizing", done: rows.length, total: texts.length, unit: "rows" });
  for (let start = 0; start < texts.length; start += BLOCK_ROWS) {
    report();
    for (const ids of await tokenizer.encode(texts.slice(start, start + BLOCK_ROWS), limit))
      rows.push(new IdArray(ids));
  }
  report();
  await writeEntry(`${key}.${limit}.tokens`, rows).catch((error: unknown) => {
    const message = `Tokens are not cached, which only costs time. VULNASSAY_CACHE moves the cache. ${messageOf(error)}`;
    onProgress?.({ type: "warning", message });
  });
  return rows;
}

/** Part of every key. Raise it when the layout, or the ids that a fingerprint stands for, change. */
const CACHE_VERSION = 2;
/** Past this size, the entries used longest ago go. */
const MAX_CACHE_BYTES = 4 * 2 ** 30;
const CHECKSUM_BYTES = 32;

/** An entry is the file `<key>.<limit>.tokens`: a table's offsets and ids, then the SHA-256 of its name and those. */
const ENTRY_NAME = /^([0-9a-f]{64})\.(\d+|Infinity)\.tokens$/;

function cacheKey(tokenizer: Tokenizer, texts: readonly string[]): string {
  const hash = createHash("sha256").update(`${CACHE_VERSION} ${tokenizer.fingerprint}`);
  for (const text of texts) hash.update(` ${text.length} `).update(text);
  return hash.digest("hex");
}

/** Any sound entry that was cut at `limit` or later serves. An unreadable or damaged one counts as absent. */
async function readEntry(key: string, limit: number): Promise<Buffer<ArrayBuffer> | null> {
  const names = await readdir(cacheFolder("tokens")).catch(() => []);
  const limits = names
    .map((name) => ENTRY_NAME.exec(name))
    .flatMap((match) => (match?.[1] === key && Number(match[2]) >= limit ? [Number(match[2])] : []));
  for (const stored of limits.sort((a, b) => a - b)) {
    const name = `${key}.${stored}.tokens`;
    const entry = await readFile(cacheFolder("tokens", name)).catch(() => null);
    if (!entry?.subarray(-CHECKSUM_BYTES).equals(checksumOf(name, [entry.subarray(0, -CHECKSUM_BYTES)]))) continue;
    await utimes(cacheFolder("tokens", name), new Date(), new Date()).catch(() => {});
    return entry;
  }
  return null;
}

/** Writers need no lock: each renames a whole file into place, and all write the same bytes. */
async function writeEntry(name: string, rows: readonly Ids[]): Promise<void> {
  const parts = [offsetsOf(rows), ...rows].map(bytesOf);
  function* blocks() {
    for (let at = 0; at < parts.length; at += BLOCK_ROWS) yield Buffer.concat(parts.slice(at, at + BLOCK_ROWS));
    yield checksumOf(name, parts);
  }
  await atomicWrite(cacheFolder("tokens", name), blocks());
  await prune(cacheFolder("tokens"), ENTRY_NAME, MAX_CACHE_BYTES);
}

function checksumOf(name: string, parts: Uint8Array[]): Buffer {
  return parts.reduce((hash, part) => hash.update(part), createHash("sha256").update(name)).digest();
}
