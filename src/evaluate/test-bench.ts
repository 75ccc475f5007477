import { readDataFile } from "../data/read-file.js";
import type { DataFile, LabelledRow } from "../data/row.js";
import type { Basis } from "../records/judgement.js";
import { type ScoredRows, scoredRows } from "../records/scored-rows.js";
import { type TestSet, testSet } from "./basis.js";
import type { Judging, ReadingOptions } from "./options.js";
import { type Exclusion, unflaggedRows } from "./unflagged-rows.js";

/** The data that `evaluate` and `compare` judge on. */
export interface TestBench {
  options: Judging & ReadingOptions;
  file: DataFile;
  valid: DataFile | null;
  /** The rows of `file` that are scored: all but those that an audit left out. */
  rows: LabelledRow[];
  columns: ScoredRows;
  set: TestSet;
  report: DataReport;
}

export interface DataReport {
  data: Basis & { file: string; sha256: string };
  without: Exclusion | null;
}

export async function readTestBench(options: Judging & ReadingOptions): Promise<TestBench> {
  const file = await readDataFile(options.data, options.read);
  const valid = options.validData ? await readDataFile(options.validData, options.read) : null;
  const kept = options.without ? await unflaggedRows(file, options.without, options.checks) : null;
  const rows = kept?.rows ?? file.rows;
  const columns = scoredRows({ rows, paired: file.paired });
  const set = testSet(columns, options);
  if (valid?.sha256 === file.sha256) {
    set.basis.warnings.push("The validation data is the test data, so whatever was tuned on it looks too good.");
  }
  const data = { file: file.path, sha256: file.sha256, ...set.basis };
  return { options, file, valid, rows, columns, set, report: { data, without: kept?.exclusion ?? null } };
}
