import { createHash } from "node:crypto";
import { Cache } from "../support/cache.js";
import { messageOf } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import type { Tokenizer } from "./tokenizer.js";

/** Row r is `ids[offsets[r] … offsets[r + 1])`. */
export interface TokenTable {
  ids: Int32Array;
  offsets: Uint32Array;
}

/** A cached token table, with 16-bit ids where the vocabulary allows. Its rows were truncated at `limit`. */
interface TokenBlock {
  ids: Uint16Array | Int32Array;
  offsets: Uint32Array;
  limit: number;
}

interface TokenizeOptions {
  /** Keep only each row's first `limit` tokens, exactly those that the whole text gives. */
  limit?: number;
  onProgress?: OnProgress;
}

const BLOCK_ROWS = 2048;
const CACHE = new Cache<TokenBlock>("tokens", 4 * 2 ** 30);
/** Part of every key. Raise it when a block's layout, or the ids that a fingerprint stands for, change. */
const CACHE_VERSION = 2;

/**
 * The ids of many texts, with no specials around them. The distinct texts are sorted and cached on disk in blocks, so
 * the same entries serve a file in its own order and in the order in which a detector is asked about it.
 */
export async function tokenize(
  tokenizer: Tokenizer,
  texts: readonly string[],
  { limit = Number.POSITIVE_INFINITY, onProgress }: TokenizeOptions = {},
): Promise<TokenTable> {
  const distinct = [...new Set(texts)].sort();
  const idsOf = new Map<string, ArrayLike<number>>();
  const IdArray = tokenizer.vocabSize <= 1 << 16 ? Uint16Array : Int32Array;
  const writes: Promise<unknown>[] = [];
  for (let start = 0; start < distinct.length; start += BLOCK_ROWS) {
    const some = distinct.slice(start, start + BLOCK_ROWS);
    const key = cacheKey(tokenizer, some);
    const stored = await CACHE.read(key);
    const serves = stored && stored.limit >= limit;
    const rows = serves ? rowsOf(stored, limit) : await tokenizer.encode(some, limit);
    const block = { ...tableOf(rows, (length) => new IdArray(length)), limit };
    if (!serves) writes.push(CACHE.write(key, block).catch((error: unknown) => error));
    for (const [row, ids] of rowsOf(block, limit).entries()) idsOf.set(some[row], ids);
    onProgress?.({ type: "progress", task: "Tokenizing", done: idsOf.size, total: distinct.length, unit: "rows" });
  }
  const faults = await Promise.all(writes);
  if (writes.length > 0) faults.push(await CACHE.prune().catch((error: unknown) => error));
  const fault = faults.find(Boolean);
  if (fault) {
    const message = `Tokens are not cached, which only costs time. VULNASSAY_CACHE moves the cache. ${messageOf(fault)}`;
    onProgress?.({ type: "warning", message });
  }
  const rows = texts.map((text) => idsOf.get(text) as ArrayLike<number>);
  return tableOf(rows, (length) => new Int32Array(length));
}

function tableOf<Ids extends TokenBlock["ids"]>(rows: readonly ArrayLike<number>[], newIds: (length: number) => Ids) {
  const offsets = new Uint32Array(rows.length + 1);
  for (const [row, { length }] of rows.entries()) offsets[row + 1] = offsets[row] + length;
  const ids = newIds(offsets[rows.length]);
  for (const [row, own] of rows.entries()) ids.set(own, offsets[row]);
  return { ids, offsets };
}

/** The first `limit` ids of each row. */
function rowsOf({ ids, offsets }: TokenBlock, limit: number): ArrayLike<number>[] {
  return Array.from(offsets.subarray(1), (end, row) => ids.subarray(offsets[row], Math.min(end, offsets[row] + limit)));
}

function cacheKey(tokenizer: Tokenizer, texts: readonly string[]): string {
  const hash = createHash("sha256").update(`${CACHE_VERSION} ${tokenizer.fingerprint}`);
  for (const text of texts) hash.update(` ${text.length} `).update(text);
  return hash.digest("hex");
}
