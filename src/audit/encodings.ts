import type { Language } from "../languages/language.js";
import { compactOrigins } from "../languages/row-texts.js";
import { type Encoding, wayOf } from "../records/excerpt.js";
import { REMEDIES } from "../records/run-settings.js";
import { InputError, RunError } from "../support/errors.js";
import { remembered } from "../support/group-by.js";
import { publicName, withoutPaths } from "../support/paths.js";
import type { OnProgress } from "../support/progress.js";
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
export function tokensRead({ encoding, tokenizer: { template } }: LoadedEncoding): number {
  const { reading, prefix, maxLength } = encoding;
  if (reading === "windows") return Number.POSITIVE_INFINITY;
  // The prefix takes one token, plus the closing tokens that follow it.
  const read = windowSize(maxLength, template) - (prefix === "encoder-only" ? 1 + template.closing.length : 0);
  if (read > 0) return read;
  throw new InputError(
    `A maximum length of ${maxLength} leaves no room for text beside the special tokens of ${encoding.tokenizer}. ` +
      `Give ${maxLength - read + 1} or more.`,
  );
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
  const names = options.tokenizers?.map(({ name }) => name) ?? [];
  return (options.tokenizers ?? []).flatMap(({ name, tokenizer }) =>
    ways.flatMap((way) =>
      maxLengths.map((maxLength) => ({
        encoding: { tokenizer: publicName(name, names), maxLength, ...way },
        tokenizer,
      })),
    ),
  );
}

/** Among the encodings that read only the head, the longest that has the first one's tokenizer and `wayOf`. */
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

const PAPER_ENCODERS = ["codebert", "graphcodebert", "unixcoder"];

async function loadNamed(name: string, onProgress?: OnProgress): Promise<NamedTokenizer> {
  const { locateModel } = await import("../model/locate-model.js");
  const { loadTokenizer } = await import("../tokenizer/tokenizer.js");
  const { folder } = await locateModel(name, { weights: false, onProgress });
  return { name, tokenizer: await loadTokenizer(folder) };
}

/**
 * The tokenizers of the named models, as options for `auditDataset`. With no names they are the paper's encoders', and
 * one that cannot be had is a skipped check instead of an error.
 */
export async function loadTokenizers(
  models?: readonly string[],
  onProgress?: OnProgress,
): Promise<Pick<EncodingOptions, "tokenizers"> & { missingTokenizers?: string }> {
  const names = [...new Set(models ?? PAPER_ENCODERS)];
  const loads = await Promise.allSettled(names.map((name) => loadNamed(name, onProgress)));
  const tokenizers = loads.flatMap((load) => (load.status === "fulfilled" ? [load.value] : []));
  const failure: unknown = loads.find((load) => load.status === "rejected")?.reason;
  if (failure === undefined) return { tokenizers };
  if (models || !(failure instanceof InputError || failure instanceof RunError)) throw failure;
  const missing = names.filter((_, i) => loads[i].status === "rejected").join(", ");
  const missingTokenizers =
    `could not get the tokenizer of ${missing}. ${withoutPaths(failure.message)} ` +
    "Or give --tokenizer a folder that holds a model's tokenizer files";
  return { tokenizers, missingTokenizers };
}

/** For each encoding, the first character of `preamble + code` that it leaves unread. Null where it reads all. */
export async function readingStops(
  code: string,
  encodings: readonly LoadedEncoding[],
  preamble: string,
  language: Language | null,
): Promise<(number | null)[]> {
  const stops: (number | null)[] = [];
  const known = new Map<string, Promise<number[]>>();
  for (const loaded of encodings) {
    const read = tokensRead(loaded);
    const ends = await remembered(known, tokensKey(loaded), () => tokenEnds(code, loaded, preamble, language));
    stops.push(ends.length > read ? ends[read - 1] : null);
  }
  return stops;
}

/** Where each token ends in `preamble + code`, as they are written. */
async function tokenEnds(
  code: string,
  { tokenizer, encoding }: LoadedEncoding,
  preamble: string,
  language: Language | null,
): Promise<number[]> {
  const endsIn = async (given: string) => (await tokenizer.offsets(preamble + given)).map(([, end]) => end);
  if (encoding.text !== "compact" || !language) return endsIn(code);
  const compacted = language.compact(code);
  const origins = compactOrigins(compacted, code, language);
  const start = preamble.length;
  return (await endsIn(compacted)).map((end) => (end <= start ? end : start + origins[end - start]));
}
