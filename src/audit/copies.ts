import { charactersIn, hashOfRows } from "../data/hash-rows.js";
import type { DataFile, Row } from "../data/row.js";
import { lineFactsOf } from "../records/lines.js";
import { type ScoredRows, scoredRows, trainingFacts } from "../records/scored-rows.js";
import { cached } from "../support/cache.js";
import type { ThreadOptions } from "../support/pool.js";
import { comparableTokens, comparedInputs } from "./code-tokens.js";
import { fingerprintsOf } from "./fingerprints.js";
import { SimilarSets } from "./similar-sets.js";

/** For each of `files`, its rows with a copy or near-copy among `seen`, as the audit's two checks define them. */
export async function findCopies(
  seen: readonly Row[],
  files: readonly DataFile[],
  options: ThreadOptions,
): Promise<number[][]> {
  const inputs = comparedInputs([seen, ...files.map((file) => file.rows)].flat());
  const fingerprints = await fingerprintsOf(inputs, options, false);
  const seenCodes = new Set(fingerprints.slice(0, seen.length).map(({ code }) => code));
  const isCopy = fingerprints.map(({ code }, id) => id >= seen.length && seenCodes.has(code));
  // Few rows reach the exact check, so it is cheaper to lex those again than to keep all tokens.
  const tokens = new Array<Int32Array>(inputs.length);
  const search = new SimilarSets(
    fingerprints.map(({ sketch }) => sketch),
    (id) => (tokens[id] ??= comparableTokens(inputs[id])),
  );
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
export async function rowsWithCopies(
  files: readonly DataFile[],
  train: readonly Row[] | null,
  valid: readonly DataFile[],
  options: ThreadOptions,
): Promise<ScoredRows[]> {
  const validRows = valid.flatMap((file) => file.rows);
  const copiesAmong = (seen: readonly Row[]) => {
    const key = ["copies", ...[seen, ...files.map(({ rows }) => rows)].map(hashOfRows)];
    return cached(key, charactersIn(seen), () => findCopies(seen, files, options));
  };
  const inTraining = train && (await copiesAmong(train));
  const inValidation = validRows.length > 0 ? await copiesAmong(validRows) : null;
  return files.map((file, i) => ({
    ...scoredRows(file),
    copies: inTraining?.[i],
    training: train ? trainingFacts(train) : undefined,
    copiesInValidation: inValidation?.[i],
    lineFacts: lineFactsOf(file),
  }));
}
