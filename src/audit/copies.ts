import type { DataFile, Row } from "../data/row.js";
import { lineFactsOf } from "../records/lines.js";
import { type ScoredRows, scoredRows } from "../records/scored-rows.js";
import { comparableTokens, otherLanguages, sequenceKey } from "./code-tokens.js";
import { SimilarSets } from "./similar-sets.js";

/** For each of `files`, its rows with a copy or near-copy among `seen`, as the audit's two checks define them. */
function findCopies(seen: readonly Row[], files: readonly DataFile[]): number[][] {
  const rows = [seen, ...files.map((file) => file.rows)].flat();
  const languages = otherLanguages(rows);
  const tokens = rows.map(({ func }) => comparableTokens({ func, language: languages.get(func) }));
  const keys = tokens.map(sequenceKey);
  const seenKeys = new Set(keys.slice(0, seen.length));
  const isCopy = keys.map((key, id) => id >= seen.length && seenKeys.has(key));
  const search = new SimilarSets(tokens);
  search.forEachCandidate(
    (id) => Number(id >= seen.length),
    (a, b) => {
      const [first, second] = a < b ? [a, b] : [b, a];
      if (first < seen.length && second >= seen.length) isCopy[second] ||= search.alike(first, second);
    },
  );
  let next = seen.length;
  return files.map((file) => file.rows.filter(() => isCopy[next++]).map((row) => row.position));
}

/** The rows of test files, with their true lines and what they share with the training rows and the validation files. */
export function rowsWithCopies(
  files: readonly DataFile[],
  train: readonly Row[] | null,
  valid: readonly DataFile[],
): ScoredRows[] {
  const validRows = valid.flatMap((file) => file.rows);
  const inTraining = train && findCopies(train, files);
  const inValidation = validRows.length > 0 ? findCopies(validRows, files) : null;
  return files.map((file, i) => ({
    ...scoredRows(file),
    copies: inTraining?.[i],
    copiesInValidation: inValidation?.[i],
    lineFacts: lineFactsOf(file),
  }));
}
