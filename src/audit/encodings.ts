import { type Encoding, wayOf } from "../records/encoding.js";
import { REMEDIES } from "../records/run-settings.js";
import { InputError } from "../support/errors.js";
import type { Tokenizer } from "../tokenizer/tokenizer.js";
import { windowSize } from "../tokenizer/windows.js";

export const DEFAULT_MAX_LENGTHS: readonly number[] = [128, 256, 512];

export interface NamedTokenizer {
  name: string;
  tokenizer: Tokenizer;
}

/** An encoding with the tokenizer that it names. */
export interface LoadedEncoding {
  encoding: Encoding;
  tokenizer: Tokenizer;
}

export interface EncodingOptions {
  /** Without any, truncation is skipped. */
  tokenizers?: readonly NamedTokenizer[];
  maxLengths?: readonly number[];
  /** By default `head` alone. */
  readings?: readonly Encoding["reading"][];
  /** By default `raw` alone. */
  texts?: readonly Encoding["text"][];
}

/** The most tokens of a text that are read. Windows cover any number. */
export function tokensRead({ reading, prefix, maxLength }: Encoding): number {
  if (reading === "windows") return Number.POSITIVE_INFINITY;
  return windowSize(maxLength, prefix === "encoder-only" ? 3 : 1);
}

/** Equal for encodings that make the same tokens of a text. */
export function tokensKey({ tokenizer, encoding }: LoadedEncoding): string {
  return `${tokenizer.fingerprint} ${encoding.text}`;
}

/** Every combination of the options' values. */
export function combineEncodings(options: EncodingOptions): LoadedEncoding[] {
  const maxLengths = checkedLengths(options.maxLengths ?? DEFAULT_MAX_LENGTHS);
  const readings = checkedValues("reading", REMEDIES.reading, options.readings);
  const texts = checkedValues("text", REMEDIES.text, options.texts);
  const ways = readings.flatMap((reading) => texts.map((text) => ({ reading, text, prefix: "none" as const })));
  return (options.tokenizers ?? []).flatMap(({ name, tokenizer }) =>
    ways.flatMap((way) =>
      maxLengths.map((maxLength) => ({ encoding: { tokenizer: name, maxLength, ...way }, tokenizer })),
    ),
  );
}

/** The first tokenizer and way that reads the head alone, at its longest length. */
export function longestHead(encodings: readonly LoadedEncoding[]): LoadedEncoding | undefined {
  const heads = encodings.filter(({ encoding }) => encoding.reading === "head");
  const [first] = heads.map(({ encoding }) => encoding);
  return heads.findLast(({ encoding }) => encoding.tokenizer === first.tokenizer && wayOf(encoding) === wayOf(first));
}

function checkedLengths(maxLengths: readonly number[]): number[] {
  if (maxLengths.length === 0 || !maxLengths.every((length) => Number.isInteger(length) && length >= 3)) {
    throw new InputError(`A maximum length must be a whole number of 3 or more, but got "${maxLengths.join(",")}".`);
  }
  return [...new Set(maxLengths)].sort((a, b) => a - b);
}

function checkedValues<Value>(name: string, known: readonly Value[], given: readonly Value[] = [known[0]]): Value[] {
  if (given.length === 0 || !given.every((value) => known.includes(value))) {
    throw new InputError(`A ${name} must be ${known.join(" or ")}, but got "${given.join(",")}".`);
  }
  return known.filter((value) => given.includes(value));
}
