import type { DataFile, Dataset, Split } from "../data/row.js";
import type { ExtraOverlap } from "../records/audit.js";
import type { AuditOptions } from "./audit-dataset.js";
import { CHECKS } from "./checks/checks.js";
import { buildCorpus, type Part } from "./corpus.js";
import { countLeaks, rowsOf } from "./count-findings.js";
import { tally } from "./distribution.js";
import { checksFor, runChecks } from "./run-checks.js";

/** The files that a study's detectors learn from, and are chosen and calibrated on. */
export interface SeenFiles {
  train: DataFile;
  valid: readonly DataFile[];
}

function splitOf(files: readonly DataFile[]): Split {
  return Object.fromEntries(files.map((file) => [file.paired ? "paired" : "full", file]));
}

export function seenHashes({ train, valid }: SeenFiles): string[] {
  return [train, ...valid].map(({ sha256 }) => sha256);
}

/** The leaks of a dataset whose test split is the extra file. The study's own test split plays no part. */
export async function extraOverlap(
  set: string,
  extra: DataFile,
  seen: SeenFiles,
  { threads, onProgress }: AuditOptions,
): Promise<ExtraOverlap> {
  const splits: Dataset["splits"] = {
    train: splitOf([seen.train]),
    valid: splitOf(seen.valid),
    test: splitOf([extra]),
  };
  const corpus = await buildCorpus({ name: set, synthetic: false, splits }, { threads });
  const { findings } = runChecks(corpus, checksFor(["leak"]), onProgress);
  const leaks = countLeaks(corpus, findings).filter(({ split }) => split === "test");
  const [train, valid] = leaks.map(({ code, exactCode, commit }) => ({ code, exactCode, commit }));
  const isExtra = (part: Part | undefined) => part === "test";
  const copies = findings.filter(({ check, between }) => CHECKS[check].leaks === "code" && isExtra(between?.[1]));
  const copied = rowsOf(copies, isExtra);
  return {
    set,
    sha256: extra.sha256,
    seen: seenHashes(seen),
    of: leaks[0].of,
    train,
    valid,
    code: tally(copied),
    rows: copied.map(({ position }) => position).sort((a, b) => a - b),
  };
}
