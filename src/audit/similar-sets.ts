import { withRoom } from "../support/with-room.js";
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
/**
 * Each sequence is compared with this many of its bucket from each part, which keeps a crowded bucket's cost linear.
 */
const NEIGHBOURS = 8;

let scratch: Int32Array = new Int32Array(0);

/** The hash of each run of five tokens, in order. The next call overwrites them. */
function shingles(tokens: Int32Array): Int32Array {
  scratch = withRoom(scratch, tokens.length);
  const hashes = scratch.subarray(0, Math.max(0, tokens.length - SHINGLE + 1));
  for (let i = 0; i < hashes.length; i++) {
    // Written out, this is twice as fast as a loop.
    hashes[i] = extend(
      extend(extend(extend(extend(0, tokens[i]), tokens[i + 1]), tokens[i + 2]), tokens[i + 3]),
      tokens[i + 4],
    );
  }
  return hashes;
}

const extend = (hash: number, token: number) => Math.imul(hash ^ (hash >>> 15) ^ token, 0x9e3779b1);

/** The distinct token 5-grams' hashes, sorted. */
export function shingleSet(tokens: Int32Array): Int32Array {
  return Int32Array.from(new Set(shingles(tokens))).sort();
}

/** Open addressing over slots of (hash, a bit for each sequence that has it), at most half full. */
let slots: Int32Array = new Int32Array(0);

/** The Jaccard index |A ∩ B| / |A ∪ B| of two sequences' sets of token 5-grams, and 0 when both are empty. */
export function resemblance(first: Int32Array, second: Int32Array): number {
  const bits = 33 - Math.clz32(first.length + second.length);
  slots = withRoom(slots, 2 << bits);
  const table = slots.fill(0, 0, 2 << bits);
  let [shared, distinct] = [0, 0];
  for (let side = 1; side <= 2; side++) {
    const hashes = shingles(side === 1 ? first : second);
    for (let i = 0; i < hashes.length; i++) {
      let slot = hashes[i] >>> (32 - bits);
      while (table[2 * slot + 1] !== 0 && table[2 * slot] !== hashes[i]) slot = (slot + 1) & ((1 << bits) - 1);
      const sides = table[2 * slot + 1];
      if (sides === 0) distinct++;
      else if ((sides & side) === 0) shared++;
      table[2 * slot] = hashes[i];
      table[2 * slot + 1] = sides | side;
    }
  }
  return shared === 0 ? 0 : shared / distinct;
}

/** A sketch holds eight bits of each bin's minimum, then a key for each band. Too few tokens leave it all zeros. */
const DIGEST_WORDS = BINS / 4;
export const SKETCH_WORDS = DIGEST_WORDS + BANDS;
const MOST_REMEMBERED = 1_000_000;

const EMPTY = 2 ** 30;
const minima = new Int32Array(BINS);
const filledIn = new Int32Array(BINS);

/**
 * A MinHash sketch of the token 5-grams in O(n + k log k) rather than O(n k): each round hashes every element into one
 * of the k bins, and a bin keeps the least hash of the first round that reaches it.
 */
export function writeSketch(tokens: Int32Array, sketch: Int32Array): void {
  if (tokens.length < SHINGLE) return;
  const hashes = shingles(tokens);
  filledIn.fill(EMPTY);
  for (let round = 1, empty = BINS; empty > 0; round++) {
    const salt = mix(round);
    for (let i = 0; i < hashes.length; i++) {
      const hash = mix(hashes[i] ^ salt);
      const bin = hash & (BINS - 1);
      if (filledIn[bin] < round) continue;
      if (filledIn[bin] === EMPTY) {
        filledIn[bin] = round;
        minima[bin] = hash;
        empty--;
      } else minima[bin] = Math.min(minima[bin], hash);
    }
  }
  for (let bin = 0; bin < BINS; bin++) sketch[bin >> 2] = (sketch[bin >> 2] << 8) | ((minima[bin] >> BIN_BITS) & 0xff);
  for (let band = 0; band < BANDS; band++) {
    let key = 0;
    for (let bin = band * BAND_BINS; bin < (band + 1) * BAND_BINS; bin++) key = mix(key + minima[bin]);
    sketch[DIGEST_WORDS + band] = key;
  }
}

/** Finds the token sequences that are alike, by locality-sensitive hashing and an exact check of each candidate. */
export class SimilarSets {
  /** [BANDS, sequences] */
  private readonly bandKeys: Int32Array;
  private readonly sketched: number[] = [];
  /** The pairs that have failed the exact check. They meet again in other bands. */
  private readonly unlike = new Set<number>();

  constructor(
    private readonly sketches: readonly Int32Array[],
    private readonly tokensOf: (id: number) => Int32Array,
  ) {
    this.bandKeys = new Int32Array(BANDS * sketches.length);
    sketches.forEach((sketch, id) => {
      if (sketch.some((word) => word !== 0)) this.sketched.push(id);
      for (let band = 0; band < BANDS; band++) this.bandKeys[band * sketches.length + id] = sketch[DIGEST_WORDS + band];
    });
  }

  /** Whether two sequences' resemblance is at least `MIN_JACCARD`. */
  alike(a: number, b: number): boolean {
    const { sketches, unlike } = this;
    let agreeing = 0;
    for (let word = 0; word < DIGEST_WORDS; word++) {
      const difference = sketches[a][word] ^ sketches[b][word];
      for (let shift = 0; shift < 32; shift += 8) agreeing += Number(((difference >> shift) & 0xff) === 0);
    }
    const pair = Math.min(a, b) * sketches.length + Math.max(a, b);
    if (agreeing < MIN_AGREEING_BINS || unlike.has(pair)) return false;
    if (resemblance(this.tokensOf(a), this.tokensOf(b)) >= MIN_JACCARD) return true;
    if (unlike.size < MOST_REMEMBERED) unlike.add(pair);
    return false;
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
    const keys = this.bandKeys.subarray(band * this.sketches.length);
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

/** Each band starts further along `to`, so that in a crowded bucket a sequence meets different neighbours each time. */
function visitNeighbours(from: number[], to: number[], band: number, visit: (a: number, b: number) => void): void {
  const meetsAll = from.length <= NEIGHBOURS && to.length <= NEIGHBOURS;
  from.forEach((id, i) => {
    for (let step = 0; step < Math.min(NEIGHBOURS, to.length); step++) {
      const other = to[(i + band * NEIGHBOURS + step) % to.length];
      if (meetsAll ? id < other : id !== other) visit(id, other);
    }
  });
}
