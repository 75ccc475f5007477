import { createTokenizer, type Tokenizer } from "./tokenizer.js";
import { ROBERTA_SPECIALS, robertaPipeline, specialToken } from "./tokenizer-definition.js";

/** In the order of RoBERTa's ids. */
const SPECIALS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"];
/** GPT-2's words, within which merges happen. */
const WORD = /'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+/gu;
/** More text than this barely changes a vocabulary, so a larger corpus is sampled evenly. */
const SAMPLE_CHARACTERS = 20_000_000;
/** A word of more characters, such as an encoded blob, teaches nothing. */
const MAX_WORD_LENGTH = 128;
/** A pair of token ids is the number left · PAIR_BASE + right. */
const PAIR_BASE = 2 ** 24;

/** GPT-2 spells a printable byte as itself, and the others as the characters from U+0100 on. */
const BYTE_TOKENS = ((unprintable: number) =>
  Array.from({ length: 256 }, (_, byte) => {
    const character = String.fromCharCode(byte);
    return /[!-~¡-¬®-ÿ]/.test(character) ? character : String.fromCharCode(unprintable++);
  }))(256);

interface Word {
  ids: number[];
  count: number;
}

/**
 * Learns byte-level BPE with RoBERTa's special ids. The same texts give the same tokenizer. It has at most `vocabSize`
 * tokens, fewer when no pair is left that occurs twice, and always the specials and the 256 bytes.
 */
export async function trainTokenizer(texts: readonly string[], vocabSize: number): Promise<Tokenizer> {
  const tokens = [...SPECIALS, ...BYTE_TOKENS];
  const vocab = new Map(tokens.map((token, id) => [token, id]));
  const merges: string[] = [];
  const pairs = new PairCounts(countWords(texts));
  while (tokens.length < vocabSize) {
    const best = pairs.commonest();
    if (best === null) break;
    const [left, right] = [tokens[Math.floor(best / PAIR_BASE)], tokens[best % PAIR_BASE]];
    const id = vocab.get(left + right) ?? tokens.push(left + right) - 1;
    vocab.set(left + right, id);
    merges.push(`${left} ${right}`);
    pairs.merge(best, id);
  }
  const definition = {
    ...robertaPipeline(Object.fromEntries(vocab), merges, false),
    addedTokens: SPECIALS.map(specialToken),
    specials: ROBERTA_SPECIALS,
  };
  return createTokenizer(definition, "the training split");
}

function countWords(texts: readonly string[]): Word[] {
  const step = Math.max(1, texts.reduce((sum, text) => sum + text.length, 0) / SAMPLE_CHARACTERS);
  const counts = new Map<string, number>();
  for (let row = 0; row < texts.length; row += step) {
    for (const word of texts[Math.floor(row)].match(WORD) ?? []) {
      if (word.length <= MAX_WORD_LENGTH) counts.set(word, (counts.get(word) ?? 0) + 1);
    }
  }
  return [...counts].map(([word, count]) => ({
    ids: Array.from(Buffer.from(word), (byte) => SPECIALS.length + byte),
    count,
  }));
}

/** How often each pair of adjacent tokens occurs, kept current through merges. */
class PairCounts {
  private readonly counts = new Map<number, number>();
  private readonly holders = new Map<number, Set<Word>>();

  constructor(words: Word[]) {
    for (const word of words) this.tally(word, 1);
  }

  /** Ties go to the lowest ids. Null when no pair occurs twice. */
  commonest(): number | null {
    let [best, bestCount] = [0, 0];
    for (const [pair, count] of this.counts) {
      if (count > bestCount || (count === bestCount && pair < best)) [best, bestCount] = [pair, count];
    }
    return bestCount > 1 ? best : null;
  }

  merge(pair: number, id: number): void {
    for (const word of [...(this.holders.get(pair) ?? [])]) {
      this.tally(word, -1);
      for (let i = 0; i + 1 < word.ids.length; i++) {
        if (word.ids[i] * PAIR_BASE + word.ids[i + 1] === pair) word.ids.splice(i, 2, id);
      }
      this.tally(word, 1);
    }
    this.holders.delete(pair);
  }

  private tally(word: Word, sign: 1 | -1): void {
    for (let i = 0; i + 1 < word.ids.length; i++) {
      const pair = word.ids[i] * PAIR_BASE + word.ids[i + 1];
      this.counts.set(pair, (this.counts.get(pair) ?? 0) + sign * word.count);
      if (sign > 0) this.holders.set(pair, (this.holders.get(pair) ?? new Set<Word>()).add(word));
    }
  }
}
