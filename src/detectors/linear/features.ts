import { SparseBuilder, type SparseMatrix } from "./sparse-matrix.js";
import { fitTfIdf, tfIdfOver, type Vocabulary } from "./token-tf-idf.js";

/** What a baseline sees of a function. */
export interface FeatureSet {
  countNames: readonly string[];
  counts(func: string): number[];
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

function logCounts(set: FeatureSet, funcs: readonly string[]): number[][] {
  return funcs.map((func) => set.counts(func).map(Math.log1p));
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
export function fitFeatures(set: FeatureSet, funcs: readonly string[]): { features: FittedFeatures; x: SparseMatrix } {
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
export function featuresOf(set: FeatureSet, features: FittedFeatures): (funcs: readonly string[]) => SparseMatrix {
  const tfIdf = features.vocabulary && tfIdfOver(features.vocabulary);
  return (funcs) => assemble(features, logCounts(set, funcs), tfIdf?.(funcs));
}
