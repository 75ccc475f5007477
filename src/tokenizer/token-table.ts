/** Row r is `ids[offsets[r] … offsets[r + 1])`. */
export interface TokenTable {
  ids: Int32Array;
  offsets: Uint32Array;
}

/** Some consecutive rows of a table, compactly: in 16 bits an id where the vocabulary allows. */
export interface TokenBlock {
  lengths: Uint32Array;
  ids: Uint16Array | Int32Array;
}

export function idArrayFor(vocabSize: number): typeof Uint16Array | typeof Int32Array {
  return vocabSize <= 1 << 16 ? Uint16Array : Int32Array;
}

export function packBlock(rows: readonly ArrayLike<number>[], vocabSize: number): TokenBlock {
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
export function rowHeads({ lengths, ids }: TokenBlock, limit: number): ArrayLike<number>[] {
  let end = 0;
  return Array.from(lengths, (length) => {
    const start = end;
    end += length;
    return ids.subarray(start, start + Math.min(length, limit));
  });
}

export function joinBlocks(blocks: readonly TokenBlock[]): TokenTable {
  const ids = new Int32Array(blocks.reduce((sum, block) => sum + block.ids.length, 0));
  const offsets = new Uint32Array(blocks.reduce((sum, block) => sum + block.lengths.length, 1));
  let row = 0;
  for (const block of blocks) {
    ids.set(block.ids, offsets[row]);
    for (const length of block.lengths) {
      offsets[row + 1] = offsets[row] + length;
      row++;
    }
  }
  return { ids, offsets };
}
