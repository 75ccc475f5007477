import { releaseOf } from "../data/release.js";
import type { Dataset } from "../data/row.js";
import { type Audit, CHECK_NAMES } from "../records/audit.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { countSplits, describeFile, idleStrategies, timeOrder } from "./basics.js";
import { lacksPairs } from "./checks/check.js";
import { buildCorpus, type Corpus, splitFiles } from "./corpus.js";
import { countChecks, countLeaks } from "./count-findings.js";
import { findingExamples, truncatedExamples } from "./examples.js";
import { measureFixes, measureSimilarity } from "./measure-pairs.js";
import { findingOf, runChecks, skippedScopes } from "./run-checks.js";
import { measureShortcuts } from "./shortcuts/measure-shortcuts.js";
import { hasMessages, measureTruncation, type NamedTokenizer, textTokens } from "./truncation.js";

export const DEFAULT_MAX_LENGTHS: readonly number[] = [128, 256, 512];

export interface AuditOptions {
  /** Without any, truncation is skipped. */
  tokenizers?: readonly NamedTokenizer[];
  /** Why some wanted tokenizers are missing, for the audit's list of what was skipped. */
  missingTokenizers?: string;
  maxLengths?: readonly number[];
  /** Another dataset to look for overlap with. */
  against?: Dataset;
  onProgress?: OnProgress;
}

/** Measures what a dataset can tell about a detector, and names the rows that are faulty. */
export async function auditDataset(dataset: Dataset, options: AuditOptions = {}): Promise<Audit> {
  const { tokenizers = [], against, onProgress } = options;
  const windows = { tokenizers, maxLengths: checkedLengths(options.maxLengths ?? DEFAULT_MAX_LENGTHS) };
  // Before the corpus is built, so that its tokens and the tokenizers' are never in memory together.
  const { truncation, firstChanges } = await measureTruncation(splitFiles(dataset), windows, onProgress);
  const corpus = buildCorpus(dataset, against);
  const { flags, skipped } = runChecks(corpus, CHECK_NAMES, onProgress);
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
    checks: countChecks(flags, skipped),
    skipped: [...skipped, ...skippedScopes(corpus), ...skippedMeasurements(corpus, order, options)],
    leaks: countLeaks(corpus, flags),
    similarity: measureSimilarity(corpus.pairs),
    fixes: measureFixes(corpus.pairs),
    truncation,
    firstChanges,
    shortcuts: measureShortcuts(corpus),
    findings: flags.map(findingOf),
    examples: await findingExamples(flags, windows),
    truncatedExamples: await truncatedExamples(corpus.pairs, firstChanges, windows),
  };
}

function checkedLengths(maxLengths: readonly number[]): number[] {
  if (maxLengths.length === 0 || !maxLengths.every((length) => Number.isInteger(length) && textTokens(length) > 0)) {
    throw new InputError(`A maximum length must be a whole number of 3 or more, but got "${maxLengths.join(",")}".`);
  }
  return [...new Set(maxLengths)].sort((a, b) => a - b);
}

function skippedMeasurements(corpus: Corpus, order: Audit["timeOrder"], options: AuditOptions): Audit["skipped"] {
  const hasProjects = corpus.entries.some((entry) => entry.part !== "other" && entry.row.project !== null);
  const reasons = {
    similarity: lacksPairs(corpus),
    truncation: options.missingTokenizers ?? (options.tokenizers?.length ? null : "no tokenizer was given"),
    "commit-context": corpus.files.some(hasMessages) ? null : "no row has a commit message",
    "project-shortcut": hasProjects ? null : "no row names its project",
    "time-order": order ? null : "it needs dates in two splits",
  };
  return Object.entries(reasons).flatMap(([check, reason]) => (reason === null ? [] : [{ check, reason }]));
}
