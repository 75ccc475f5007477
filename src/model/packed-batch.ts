/** A run of tokens that the encoder reads as one sequence, its special tokens included. */
export interface Segment {
  row: number;
  ids: Int32Array;
  /** For a line scorer: the line of each token, from 1, or 0 for a token that is no code. */
  lines?: Int32Array;
}

/** Segments laid end to end, with no padding. */
export interface PackedBatch {
  ids: Int32Array; // [tokens]
  positions: Int32Array; // [tokens]
  segmentOfToken: Int32Array; // [tokens]
  lengths: number[]; // [segments]
  longest: number;
  /** Where each segment starts, then where the last one ends. */
  starts: Int32Array; // [segments + 1]
  /** The token that the classifier reads, counted within its segment. */
  pooled: number[]; // [segments]
}

/** What an architecture says of one segment. */
export interface Layout {
  positions(ids: Int32Array): Int32Array;
  pooledToken(ids: Int32Array): number;
}

export function packBatch(segments: readonly Segment[], layout: Layout): PackedBatch {
  const texts = segments.map(({ ids }) => ids);
  const lengths = texts.map((text) => text.length);
  const starts = new Int32Array(texts.length + 1);
  for (const [index, length] of lengths.entries()) starts[index + 1] = starts[index] + length;
  const [ids, positions, segmentOfToken] = [0, 1, 2].map(() => new Int32Array(starts[texts.length]));
  for (const [index, text] of texts.entries()) {
    ids.set(text, starts[index]);
    positions.set(layout.positions(text), starts[index]);
    segmentOfToken.fill(index, starts[index], starts[index + 1]);
  }
  const longest = lengths.reduce((a, b) => Math.max(a, b));
  return { ids, positions, segmentOfToken, lengths, longest, starts, pooled: texts.map(layout.pooledToken) };
}

export function tokensIn(segments: readonly Segment[]): number {
  return segments.reduce((total, { ids }) => total + ids.length, 0);
}

/**
 * Splits items, in order, into groups. `roomOf` gives a group's capacity from its first item. An item that exceeds it
 * gets a group of its own.
 */
export function splitToFit<Item>(
  items: readonly Item[],
  sizeOf: (item: Item) => number,
  roomOf: (first: Item) => number,
): Item[][] {
  const groups: Item[][] = [];
  let room = 0;
  for (const item of items) {
    const size = sizeOf(item);
    if (size > room) {
      groups.push([]);
      room = roomOf(item);
    }
    groups[groups.length - 1].push(item);
    room -= size;
  }
  return groups;
}

/**
 * Splits items into groups that take at most `maxSlots` tokens once padded to their longest segment. Otherwise one long
 * row would make every short row in its batch as costly as itself.
 */
export function splitByPadding<Item>(
  items: readonly Item[],
  segmentsOf: (item: Item) => Segment[],
  maxSlots: number,
): Item[][] {
  const longest = (item: Item) => segmentsOf(item).reduce((most, { ids }) => Math.max(most, ids.length), 0);
  const longestFirst = items.toSorted((a, b) => longest(b) - longest(a));
  const segmentsIn = (item: Item) => segmentsOf(item).length;
  return splitToFit(longestFirst, segmentsIn, (first) => maxSlots / longest(first));
}
