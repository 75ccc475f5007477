/** A run of tokens that the encoder reads as one sequence, its special tokens included. */
export interface Segment {
  row: number;
  ids: Int32Array;
}

/** Segments laid end to end, with no padding. */
export interface PackedBatch {
  ids: Int32Array; // [tokens]
  positions: Int32Array; // [tokens]
  lengths: number[]; // [segments]
  /** Where each segment starts, then where the last one ends. */
  starts: Int32Array; // [segments + 1]
}

export function packBatch(segments: readonly Segment[], positionsOf: (ids: Int32Array) => Int32Array): PackedBatch {
  const lengths = segments.map((segment) => segment.ids.length);
  const starts = new Int32Array(segments.length + 1);
  for (const [index, length] of lengths.entries()) starts[index + 1] = starts[index] + length;
  const ids = new Int32Array(starts[segments.length]);
  const positions = new Int32Array(ids.length);
  for (const [index, segment] of segments.entries()) {
    ids.set(segment.ids, starts[index]);
    positions.set(positionsOf(segment.ids), starts[index]);
  }
  return { ids, positions, lengths, starts };
}

export function tokensIn(segments: readonly Segment[]): number {
  return segments.reduce((total, { ids }) => total + ids.length, 0);
}

/** Splits items, in order, into groups of at most `maxTokens` tokens. A longer item stands alone. */
export function splitByTokens<Item>(
  items: readonly Item[],
  tokensOf: (item: Item) => number,
  maxTokens: number,
): Item[][] {
  const groups: Item[][] = [];
  let room = 0;
  for (const item of items) {
    const tokens = tokensOf(item);
    if (tokens > room) {
      groups.push([]);
      room = maxTokens;
    }
    groups[groups.length - 1].push(item);
    room -= tokens;
  }
  return groups;
}
