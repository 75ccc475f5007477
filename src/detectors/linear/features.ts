import type { Language } from "../../languages/language.js";
import { rowCount, SparseBuilder, type SparseMatrix } from "./sparse-matrix.js";

/** A function, and how to read it. */
export interface Code {
  func: string;
  language: Language;
}

/** What a baseline sees of a function. */
export interface FeatureSet {
  countNames: readonly string[];
  counts(func: string, language: Language): number[];
  /** Whether token TF-IDF follows the counts. */
  tokens: boolean;
}

/** What the features learn from the training split. */
interface FittedFeatures {
  /** A count enters as (ln(1 + count) − mean) / scale. */
  counts: { name: string; mean: number; scale: number }[];
  vocabulary: Vocabulary | null;
}

/** The standard deviation of a count's feature. Near the size of TF-IDF entries, it keeps the solver quick. */
const SPREAD = 0.3;

/** How many training functions must have a token for it to be kept. */
function minDf(functions: number): number {
  return functions < 10_000 ? 2 : 5;
}

function logCounts(set: FeatureSet, funcs: readonly Code[]): number[][] {
  return funcs.map(({ func, language }) => set.counts(func, language).map(Math.log1p));
}

function standardise(name: string, values: readonly number[]): FittedFeatures["counts"][number] {
  if (values.every((value) => value === values[0])) return { name, mean: values[0], scale: 1 };
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length;
  return { name, mean, scale: Math.sqrt(variance) / SPREAD };
}

function assemble({ counts }: FittedFeatures, logged: readonly number[][], tfIdf?: SparseMatrix): SparseMatrix {
  const builder = new SparseBuilder();
  for (const [row, values] of logged.entries()) {
    for (const [column, { mean, scale }] of counts.entries()) builder.add(column, (values[column] - mean) / scale);
    if (tfIdf) {
      for (let at = tfIdf.offsets[row]; at < tfIdf.offsets[row + 1]; at++) {
        builder.add(counts.length + tfIdf.columns[at], tfIdf.values[at]);
      }
    }
    builder.endRow();
  }
  return builder.build(counts.length + (tfIdf?.width ?? 0));
}

/** Fits the features on the training functions, and gives those functions' matrix. */
export function fitFeatures(set: FeatureSet, funcs: readonly Code[]): { features: FittedFeatures; x: SparseMatrix } {
  const logged = logCounts(set, funcs);
  const counts = set.countNames.map((name, column) =>
    standardise(
      name,
      logged.map((values) => values[column]),
    ),
  );
  const tfIdf = set.tokens ? fitTfIdf(funcs, minDf(funcs.length)) : undefined;
  const features = { counts, vocabulary: tfIdf?.vocabulary ?? null };
  return { features, x: assemble(features, logged, tfIdf?.matrix) };
}

/** The function that gives the matrix of any functions. A row depends on its own function alone. */
export function featuresOf(set: FeatureSet, features: FittedFeatures): (funcs: readonly Code[]) => SparseMatrix {
  const tfIdf = features.vocabulary && tfIdfOver(features.vocabulary);
  return (funcs) => assemble(features, logCounts(set, funcs), tfIdf?.(funcs));
}

export interface Vocabulary {
  tokens: string[];
  /** ln((1 + n) / (1 + df)) + 1, where df of the n training functions have the token. */
  idf: number[];
}

/** Counts each function's tokens, comments apart, in the column that `columnOf` gives them, if any. */
function countTokens(funcs: Iterable<Code>, columnOf: (token: string) => number | undefined): SparseMatrix {
  const builder = new SparseBuilder();
  const counts: number[] = [];
  for (const { func, language } of funcs) {
    const seen: number[] = [];
    for (const lexer = language.lexer(func); lexer.nextCode(); ) {
      const column = columnOf(lexer.text());
      if (column === undefined) continue;
      while (counts.length <= column) counts.push(0);
      if (counts[column]++ === 0) seen.push(column);
    }
    for (const column of seen) {
      builder.add(column, counts[column]);
      counts[column] = 0;
    }
    builder.endRow();
  }
  return builder.build(counts.length);
}

/** Turns counts into (1 + ln count) · idf and scales each row to unit length, in place. */
function weigh({ offsets, columns, values }: SparseMatrix, idf: readonly number[]): SparseMatrix {
  for (let row = 0; row + 1 < offsets.length; row++) {
    let squares = 0;
    for (let at = offsets[row]; at < offsets[row + 1]; at++) {
      values[at] = (1 + Math.log(values[at])) * idf[columns[at]];
      squares += values[at] ** 2;
    }
    const norm = Math.sqrt(squares);
    for (let at = offsets[row]; at < offsets[row + 1]; at++) values[at] /= norm;
  }
  return { width: idf.length, offsets, columns, values };
}

/** The given columns of a matrix, in that order. */
function selectColumns(matrix: SparseMatrix, kept: readonly number[]): SparseMatrix {
  const newColumn = new Int32Array(matrix.width).fill(-1);
  for (const [to, from] of kept.entries()) newColumn[from] = to;
  const builder = new SparseBuilder();
  for (let row = 0; row < rowCount(matrix); row++) {
    for (let at = matrix.offsets[row]; at < matrix.offsets[row + 1]; at++) {
      const column = newColumn[matrix.columns[at]];
      if (column >= 0) builder.add(column, matrix.values[at]);
    }
    builder.endRow();
  }
  return builder.build(kept.length);
}

/** Learns the tokens that at least `minDf` functions have, and gives those functions' TF-IDF vectors. */
function fitTfIdf(funcs: Iterable<Code>, minDf: number): { vocabulary: Vocabulary; matrix: SparseMatrix } {
  const columns = new Map<string, number>();
  const counts = countTokens(funcs, (token) => columns.get(token) ?? columns.set(token, columns.size).size - 1);
  const df = new Int32Array(counts.width);
  for (const column of counts.columns) df[column]++;
  const all = [...columns.keys()];
  const kept = [...columns.values()].filter((column) => df[column] >= minDf);
  const idf = kept.map((column) => Math.log((1 + rowCount(counts)) / (1 + df[column])) + 1);
  return {
    vocabulary: { tokens: kept.map((column) => all[column]), idf },
    matrix: weigh(selectColumns(counts, kept), idf),
  };
}

/** The function that gives TF-IDF vectors over a vocabulary. It ignores other tokens. */
function tfIdfOver({ tokens, idf }: Vocabulary): (funcs: Iterable<Code>) => SparseMatrix {
  const columns = new Map(tokens.map((token, column) => [token, column]));
  return (funcs) =>
    weigh(
      countTokens(funcs, (token) => columns.get(token)),
      idf,
    );
}
