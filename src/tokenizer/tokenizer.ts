import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Tokenizer as Core } from "tokenizers";
import { InputError, messageOf } from "../support/errors.js";
import { atomicWrite, atomicWriteJson } from "../support/files.js";
import { hashOf } from "../support/hash.js";
import { withExactScores } from "./exact-scores.js";
import { pieceEncoder } from "./piece-encoder.js";
import { readTokenizerDefinition } from "./read-tokenizer.js";
import { encoderIds, postProcessorOf, templateOf } from "./template.js";
import { type TokenizerDefinition, vocabularyOf } from "./tokenizer-definition.js";
import type { SpecialTokens } from "./windows.js";

export interface Tokenizer {
  /** Tokenizers with equal fingerprints give equal ids, whichever files they came from. */
  fingerprint: string;
  /** One more than the highest id. */
  vocabSize: number;
  /** The special tokens that it puts around a text. */
  template: SpecialTokens;
  /** The ids of its special tokens. Only these can pad, since transformers cuts the padding token out of every text. */
  specialIds: readonly number[];
  /** The id of a token of the vocabulary, even one that is split when it stands in a text. */
  idOf(token: string): number | undefined;
  /** Each text's ids, or the first `limit` of them, with no specials around them. A lone surrogate reads as U+FFFD. */
  encode(texts: readonly string[], limit?: number): Promise<Int32Array[]>;
  /** Each token's [start, end) in UTF-16 units. Tokens that share a character's bytes share its range. */
  offsets(text: string): Promise<[start: number, end: number][]>;
  /** Writes the files that transformers' AutoTokenizer loads. `padId`, one of `specialIds`, replaces its padding token. */
  save(folder: string, padId?: number): Promise<void>;
}

const NO_SPECIALS = { addSpecialTokens: false };
/** The core's results hold memory that the garbage collector cannot see, so it gets little work at a time. */
const BATCH = { texts: 2048, characters: 1 << 18 };

/** Loads tokenizer.json, vocab.json with merges.txt, or vocab.txt. Truncation and padding stored there are ignored. */
export async function loadTokenizer(folder: string): Promise<Tokenizer> {
  return createTokenizer(await readTokenizerDefinition(folder), folder);
}

/** `source` names the tokenizer in errors. */
export async function createTokenizer(definition: TokenizerDefinition, source: string): Promise<Tokenizer> {
  const { pipeline, addedTokens, specials, settings } = definition;
  const file = { version: "1.0", added_tokens: addedTokens, ...pipeline };
  const post_processor = postProcessorOf(definition);
  const template = templateOf(post_processor, source);
  const json = JSON.stringify({ ...file, post_processor });
  const { vocab: stored } = pipeline.model;
  // transformers reads the scores in Python for T5's class, and lets the core read them for a file used as written.
  const exactScores = settings.tokenizer_class === "T5Tokenizer" && Array.isArray(stored);
  const core = await openCore(exactScores ? withExactScores(json, stored) : json, source);
  const encodeHeads = pieceEncoder(definition, (texts) => encodeWhole(core, texts));
  const vocab = vocabularyOf(pipeline);
  const ids = [...Object.values(vocab), ...addedTokens.map(({ id }) => id), ...template.opening, ...template.closing];
  const specialTokens = addedTokens.filter(
    ({ special, content }) => special || Object.values(specials).includes(content),
  );
  const isBare = template.opening.length + template.closing.length === 0;
  const eos = specialTokens.find(({ content }) => content === specials.eos_token);
  return {
    fingerprint: hashOf([file, ...(encoderIds(definition, template) ?? [template, exactScores])]),
    vocabSize: ids.reduce((size, id) => Math.max(size, id + 1), 0),
    template: isBare ? { ...template, blank: eos?.id ?? 0 } : template,
    specialIds: specialTokens.map(({ id }) => id),
    idOf: (token) => addedTokens.find(({ content }) => content === token)?.id ?? vocab[token],
    async encode(texts, limit = Number.POSITIVE_INFINITY) {
      const rows: Int32Array[] = [];
      for (const batch of batches(texts)) rows.push(...(await encodeHeads(batch, limit)));
      return rows;
    },
    offsets: (text) => tokenOffsets(core, text),
    async save(folder, padId) {
      const padding = specialTokens.find(({ id }) => id === padId);
      const roles = { ...specials, ...(padding && { pad_token: padding.content }) };
      const added_tokens_decoder = Object.fromEntries(addedTokens.map(({ id, ...token }) => [id, token]));
      await atomicWriteJson(join(folder, "tokenizer_config.json"), { ...settings, ...roles, added_tokens_decoder });
      await atomicWrite(join(folder, "tokenizer.json"), json);
    },
  };
}

async function openCore(json: string, source: string): Promise<Core> {
  // Loaded late, so that commands without a tokenizer do not pay for the native module.
  const { default: tokenizers } = await import("tokenizers");
  try {
    const core = tokenizers.Tokenizer.fromString(json);
    // A WordPiece vocabulary without its unknown token fails only on meeting an unknown word.
    await core.encode("x".repeat(101));
    return core;
  } catch (error) {
    throw new InputError(`The tokenizer of ${source} is damaged: ${messageOf(error)}. Get a fresh copy of its files.`);
  }
}

function* batches(texts: readonly string[]): Generator<string[]> {
  for (let start = 0, end = 0; start < texts.length; start = end) {
    let characters = 0;
    while (end < texts.length && end - start < BATCH.texts && characters < BATCH.characters) {
      characters += texts[end++].length;
    }
    yield texts.slice(start, end);
  }
}

async function encodeWhole(core: Core, texts: readonly string[]): Promise<number[][]> {
  const rows: number[][] = [];
  for (const batch of batches(texts)) {
    for (const encoding of await core.encodeBatch(batch, NO_SPECIALS)) rows.push(encoding.getIds());
    // Native objects are freed between turns of the event loop.
    await nextTurn();
  }
  return rows;
}

/** The core gives offsets in code points, which this converts to UTF-16 units. */
async function tokenOffsets(core: Core, text: string): Promise<[number, number][]> {
  const units = [0];
  for (const character of text) units.push(units[units.length - 1] + character.length);
  const encoding = await core.encode(text, null, NO_SPECIALS);
  return encoding.getOffsets().map(([start, end]) => [units[start], units[end]]);
}
