import type { Input } from "../../data/input.js";
import { CODE_COUNT_NAMES } from "./code-counts.js";
import type { CodeTable } from "./code-table.js";
import { type SparseMatrix, sharedMatrix } from "./sparse-matrix.js";

/** Some functions, and what lexing found in them. Length alone needs no lexing, and takes an empty table. */
export interface Code {
  rows: readonly Input[];
  table: CodeTable;
}

/** What a baseline sees of a function. */
export interface FeatureSet {
  /** `characters`, and then all of `CODE_COUNT_NAMES` or none. */
  countNames: readonly string[];
  /** Whether token TF-IDF follows the counts. */
  tokens: boolean;
}

/** What the features learn from the training split. */
interface FittedFeatures {
  /** A count enters as (ln(1 + count) − mean) / scale. */
  counts: { name: string; mean: number; scale: number }[];
  vocabulary: Vocabulary | null;
}

interface Vocabulary {
  tokens: string[];
  /** ln((1 + n) / (1 + df)) + 1, where df of the n training functions have the token. */
  idf: number[];
}

/** The standard deviation of a count's feature. Near the size of TF-IDF entries, it keeps the solver quick. */
const SPREAD = 0.3;

/** How many training functions must have a token for it to be kept. */
function minDf(functions: number): number {
  return functions < 10_000 ? 2 : 5;
}

function logCount({ rows, table }: Code, row: number, column: number): number {
  return Math.log1p(column === 0 ? rows[row].func.length : table.counts[row * CODE_COUNT_NAMES.length + column - 1]);
}

function standardise(name: string, values: readonly number[]): FittedFeatures["counts"][number] {
  if (values.every((value) => value === values[0])) return { name, mean: values[0], scale: 1 };
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length;
  return { name, mean, scale: Math.sqrt(variance) / SPREAD };
}

export function fitFeatures(set: FeatureSet, code: Code): FittedFeatures {
  const logged = (column: number) => code.rows.map((_, row) => logCount(code, row, column));
  const counts = set.countNames.map((name, column) => standardise(name, logged(column)));
  return { counts, vocabulary: set.tokens ? fitVocabulary(code) : null };
}

function fitVocabulary({ rows, table: { words, offsets, columns } }: Code): Vocabulary {
  const df = new Int32Array(words.size);
  for (let at = 0; at < offsets[rows.length]; at++) df[columns[at]]++;
  const vocabulary: Vocabulary = { tokens: [], idf: [] };
  words.forEach((column, token) => {
    if (df[column] < minDf(rows.length)) return;
    vocabulary.tokens.push(token);
    vocabulary.idf.push(Math.log((1 + rows.length) / (1 + df[column])) + 1);
  });
  return vocabulary;
}

/**
 * A row for each function, which depends on that function alone: its counts, and then (1 + ln times) · idf for each of
 * its tokens in the vocabulary, scaled to unit length.
 */
export function matrixOf({ counts, vocabulary }: FittedFeatures, code: Code): SparseMatrix {
  const { rows, table } = code;
  const { tokens = [], idf = [] } = vocabulary ?? {};
  const placeOf = new Int32Array(table.words.size).fill(-1);
  for (const [place, token] of tokens.entries()) {
    const column = table.words.get(token);
    if (column !== undefined) placeOf[column] = place;
  }
  const mostEntries = rows.length * counts.length + (vocabulary ? table.offsets[rows.length] : 0);
  const x = sharedMatrix(rows.length, counts.length + tokens.length, mostEntries);
  const { offsets, columns, values } = x;
  for (let row = 0, end = 0; row < rows.length; row++) {
    for (let column = 0; column < counts.length; column++) {
      columns[end] = column;
      values[end++] = (logCount(code, row, column) - counts[column].mean) / counts[column].scale;
    }
    const firstToken = end;
    let squares = 0;
    for (let at = table.offsets[row]; vocabulary && at < table.offsets[row + 1]; at++) {
      const place = placeOf[table.columns[at]];
      if (place < 0) continue;
      columns[end] = counts.length + place;
      values[end] = (1 + Math.log(table.times[at])) * idf[place];
      squares += values[end++] ** 2;
    }
    const norm = Math.sqrt(squares);
    for (let at = firstToken; at < end; at++) values[at] /= norm;
    offsets[row + 1] = end;
  }
  return x;
}
