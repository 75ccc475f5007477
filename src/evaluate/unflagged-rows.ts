import type { DataFile, LabelledRow } from "../data/row.js";
import { auditSchema, type CheckName } from "../records/audit.js";
import { InputError } from "../support/errors.js";
import { readJson } from "../support/read-json.js";

export interface Exclusion {
  audit: string;
  checks: CheckName[];
  /** How many rows were left out, with the other halves of flagged pairs. */
  rows: number;
}

/** The rows of `file` that no finding of the chosen checks names. A pair stays or goes whole. */
export async function unflaggedRows(
  file: DataFile,
  auditPath: string,
  chosen: readonly CheckName[] | undefined,
): Promise<{ rows: LabelledRow[]; exclusion: Exclusion }> {
  const audit = await readJson(auditPath, auditSchema);
  const copies = audit.files.filter(({ sha256, rows }) => sha256 === file.sha256 && rows === file.rows.length);
  if (copies.length === 0) {
    throw new InputError(
      `${auditPath} is not an audit of ${file.path}, or the file has changed or was read with other flags. ` +
        "Run `vulnassay audit DATA --json` on it again.",
    );
  }
  const ran = audit.checks.filter(({ status }) => status !== "skipped").map(({ check }) => check);
  const skipped = chosen?.find((check) => !ran.includes(check));
  if (skipped) throw new InputError(`${auditPath} skipped the check ${skipped}, so it names no rows to leave out.`);

  const checks = [...(chosen ?? ran)];
  const flagged = new Set(
    audit.findings
      .filter(({ check }) => checks.includes(check))
      .flatMap(({ rows }) => rows.flatMap((row) => (row.alsoIn ? [row, row.alsoIn] : [row])))
      .filter((place) => copies.some((copy) => copy.file === place.file))
      .map((place) => place.row),
  );
  const flaggedPairs = new Set(file.rows.filter((row) => flagged.has(row.position)).map((row) => row.pair));
  const rows = file.rows.filter((row) => !(row.pair === null ? flagged.has(row.position) : flaggedPairs.has(row.pair)));
  if (rows.length === 0) {
    throw new InputError(`${auditPath} flags every row of ${file.path}. Choose fewer checks with --checks.`);
  }
  return { rows, exclusion: { audit: auditPath, checks, rows: file.rows.length - rows.length } };
}
