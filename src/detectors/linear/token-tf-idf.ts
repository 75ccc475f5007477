import { Lexer } from "../../languages/c/lexer.js";
import { rowCount, SparseBuilder, type SparseMatrix } from "./sparse-matrix.js";

export interface Vocabulary {
  tokens: string[];
  /** ln((1 + n) / (1 + df)) + 1, where df of the n training functions have the token. */
  idf: number[];
}

/** Counts each function's tokens, comments apart, in the column that `columnOf` gives them, if any. */
function countTokens(funcs: Iterable<string>, columnOf: (token: string) => number | undefined): SparseMatrix {
  const builder = new SparseBuilder();
  const counts: number[] = [];
  for (const func of funcs) {
    const seen: number[] = [];
    for (const lexer = new Lexer(func); lexer.nextCode(); ) {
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
export function fitTfIdf(funcs: Iterable<string>, minDf: number): { vocabulary: Vocabulary; matrix: SparseMatrix } {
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
export function tfIdfOver({ tokens, idf }: Vocabulary): (funcs: Iterable<string>) => SparseMatrix {
  const columns = new Map(tokens.map((token, column) => [token, column]));
  return (funcs) =>
    weigh(
      countTokens(funcs, (token) => columns.get(token)),
      idf,
    );
}
