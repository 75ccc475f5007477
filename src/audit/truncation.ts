import { halvesOf } from "../data/partners.js";
import type { Row } from "../data/row.js";
import { textsAs } from "../languages/row-texts.js";
import { ratio } from "../metrics/confusion.js";
import type { Audit, FirstChange, Truncation } from "../records/audit.js";
import { commonPrefix } from "../support/edit-distance.js";
import { groupBy, remembered } from "../support/group-by.js";
import type { OnProgress } from "../support/progress.js";
import { type TokenTable, tokenize } from "../tokenizer/tokenize.js";
import { mainFiles, type SplitFile } from "./corpus.js";
import { countOf, distribution } from "./distribution.js";
import { type LoadedEncoding, tokensKey, tokensRead } from "./encodings.js";

type Positions = (number | null)[];

/** What one tokenizer makes of one form of the files' text, from which every reading's and length's figures follow. */
interface Tokenized {
  /** Each row's tokens, counted up to one more than the longest head holds: [label][row]. */
  lengths: [number[], number[]];
  paired: { file: SplitFile; positions: Positions; collapsed: Positions }[];
}

const BINS = 64;

/** Bins of 32 tokens. They are widened if the longest head would end in the last bin, which is open-ended. */
function positionEdges(encodings: readonly LoadedEncoding[]): number[] {
  const heads = encodings.filter(({ encoding }) => encoding.reading === "head");
  let width = 32;
  while (heads.some(({ encoding }) => encoding.maxLength > width * (BINS - 1))) width *= 2;
  return Array.from({ length: BINS + 1 }, (_, i) => width * i);
}

export function hasMessages(file: SplitFile): boolean {
  return file.data.rows.some((row) => row.message !== null);
}

/** With commit context, only the files that have messages are measured: a study refuses it for the others. */
export async function measureTruncation(
  files: readonly SplitFile[],
  encodings: readonly LoadedEncoding[],
  onProgress?: OnProgress,
): Promise<Pick<Audit, "truncation" | "firstChanges">> {
  const truncation: Truncation[] = [];
  const firstChanges: FirstChange[] = [];
  const sameTokens = groupBy(encodings, tokensKey);
  for (const commitContext of [false, true]) {
    const measured = commitContext ? files.filter(hasMessages) : files;
    const known = new Map<string, Promise<Tokenized>>();
    for (const loaded of measured.length > 0 ? encodings : []) {
      const key = tokensKey(loaded);
      const alike = sameTokens.get(key) ?? [];
      const tokenized = await remembered(known, key, () => tokenizeFiles(measured, alike, commitContext, onProgress));
      const { encoding } = loaded;
      truncation.push({ ...encoding, commitContext, ...atWindow(tokenized, tokensRead(loaded)) });
      const form = { tokenizer: encoding.tokenizer, text: encoding.text, commitContext };
      if (firstChangeOf({ firstChanges }, form)) continue;
      firstChanges.push(...firstChangesIn(tokenized, form, positionEdges(alike)));
    }
  }
  return { truncation, firstChanges };
}

type Form = Pick<FirstChange, "tokenizer" | "text" | "commitContext">;

export function firstChangeOf({ firstChanges }: Pick<Audit, "firstChanges">, form: Form): FirstChange | undefined {
  return firstChanges.find(
    ({ tokenizer, text, commitContext }) =>
      tokenizer === form.tokenizer && text === form.text && commitContext === form.commitContext,
  );
}

/** None where no pair's halves differ. */
function firstChangesIn({ paired }: Tokenized, form: Form, edges: number[]): FirstChange[] {
  const differing = paired.flatMap((file) => file.positions).filter((position) => position !== null);
  if (differing.length === 0) return [];
  const files = paired.map(({ file, positions }) => ({ file: file.name, positions }));
  return [{ ...form, ...distribution(differing, edges), files }];
}

/** Tokenizes as far as the `alike` encodings need, which share their tokenizer and form of text. */
async function tokenizeFiles(
  files: readonly SplitFile[],
  alike: readonly LoadedEncoding[],
  commitContext: boolean,
  onProgress?: OnProgress,
): Promise<Tokenized> {
  const [{ tokenizer, encoding }] = alike;
  const reaches = alike.map((loaded) => tokensRead(loaded) + 1);
  const [limit, headLimit] = [Math.max(...reaches), Math.max(1, ...reaches.filter(Number.isFinite))];
  const tokenized: Tokenized = { lengths: [[], []], paired: [] };
  const counted = mainFiles(files);
  for (const file of files) {
    const { rows, paired } = file.data;
    const texts = textsAs(file.data, { text: encoding.text, commitContext });
    const table = await tokenize(tokenizer, texts, { limit: paired ? undefined : headLimit, onProgress });
    for (const { label, position } of counted.includes(file) ? rows : []) {
      tokenized.lengths[label].push(table.offsets[position + 1] - table.offsets[position]);
    }
    if (!paired) continue;
    const squeezed = texts.map((text) => text.trim().replace(/\s+/g, " "));
    const collapsed = firstDifferences(rows, await tokenize(tokenizer, squeezed, { limit, onProgress }));
    tokenized.paired.push({ file, positions: firstDifferences(rows, table), collapsed });
  }
  return tokenized;
}

function firstDifferences(rows: readonly Row[], { ids, offsets }: TokenTable): Positions {
  return halvesOf(rows).map((halves) => {
    const [a, b] = halves.map((row) => ids.subarray(offsets[row], offsets[row + 1]));
    const shared = commonPrefix(a, b);
    return shared === a.length && shared === b.length ? null : shared;
  });
}

function atWindow({ lengths, paired }: Tokenized, window: number) {
  const cut = (rows: number[]) => ratio(rows.filter((length) => length > window).length, rows.length);
  const everyPair = (view: "positions" | "collapsed") => paired.flatMap((file) => file[view]);
  return {
    cut: { vulnerable: cut(lengths[1]), benign: cut(lengths[0]) },
    ...blindPairs(everyPair("positions"), window),
    identicalPairsCollapsed: blindPairs(everyPair("collapsed"), window).identicalPairs,
    bySplit: paired.map(({ file, positions }) => ({ split: file.split, ...blindPairs(positions, window) })),
  };
}

/** The best that any model can do. Identical inputs get one answer, so such a pair has exactly one half right. */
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
