import { setImmediate } from "node:timers/promises";
import { releaseOf } from "../data/release.js";
import type { Dataset } from "../data/row.js";
import { type Audit, CHECK_NAMES } from "../records/audit.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import type { ThreadOptions } from "../support/pool.js";
import type { OnProgress } from "../support/progress.js";
import { countSplits, describeFile, idleStrategies, timeOrder } from "./basics.js";
import { lacksPairs } from "./checks/check.js";
import { buildCorpus, type Corpus, splitFiles } from "./corpus.js";
import { countChecks, countLeaks } from "./count-findings.js";
import { combineEncodings, type EncodingOptions, type LoadedEncoding, loadTokenizers } from "./encodings.js";
import { findingExamples, truncatedPairs } from "./examples.js";
import { measureContext } from "./measure-context.js";
import { measureFixes, measureSimilarity } from "./measure-pairs.js";
import { runChecks, skippedLanguages, skippedScopes, withRowNames } from "./run-checks.js";
import { measureShortcuts } from "./shortcuts/measure-shortcuts.js";
import { findTelltales } from "./telltales/find-telltales.js";
import { hasMessages, measureTruncation } from "./truncation.js";

export interface AuditOptions extends EncodingOptions, ThreadOptions {
  /** Models or folders whose tokenizers to load, in place of `tokenizers`. */
  tokenizer?: string | readonly string[];
  /** Why some wanted tokenizers are missing, for the audit's list of what was skipped. */
  missingTokenizers?: string;
  /** Another dataset to look for overlap with. */
  against?: Dataset;
  onProgress?: OnProgress;
}

/** Measures what a dataset can tell about a detector, and names the rows that are faulty. */
export async function auditDataset(dataset: Dataset, given: AuditOptions = {}): Promise<Audit> {
  const loaded = given.tokenizer ? await loadTokenizers([given.tokenizer].flat(), given.onProgress) : {};
  const options = { ...given, ...loaded };
  return auditAsEncoded(dataset, combineEncodings(options), options);
}

/** Audits with exactly these encodings. They must be grouped by tokenizer and `wayOf`, the shortest first. */
export async function auditAsEncoded(
  dataset: Dataset,
  encodings: readonly LoadedEncoding[],
  { missingTokenizers, against, threads, onProgress }: Omit<AuditOptions, keyof EncodingOptions>,
): Promise<Audit> {
  // This comes before the corpus is built, so that its tokens and the tokenizers' are never in memory together.
  const { truncation, firstChanges } = await measureTruncation(splitFiles(dataset), encodings, onProgress);
  const noTruncation = missingTokenizers ?? (encodings.length > 0 ? null : "no tokenizer was given");
  const corpus = await buildCorpus(dataset, { against, threads });
  // Another thread measures the pairs' similarity while this one does the rest. Yielding once lets it start.
  const similarity = measureSimilarity(corpus.pairs, { threads });
  await setImmediate();
  const { findings, skipped } = runChecks(corpus, CHECK_NAMES, onProgress);
  const [fixes, shortcuts] = [measureFixes(corpus.pairs), measureShortcuts(corpus)];
  const telltales = findTelltales(corpus, findings);
  const context = measureContext(corpus);
  const files = corpus.files.map(describeFile);
  const order = timeOrder(corpus.files);
  return {
    formatVersion: FORMAT_VERSION,
    name: dataset.name,
    synthetic: dataset.synthetic,
    release: releaseOf(dataset),
    splits: countSplits(corpus.files),
    files,
    against: against ? { name: against.name, files: splitFiles(against).map(describeFile) } : null,
    timeOrder: order,
    idleStrategies: idleStrategies(files),
    checks: countChecks(findings, skipped),
    skipped: [...skipped, ...skippedScopes(corpus), ...skippedMeasurements(corpus, order, noTruncation)],
    leaks: countLeaks(corpus, findings),
    extraSets: [],
    similarity: await similarity,
    fixes,
    truncation,
    firstChanges,
    shortcuts,
    telltales,
    ...(context && { context }),
    findings: findings.map(withRowNames),
    examples: await findingExamples(findings, encodings),
    ...(await truncatedPairs(corpus.pairs, firstChanges, encodings)),
  };
}

function skippedMeasurements(corpus: Corpus, order: Audit["timeOrder"], truncation: string | null): Audit["skipped"] {
  const hasProjects = corpus.entries.some((entry) => entry.part !== "other" && entry.row.project !== null);
  const reasons = {
    similarity: lacksPairs(corpus),
    truncation,
    "commit-context": corpus.files.some(hasMessages) ? null : "no row has a commit message",
    "project-shortcut": hasProjects ? null : "no row names its project",
    "time-order": order ? null : "it needs dates in two splits",
  };
  const readingTokens = ["token-shortcut", ...(corpus.pairs.length > 0 ? ["fix-size-in-tokens"] : [])];
  return [
    ...Object.entries(reasons).flatMap(([check, reason]) => (reason === null ? [] : [{ check, reason }])),
    ...readingTokens.flatMap((check) => skippedLanguages(corpus, check)),
  ];
}
