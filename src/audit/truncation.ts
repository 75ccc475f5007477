import { rowTexts } from "../data/commit-context.js";
import { ratio } from "../metrics/confusion.js";
import type { Audit, FirstChange, Truncation } from "../records/audit.js";
import type { OnProgress } from "../support/progress.js";
import { type TokenTable, tokenize } from "../text/tokenize.js";
import type { Tokenizer } from "../text/tokenizer.js";
import { mainFiles, type SplitFile } from "./corpus.js";
import { countOf, distribution } from "./distribution.js";
import { commonPrefix } from "./edit-distance.js";

export interface NamedTokenizer {
  name: string;
  tokenizer: Tokenizer;
}

/** The ways of reading a text: each tokenizer at each length. */
export interface TokenWindows {
  tokenizers: readonly NamedTokenizer[];
  maxLengths: readonly number[];
}

/** The tokens of text that an input holds, between its two special tokens. */
export function textTokens(maxLength: number): number {
  return maxLength - 2;
}

type Positions = (number | null)[];

/** What one tokenizer makes of the files, from which every length's figures follow. */
interface Reading {
  /** Each row's tokens, counted up to one more than the longest window holds: [label][row]. */
  lengths: [number[], number[]];
  paired: { file: SplitFile; positions: Positions; collapsed: Positions }[];
}

const POSITION_EDGES = Array.from({ length: 65 }, (_, i) => 32 * i);

export function hasMessages(file: SplitFile): boolean {
  return file.data.rows.some((row) => row.message !== null);
}

/** With commit context, only the files that have messages are measured: a study refuses it for the others. */
export async function measureTruncation(
  files: readonly SplitFile[],
  { tokenizers, maxLengths }: TokenWindows,
  onProgress?: OnProgress,
): Promise<Pick<Audit, "truncation" | "firstChanges">> {
  const truncation: Truncation[] = [];
  const firstChanges: FirstChange[] = [];
  const limit = textTokens(Math.max(...maxLengths)) + 1;
  for (const commitContext of [false, true]) {
    const measured = commitContext ? files.filter(hasMessages) : files;
    const readings = new Map<string, Reading>();
    for (const { name, tokenizer } of measured.length > 0 ? tokenizers : []) {
      const reading =
        readings.get(tokenizer.fingerprint) ?? (await read(measured, tokenizer, commitContext, limit, onProgress));
      readings.set(tokenizer.fingerprint, reading);
      for (const maxLength of maxLengths) {
        truncation.push({ tokenizer: name, maxLength, commitContext, ...atWindow(reading, textTokens(maxLength)) });
      }
      const positions = reading.paired.flatMap((file) => file.positions).filter((position) => position !== null);
      if (positions.length === 0) continue;
      firstChanges.push({
        tokenizer: name,
        commitContext,
        ...distribution(positions, POSITION_EDGES),
        files: reading.paired.map(({ file, positions }) => ({ file: file.name, positions })),
      });
    }
  }
  return { truncation, firstChanges };
}

async function read(
  files: readonly SplitFile[],
  tokenizer: Tokenizer,
  commitContext: boolean,
  limit: number,
  onProgress?: OnProgress,
): Promise<Reading> {
  const reading: Reading = { lengths: [[], []], paired: [] };
  const counted = mainFiles(files);
  for (const file of files) {
    const { rows, paired } = file.data;
    const texts = rowTexts(file.data, commitContext);
    const table = await tokenize(tokenizer, texts, { limit: paired ? undefined : limit, onProgress });
    for (const { label, position } of counted.includes(file) ? rows : []) {
      reading.lengths[label].push(table.offsets[position + 1] - table.offsets[position]);
    }
    if (!paired) continue;
    const squeezed = texts.map((text) => text.trim().replace(/\s+/g, " "));
    const collapsed = firstDifferences(await tokenize(tokenizer, squeezed, { limit, onProgress }));
    reading.paired.push({ file, positions: firstDifferences(table), collapsed });
  }
  return reading;
}

function firstDifferences({ ids, offsets }: TokenTable): Positions {
  return Array.from({ length: (offsets.length - 1) / 2 }, (_, pair) => {
    const [a, b] = [2 * pair, 2 * pair + 1].map((row) => ids.subarray(offsets[row], offsets[row + 1]));
    const shared = commonPrefix(a, b);
    return shared === a.length && shared === b.length ? null : shared;
  });
}

function atWindow({ lengths, paired }: Reading, window: number) {
  const cut = (rows: number[]) =>
    ratio(
      countOf(rows, (length) => length > window),
      rows.length,
    );
  const everyPair = (view: "positions" | "collapsed") => paired.flatMap((file) => file[view]);
  return {
    cut: { vulnerable: cut(lengths[1]), benign: cut(lengths[0]) },
    ...blindPairs(everyPair("positions"), window),
    identicalPairsCollapsed: blindPairs(everyPair("collapsed"), window).identicalPairs,
    bySplit: paired.map(({ file, positions }) => ({ split: file.split, ...blindPairs(positions, window) })),
  };
}

/** One input gets one answer, so an identical pair is never correct and has exactly one half right. */
function blindPairs(positions: Positions, window: number) {
  const pairs = positions.length;
  const identicalPairs = countOf(positions, (position) => position === null || position >= window);
  return {
    pairs,
    identicalPairs,
    pairCorrectCeiling: ratio(pairs - identicalPairs, pairs),
    accuracyCeiling: ratio(pairs - identicalPairs / 2, pairs),
  };
}
