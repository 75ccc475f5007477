import { withRoom } from "../support/with-room.js";

/** Two or more of the characters that Python counts as whitespace. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: U+001C to U+001F are whitespace to Python.
const WHITESPACE_RUN = /[\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]{2,}/g;

const SHORTEST = 3;
const LONGEST = 5;

/**
 * Gives each character n-gram its own number, with no hashing trick. Each links to its suffix, which is itself without
 * the first character. So one look-up per character finds every n-gram that ends there. 0 is the empty n-gram.
 */
class NgramTrie {
  size = 1;
  suffixes: Int32Array = new Int32Array(1 << 12);
  lengths: Int32Array = new Int32Array(1 << 12);
  /** Open addressing over slots of (prefix, code point, n-gram), at most half full. */
  private table: Int32Array = new Int32Array(3 * 2 * this.suffixes.length);

  /** The longest n-gram that ends at each code point of `text`. */
  read(text: string): Int32Array {
    const grams = new Int32Array(text.length);
    let count = 0;
    for (let at = 0, gram = 0; at < text.length; at++) {
      const point = text.codePointAt(at) ?? 0;
      if (point > 0xffff) at++;
      if (this.size + LONGEST > this.suffixes.length) this.grow();
      gram = this.extend(count < LONGEST ? gram : this.suffixes[gram], point);
      grams[count++] = gram;
    }
    return grams.subarray(0, count);
  }

  private slotOf(prefix: number, point: number): number {
    const { table } = this;
    const mask = 2 * this.suffixes.length - 1;
    const hash = Math.imul(Math.imul(prefix, 0x9e3779b1) + point, 0x85ebca6b);
    for (let i = (hash ^ (hash >>> 15)) & mask; ; i = (i + 1) & mask) {
      const slot = 3 * i;
      if (table[slot + 2] === 0 || (table[slot] === prefix && table[slot + 1] === point)) return slot;
    }
  }

  private extend(prefix: number, point: number): number {
    const known = this.table[this.slotOf(prefix, point) + 2];
    if (known !== 0) return known;
    const suffix = prefix === 0 ? 0 : this.extend(this.suffixes[prefix], point);
    const gram = this.size++;
    this.suffixes[gram] = suffix;
    this.lengths[gram] = this.lengths[prefix] + 1;
    this.insert(prefix, point, gram);
    return gram;
  }

  private insert(prefix: number, point: number, gram: number): void {
    const slot = this.slotOf(prefix, point);
    this.table[slot] = prefix;
    this.table[slot + 1] = point;
    this.table[slot + 2] = gram;
  }

  private grow(): void {
    const old = this.table;
    this.suffixes = withRoom(this.suffixes, 2 * this.suffixes.length);
    this.lengths = withRoom(this.lengths, 2 * this.lengths.length);
    this.table = new Int32Array(2 * old.length);
    for (let slot = 0; slot < old.length; slot += 3) {
      if (old[slot + 2] !== 0) this.insert(old[slot], old[slot + 1], old[slot + 2]);
    }
  }
}

/** ln((1 + n) / (1 + df)) + 1 for each n-gram, and 0 for those too short to count. */
function inverseDocumentFrequencies(trie: NgramTrie, documents: readonly Int32Array[]): Float64Array {
  const { suffixes, lengths } = trie;
  const frequencies = new Float64Array(trie.size);
  const lastSeenIn = new Int32Array(trie.size).fill(-1);
  documents.forEach((grams, document) => {
    for (let i = 0; i < grams.length; i++) {
      // An n-gram's suffixes were counted when it was.
      for (let gram = grams[i]; lastSeenIn[gram] !== document; gram = suffixes[gram]) {
        lastSeenIn[gram] = document;
        frequencies[gram]++;
      }
    }
  });
  return frequencies.map((df, gram) =>
    lengths[gram] < SHORTEST ? 0 : Math.log((1 + documents.length) / (1 + df)) + 1,
  );
}

/**
 * The cosine of each pair's TF-IDF vectors over character 3- to 5-grams, as scikit-learn's
 * `TfidfVectorizer(analyzer="char", ngram_range=(3, 5))` gives them when fitted on every text of `pairs`.
 */
export function pairSimilarities(pairs: readonly (readonly [string, string])[]): Float64Array {
  const trie = new NgramTrie();
  const documents = pairs.flat().map((text) => trie.read(text.toLowerCase().replace(WHITESPACE_RUN, " ")));
  const idf = inverseDocumentFrequencies(trie, documents);
  const counts = new Int32Array(2 * trie.size); // [n-grams, 2 halves]
  return Float64Array.from(pairs, (_, pair) => {
    const present: number[] = [];
    for (const half of [0, 1]) countNgrams(documents[2 * pair + half], trie.suffixes, counts, half, present);
    let [dot, firstSquared, secondSquared] = [0, 0, 0];
    for (const gram of present) {
      const first = counts[2 * gram] * idf[gram];
      const second = counts[2 * gram + 1] * idf[gram];
      dot += first * second;
      firstSquared += first * first;
      secondSquared += second * second;
      counts[2 * gram] = counts[2 * gram + 1] = 0;
    }
    return dot === 0 ? 0 : Math.min(1, dot / Math.sqrt(firstSquared * secondSquared));
  });
}

function countNgrams(grams: Int32Array, suffixes: Int32Array, counts: Int32Array, half: number, present: number[]) {
  for (let i = 0; i < grams.length; i++) {
    for (let length = LONGEST, gram = grams[i]; length >= SHORTEST; length--, gram = suffixes[gram]) {
      if (counts[2 * gram] === 0 && counts[2 * gram + 1] === 0) present.push(gram);
      counts[2 * gram + half]++;
    }
  }
}

export const PAIR_SIMILARITIES = { module: import.meta.url, run: pairSimilarities };
