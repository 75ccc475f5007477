import { mix } from "./code-tokens.js";

const SHINGLE = 5;
export const MIN_JACCARD = 0.8;

const BIN_BITS = 7;
const BINS = 1 << BIN_BITS;
/** Two sketches share one of 21 bands of 6 bins with chance 1 − (1 − J⁶)²¹, which is 0.998 at J = 0.8. */
const BANDS = 21;
const BAND_BINS = 6;
/** Five standard deviations below the 102 bins that agree at J = 0.8. */
const MIN_AGREEING_BINS = 80;
/** How many of a bucket's sequences in one part each is compared with. It keeps a crowded bucket's cost linear. */
const NEIGHBOURS = 8;

/** The hash of each run of five tokens, in order. */
function shingles(tokens: Int32Array, into: Int32Array): Int32Array {
  const count = Math.max(0, tokens.length - SHINGLE + 1);
  for (let i = 0; i < count; i++) {
    let hash = 0;
    for (let j = i; j < i + SHINGLE; j++) hash = Math.imul(hash ^ (hash >>> 15) ^ tokens[j], 0x9e3779b1);
    into[i] = hash;
  }
  return into.subarray(0, count);
}

const shingleSets = new WeakMap<Int32Array, Int32Array>();

/** The distinct token 5-grams' hashes, sorted. */
export function shingleSet(tokens: Int32Array): Int32Array {
  const known = shingleSets.get(tokens);
  if (known) return known;
  const sorted = shingles(tokens, new Int32Array(tokens.length)).sort();
  let count = 0;
  for (let i = 0; i < sorted.length; i++) {
    if (count === 0 || sorted[i] !== sorted[count - 1]) sorted[count++] = sorted[i];
  }
  const set = sorted.subarray(0, count);
  shingleSets.set(tokens, set);
  return set;
}

/** The Jaccard index |A ∩ B| / |A ∪ B| of two sequences' sets of token 5-grams, and 0 when both are empty. */
export function resemblance(first: Int32Array, second: Int32Array): number {
  const a = shingleSet(first);
  const b = shingleSet(second);
  let shared = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const difference = a[i] - b[j];
    if (difference === 0) shared++;
    if (difference <= 0) i++;
    if (difference >= 0) j++;
  }
  return shared === 0 ? 0 : shared / (a.length + b.length - shared);
}

/**
 * A MinHash sketch in O(n + k log k) rather than O(n k): each round hashes every element into one of the k bins,
 * and a bin keeps the least hash of the first round that reaches it.
 */
function sketch(elements: Int32Array, minima: Int32Array, filledIn: Int32Array): void {
  filledIn.fill(0);
  for (let round = 1, empty = BINS; empty > 0; round++) {
    const salt = mix(round);
    for (let i = 0; i < elements.length; i++) {
      const hash = mix(elements[i] ^ salt);
      const bin = hash & (BINS - 1);
      if (filledIn[bin] === 0) {
        filledIn[bin] = round;
        minima[bin] = hash;
        empty--;
      } else if (hash < minima[bin] && filledIn[bin] === round) minima[bin] = hash;
    }
  }
}

/** Finds the token sequences that are alike, by locality-sensitive hashing and an exact check of each candidate. */
export class SimilarSets {
  /** [BANDS, sequences] */
  private readonly bandKeys: Int32Array;
  /** [sequences, BINS]: eight bits of each minimum. */
  private readonly digests: Uint8Array;
  private readonly sketched: number[] = [];

  constructor(private readonly sequences: readonly Int32Array[]) {
    this.bandKeys = new Int32Array(BANDS * sequences.length);
    this.digests = new Uint8Array(BINS * sequences.length);
    const scratch = new Int32Array(sequences.reduce((longest, tokens) => Math.max(longest, tokens.length), 0));
    const minima = new Int32Array(BINS);
    const filledIn = new Int32Array(BINS);
    sequences.forEach((tokens, id) => {
      if (tokens.length < SHINGLE) return;
      sketch(shingles(tokens, scratch), minima, filledIn);
      this.store(id, minima);
    });
  }

  private store(id: number, minima: Int32Array): void {
    this.sketched.push(id);
    for (let bin = 0; bin < BINS; bin++) this.digests[id * BINS + bin] = minima[bin] >> BIN_BITS;
    for (let band = 0; band < BANDS; band++) {
      let key = 0;
      for (let bin = band * BAND_BINS; bin < (band + 1) * BAND_BINS; bin++) key = mix(key + minima[bin]);
      this.bandKeys[band * this.sequences.length + id] = key;
    }
  }

  /** Whether two sequences' resemblance is at least `MIN_JACCARD`. */
  alike(a: number, b: number): boolean {
    let agreeing = 0;
    for (let bin = 0; bin < BINS; bin++) {
      if (this.digests[a * BINS + bin] === this.digests[b * BINS + bin]) agreeing++;
    }
    return agreeing >= MIN_AGREEING_BINS && resemblance(this.sequences[a], this.sequences[b]) >= MIN_JACCARD;
  }

  /** Visits pairs that may be alike, some more than once. A sequence meets candidates from every part that has any. */
  forEachCandidate(partOf: (id: number) => number, visit: (a: number, b: number) => void): void {
    for (let band = 0; band < BANDS; band++) {
      for (const bucket of this.buckets(band)) {
        const parts: number[][] = [];
        for (const id of bucket) {
          parts[partOf(id)] ??= [];
          parts[partOf(id)].push(id);
        }
        const present = parts.filter(Boolean);
        for (const from of present) for (const to of present) visitNeighbours(from, to, band, visit);
      }
    }
  }

  /** The groups of two or more sequences that agree on a band. */
  private buckets(band: number): Iterable<number[]> {
    const keys = this.bandKeys.subarray(band * this.sequences.length);
    const mask = 2 ** Math.ceil(Math.log2(2 * this.sketched.length + 1)) - 1;
    const firsts = new Int32Array(mask + 1).fill(-1);
    const buckets = new Map<number, number[]>();
    for (const id of this.sketched) {
      let slot = keys[id] & mask;
      while (firsts[slot] >= 0 && keys[firsts[slot]] !== keys[id]) slot = (slot + 1) & mask;
      if (firsts[slot] < 0) firsts[slot] = id;
      else if (buckets.has(slot)) buckets.get(slot)?.push(id);
      else buckets.set(slot, [firsts[slot], id]);
    }
    return buckets.values();
  }
}

/** Each band starts further along `to`, so that a crowd's members meet others each time. */
function visitNeighbours(from: number[], to: number[], band: number, visit: (a: number, b: number) => void): void {
  const meetsAll = from.length <= NEIGHBOURS && to.length <= NEIGHBOURS;
  from.forEach((id, i) => {
    for (let step = 0; step < Math.min(NEIGHBOURS, to.length); step++) {
      const other = to[(i + band * NEIGHBOURS + step) % to.length];
      if (meetsAll ? id < other : id !== other) visit(id, other);
    }
  });
}
