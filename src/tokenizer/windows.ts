/** The special tokens around the text of each window. */
export interface SpecialTokens {
  /** Such as `<s>` and a prefix. Either list may be empty. */
  opening: readonly number[];
  closing: readonly number[];
  /** The token that stands for an empty text when both lists are empty, since a model needs at least one token. */
  blank?: number;
}

/** The tokens of text that a window holds: its length, less its special tokens. */
export function windowSize(maxLength: number, { opening, closing }: SpecialTokens): number {
  return maxLength - opening.length - closing.length;
}

/**
 * A text of `tokens` tokens is cut into windows of `size`, each of which repeats the last quarter of the one before.
 * The last one ends with the text, and may be short.
 */
function stride(size: number): number {
  return size - Math.floor(size / 4);
}

export function windowCount(tokens: number, size: number): number {
  return 1 + Math.max(0, Math.ceil((tokens - size) / stride(size)));
}

export function windowAt(ids: Int32Array, size: number, index: number): Int32Array {
  const start = index * stride(size);
  return ids.subarray(start, start + size);
}

/**
 * At most `most` of `count` windows, evenly spaced from the `phase` in [0, 1). Over phases, every window is equally
 * likely, and two texts of about one length get about the same places from one phase.
 */
export function sampleWindows(count: number, most: number, phase: number): number[] {
  const taken = Math.min(count, most);
  const first = Math.floor(phase * count);
  return Array.from({ length: taken }, (_, index) => Math.floor((first + index * count) / taken));
}

/** The phase whose sample holds the window ⌊place⌋. The fraction of `place` chooses among the samples that do. */
export function phaseThrough(place: number, count: number, most: number): number {
  const taken = Math.min(count, most);
  return ((Math.floor(place * taken) % count) + 0.5) / count;
}
