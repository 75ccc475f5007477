import { QWEN2_WORDS } from "./tokenizer-classes.js";
import { familyOf, type Stage, stagesOf, type TokenizerDefinition } from "./tokenizer-definition.js";

/** Gives each text's ids, exactly and whole. */
type EncodeWhole = (texts: readonly string[]) => Promise<number[][]>;

/** When this many pieces are remembered (some 100 MB), they are forgotten. */
const MAX_PIECES = 1 << 19;
/** Longer pieces seldom come again. */
const MAX_PIECE_LENGTH = 128;

/** The three classes of ASCII characters. A text is never cut next to a character outside them. */
const SPACE = String.raw`[ \t\n\r]`;
const ALPHANUMERIC = "[a-zA-Z0-9]";
const PUNCTUATION = "[!-/:-@[-`{-~]";

/**
 * Matches the last character of a run of letters and digits, or of punctuation, that meets another kind of ASCII.
 * GPT-2's pattern and BERT's both end a word there, and neither looks across such a point. The exception is an
 * apostrophe, which may start GPT-2's `'s` or `'ll`.
 */
const END_OF_RUN = new RegExp(
  `${ALPHANUMERIC}(?=${SPACE}|${PUNCTUATION})|(?!')${PUNCTUATION}(?=${SPACE}|${ALPHANUMERIC})`,
  "g",
);

/** The patterns of Qwen2 and Llama 3 join punctuation to a word or line break after it, so only a blank ends it. */
const END_OF_WORD = new RegExp(`${ALPHANUMERIC}(?=${SPACE}|${PUNCTUATION})|${PUNCTUATION}(?= )`, "g");

const VISIBLE_ASCII = Array.from({ length: 94 }, (_, at) => String.fromCharCode(33 + at));

const LLAMA3_WORDS = QWEN2_WORDS.replace(String.raw`|\p{N}|`, String.raw`|\p{N}{1,3}|`);
const WORD_PATTERNS = [QWEN2_WORDS, LLAMA3_WORDS].map((Regex) => JSON.stringify({ Regex }));

function byteLevelCuts(stages: Stage[]): RegExp | null {
  const [first, last] = [stages[0], stages.at(-1)];
  if (last?.type !== "ByteLevel" || last.add_prefix_space !== false) return null;
  if (last.use_regex !== false) return stages.length === 1 ? END_OF_RUN : null;
  const splits = stages.length === 2 && first.type === "Split" && first.behavior === "Isolated" && !first.invert;
  return splits && WORD_PATTERNS.includes(JSON.stringify(first.pattern)) ? END_OF_WORD : null;
}

/**
 * Matches the points where a text can be cut so that encoding the pieces gives the same ids as encoding the whole, and
 * each piece gives at least one id. It is not valid for a text with added tokens. Null if none is known.
 */
function exactCuts({ pipeline, addedTokens }: TokenizerDefinition): RegExp | null {
  const { normalizer, pre_tokenizer, model } = pipeline;
  const normalized = addedTokens.filter((token) => token.normalized);
  // A token that is matched after lower-casing cannot be found in the raw text.
  if (familyOf(pipeline) === "bert") return normalized.length === 0 ? END_OF_RUN : null;
  // NFC never joins two ASCII characters, and a letter or a symbol that it joins to a mark stays one.
  const keepsCuts = stagesOf(normalizer).every(
    ({ type }) => type === "NFC" && normalized.every(({ content }) => isAscii(content)),
  );
  if (!keepsCuts || !model.merges || model.continuing_subword_prefix || model.end_of_word_suffix) return null;
  const hasAscii = VISIBLE_ASCII.every((character) => character in model.vocab);
  return hasAscii ? byteLevelCuts(stagesOf(pre_tokenizer)) : null;
}

function isAscii(text: string): boolean {
  return Buffer.byteLength(text) === text.length;
}

/** Finds the texts with an added token that a cut could split. No cut splits a run of blanks, which ModernBERT adds. */
function addedTokenFinder({ pipeline, addedTokens }: TokenizerDefinition): (text: string) => boolean {
  const splittable = addedTokens.filter(({ content, single_word }) => single_word || !/^ +$/.test(content));
  if (splittable.length === 0) return () => false;
  const pattern = new RegExp(splittable.map(({ content }) => content.replace(/\W/g, "\\$&")).join("|"));
  if (!stagesOf(pipeline.normalizer).some(({ type }) => type === "NFC")) return (text) => pattern.test(text);
  return (text) => pattern.test(text) || (!isAscii(text) && pattern.test(text.normalize("NFC")));
}

/**
 * Source code repeats itself, so texts are cut into pieces and each distinct piece is encoded once. A text is read
 * only as far as its first `limit` pieces, which give its first `limit` ids.
 */
export function pieceEncoder(definition: TokenizerDefinition, encodeWhole: EncodeWhole) {
  const pieceEnd = exactCuts(definition);
  const hasAddedToken = addedTokenFinder(definition);
  let known = new Map<string, number[]>();

  return async (texts: readonly string[], limit: number): Promise<Int32Array[]> => {
    if (!pieceEnd) return (await encodeWhole(texts)).map((ids) => Int32Array.from(ids.slice(0, limit)));
    if (known.size > MAX_PIECES) known = new Map();
    // Ids are filled into these arrays below. Other calls may run meanwhile, so they see a piece only once it is full.
    const fresh = new Map<string, number[]>();
    const idsOf = (piece: string): number[] => {
      let ids = known.get(piece) ?? fresh.get(piece);
      if (!ids) {
        ids = [];
        fresh.set(piece, ids);
      }
      return ids;
    };
    const rows = texts.map((text) => (hasAddedToken(text) ? [idsOf(text)] : cut(text, pieceEnd, limit, idsOf)));
    const encoded = await encodeWhole([...fresh.keys()]);
    let next = 0;
    for (const [piece, ids] of fresh) {
      const found = encoded[next++];
      for (const id of found) ids.push(id);
      if (piece.length <= MAX_PIECE_LENGTH) known.set(piece, found);
    }
    return rows.map((pieces) => join(pieces, limit));
  };
}

function cut(text: string, pieceEnd: RegExp, limit: number, idsOf: (piece: string) => number[]): number[][] {
  const pieces: number[][] = [];
  for (let start = 0, end = 0; start < text.length && pieces.length < limit; start = end) {
    pieceEnd.lastIndex = start;
    end = pieceEnd.test(text) ? pieceEnd.lastIndex : text.length;
    pieces.push(idsOf(text.slice(start, end)));
  }
  return pieces;
}

function join(pieces: number[][], limit: number): Int32Array {
  let total = 0;
  for (const piece of pieces) total += piece.length;
  const ids = new Int32Array(Math.min(total, limit));
  let filled = 0;
  for (const piece of pieces) {
    for (let i = 0; i < piece.length && filled < ids.length; i++) ids[filled++] = piece[i];
  }
  return ids;
}
