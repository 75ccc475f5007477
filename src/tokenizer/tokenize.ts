import { messageOf } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { cacheKey, readCachedTokens, writeCachedTokens } from "./token-cache.js";
import { joinBlocks, packBlock, type TokenBlock, type TokenTable } from "./token-table.js";
import type { Tokenizer } from "./tokenizer.js";

export type { TokenTable };

interface TokenizeOptions {
  /** Keep only each row's first `limit` tokens, exactly those that the whole text gives. */
  limit?: number;
  onProgress?: OnProgress;
}

const BLOCK_ROWS = 1024;

/** The ids of many texts, with no specials around them. The result is cached on disk, by tokenizer and texts. */
export async function tokenize(
  tokenizer: Tokenizer,
  texts: readonly string[],
  { limit = Number.POSITIVE_INFINITY, onProgress }: TokenizeOptions = {},
): Promise<TokenTable> {
  const key = cacheKey(tokenizer, texts);
  const cached = await readCachedTokens(key, limit, tokenizer.vocabSize);
  if (cached) return joinBlocks(cached);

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
  return joinBlocks(blocks);
}
