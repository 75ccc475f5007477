import { familyOf, type TokenizerDefinition } from "./tokenizer-definition.js";

/** Gives each text's ids, exactly and whole. */
type EncodeWhole = (texts: readonly string[]) => Promise<number[][]>;

/** Gives the first `limit` ids of each text. */
type EncodeHeads = (texts: readonly string[], limit: number) => Promise<Int32Array[]>;

/** When this many pieces are remembered (some 100 MB), they are forgotten. */
const MAX_PIECES = 1 << 19;
/** Longer pieces seldom come again. */
const MAX_PIECE_LENGTH = 128;

const [OTHER, SPACE, PUNCTUATION, ALPHANUMERIC] = [0, 1, 2, 3];
const APOSTROPHE = 0x27;
const ASCII_KINDS = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[ \t\n\r]/.test(character)) return SPACE;
  if (/[a-z0-9]/i.test(character)) return ALPHANUMERIC;
  return /[!-~]/.test(character) ? PUNCTUATION : OTHER;
});

/**
 * Where the piece that starts at `start` ends: where a run of ASCII letters and digits, or of ASCII punctuation, meets
 * another kind of ASCII. GPT-2's pattern and BERT's both end a word there, and neither looks across such a point, so a
 * text's ids are those of its pieces, joined. The exception is an apostrophe, which may start GPT-2's `'s` or `'ll`.
 */
function pieceEnd(text: string, start: number): number {
  let previous = OTHER;
  for (let end = start; end < text.length; end++) {
    const code = text.charCodeAt(end);
    const kind = code < 128 ? ASCII_KINDS[code] : OTHER;
    if (previous >= PUNCTUATION && kind !== previous && kind !== OTHER) return end;
    previous = code === APOSTROPHE ? OTHER : kind;
  }
  return text.length;
}

/** Whether cutting at `pieceEnd` is exact for texts without added tokens, and each cut-off piece gives an id. */
function cutsExactly({ pipeline, addedTokens }: TokenizerDefinition): boolean {
  const family = familyOf(pipeline);
  // A token that is matched after lower-casing cannot be found in the raw text.
  if (family === "bert") return addedTokens.every(({ normalized }) => !normalized);
  if (family === null || pipeline.pre_tokenizer?.add_prefix_space) return false;
  return ASCII_KINDS.every((kind, code) => kind < PUNCTUATION || String.fromCharCode(code) in pipeline.model.vocab);
}

/**
 * Source code repeats itself, so texts are cut into pieces and each distinct piece is encoded once. A text is read
 * only as far as its first `limit` pieces.
 */
export function pieceEncoder(definition: TokenizerDefinition, encodeWhole: EncodeWhole): EncodeHeads {
  if (!cutsExactly(definition)) {
    return async (texts, limit) => (await encodeWhole(texts)).map((ids) => Int32Array.from(ids.slice(0, limit)));
  }
  const addedToken = new RegExp(definition.addedTokens.map(({ content }) => content.replace(/\W/g, "\\$&")).join("|"));
  let known = new Map<string, number[]>();

  return async (texts, limit) => {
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
    const rows = texts.map((text) => (addedToken.test(text) ? [idsOf(text)] : cut(text, limit, idsOf)));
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

function cut(text: string, limit: number, idsOf: (piece: string) => number[]): number[][] {
  const pieces: number[][] = [];
  for (let start = 0, end = 0; start < text.length && pieces.length < limit; start = end) {
    end = pieceEnd(text, start);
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
