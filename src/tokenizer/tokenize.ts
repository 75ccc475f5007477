import { createHash } from "node:crypto";
import { type FileHandle, open, readdir, utimes } from "node:fs/promises";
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

/** Some consecutive rows of a table, compactly: in 16 bits an id where the vocabulary allows. */
interface TokenBlock {
  lengths: Uint32Array;
  ids: Uint16Array | Int32Array;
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
  const rows = (await blocksOf(tokenizer, distinct, options)).flatMap((block) => rowHeads(block, Infinity));
  const idsOf = new Map(distinct.map((text, row) => [text, rows[row]]));
  return tableOf(texts.map((text) => idsOf.get(text) as ArrayLike<number>));
}

async function blocksOf(
  tokenizer: Tokenizer,
  texts: readonly string[],
  { limit = Number.POSITIVE_INFINITY, onProgress }: TokenizeOptions,
): Promise<TokenBlock[]> {
  const key = cacheKey(tokenizer, texts);
  const cached = await readCachedTokens(key, limit, tokenizer.vocabSize);
  if (cached) return cached;

  const blocks: TokenBlock[] = [];
  const report = (done: number) =>
    onProgress?.({ type: "progress", task: "Tokenizing", done, total: texts.length, unit: "rows" });
  for (let start = 0; start < texts.length; start += BLOCK_ROWS) {
    report(start);
    blocks.push(packBlock(await tokenizer.encode(texts.slice(start, start + BLOCK_ROWS), limit), tokenizer.vocabSize));
  }
  report(texts.length);
  await writeCachedTokens(key, limit, blocks).catch((error: unknown) => {
    const message = `Tokens are not cached, which only costs time. VULNASSAY_CACHE moves the cache. ${messageOf(error)}`;
    onProgress?.({ type: "warning", message });
  });
  return blocks;
}

function idArrayFor(vocabSize: number): typeof Uint16Array | typeof Int32Array {
  return vocabSize <= 1 << 16 ? Uint16Array : Int32Array;
}

function packBlock(rows: readonly ArrayLike<number>[], vocabSize: number): TokenBlock {
  const lengths = Uint32Array.from(rows, (row) => row.length);
  const ids = new (idArrayFor(vocabSize))(lengths.reduce((sum, length) => sum + length, 0));
  let filled = 0;
  for (const row of rows) {
    ids.set(row, filled);
    filled += row.length;
  }
  return { lengths, ids };
}

/** The first `limit` ids of each row of a block. */
function rowHeads({ lengths, ids }: TokenBlock, limit: number): ArrayLike<number>[] {
  let end = 0;
  return Array.from(lengths, (length) => {
    const start = end;
    end += length;
    return ids.subarray(start, start + Math.min(length, limit));
  });
}

function tableOf(rows: readonly ArrayLike<number>[]): TokenTable {
  const offsets = new Uint32Array(rows.length + 1);
  for (const [row, { length }] of rows.entries()) offsets[row + 1] = offsets[row] + length;
  const ids = new Int32Array(offsets[rows.length]);
  for (const [row, own] of rows.entries()) ids.set(own, offsets[row]);
  return { ids, offsets };
}

/** Part of every key. Raise it when the layout, or the ids that a fingerprint stands for, change. */
const CACHE_VERSION = 1;
/** Past this size, the entries used longest ago go. */
const MAX_CACHE_BYTES = 4 * 2 ** 30;
const CHECKSUM_BYTES = 32;

/**
 * An entry is the file `<key>.<limit>.tokens`: blocks, each as its row and id counts, lengths and ids, and then the
 * SHA-256 of the file's name and all of that.
 */
const ENTRY_NAME = /^([0-9a-f]{64})\.(\d+|Infinity)\.tokens$/;

function cacheKey(tokenizer: Tokenizer, texts: readonly string[]): string {
  const hash = createHash("sha256").update(`${CACHE_VERSION} ${tokenizer.fingerprint}`);
  for (const text of texts) hash.update(` ${text.length} `).update(text);
  return hash.digest("hex");
}

/** Any sound entry that was cut at `limit` or later serves. An unreadable or damaged one counts as absent. */
async function readCachedTokens(key: string, limit: number, vocabSize: number): Promise<TokenBlock[] | null> {
  const names = await readdir(cacheFolder("tokens")).catch(() => []);
  const limits = names
    .map((name) => ENTRY_NAME.exec(name))
    .flatMap((match) => (match?.[1] === key && Number(match[2]) >= limit ? [Number(match[2])] : []));
  for (const stored of limits.sort((a, b) => a - b)) {
    const name = entryName(key, stored);
    const blocks = await readEntry(name, limit, vocabSize).catch(() => null);
    if (!blocks) continue;
    await utimes(cacheFolder("tokens", name), new Date(), new Date()).catch(() => {});
    return blocks;
  }
  return null;
}

/** Writers need no lock: each renames a whole file into place, and all write the same bytes. */
async function writeCachedTokens(key: string, limit: number, blocks: readonly TokenBlock[]): Promise<void> {
  const name = entryName(key, limit);
  const parts = blocks.flatMap(({ lengths, ids }) => [Uint32Array.of(lengths.length, ids.length), lengths, ids]);
  const checksum = parts.reduce((hash, part) => hash.update(part), createHash("sha256").update(name)).digest();
  await atomicWrite(cacheFolder("tokens", name), [...parts.map((part) => new Uint8Array(part.buffer)), checksum]);
  await prune(cacheFolder("tokens"), ENTRY_NAME, MAX_CACHE_BYTES);
}

function entryName(key: string, limit: number): string {
  return `${key}.${limit}.tokens`;
}

async function readEntry(name: string, limit: number, vocabSize: number): Promise<TokenBlock[] | null> {
  const file = await open(cacheFolder("tokens", name));
  try {
    return await readBlocks(file, name, limit, vocabSize);
  } finally {
    await file.close();
  }
}

async function readBlocks(file: FileHandle, name: string, limit: number, vocabSize: number) {
  const IdArray = idArrayFor(vocabSize);
  const hash = createHash("sha256").update(name);
  let left = (await file.stat()).size - CHECKSUM_BYTES;
  const fill = async <T extends Uint32Array | Uint16Array | Int32Array>(array: T): Promise<T> => {
    await file.read(array, 0, array.byteLength);
    hash.update(array);
    left -= array.byteLength;
    return array;
  };
  const blocks: TokenBlock[] = [];
  while (left > 0) {
    const [rows, count] = await fill(new Uint32Array(2));
    if (rows * Uint32Array.BYTES_PER_ELEMENT + count * IdArray.BYTES_PER_ELEMENT > left) return null;
    const block = { lengths: await fill(new Uint32Array(rows)), ids: await fill(new IdArray(count)) };
    if (block.lengths.reduce((sum, length) => sum + length, 0) !== count) return null;
    blocks.push(block.lengths.some((length) => length > limit) ? packBlock(rowHeads(block, limit), vocabSize) : block);
  }
  const { buffer: checksum } = await file.read(Buffer.alloc(CHECKSUM_BYTES), 0, CHECKSUM_BYTES);
  return hash.digest().equals(checksum) ? blocks : null;
}
