import type { DataFile, LabelledRow } from "../data/row.js";
import { auditSchema } from "../records/audit.js";
import { type FindingKind, isOfKind } from "../records/finding-kinds.js";
import { InputError, messageOf } from "../support/errors.js";
import { readJson } from "../support/files.js";

export interface Exclusion {
  audit: string;
  checks: FindingKind[];
  /** How many rows were left out, with the other halves of flagged pairs. */
  rows: number;
}

/** The rows of `file` that no finding of the chosen checks names. A pair stays or goes whole. */
export async function unflaggedRows(
  file: DataFile,
  auditPath: string,
  chosen: readonly FindingKind[] | undefined,
): Promise<{ rows: LabelledRow[]; exclusion: Exclusion }> {
  const audit = await readJson(auditPath, auditSchema).catch((error: unknown) => {
    const [cause] = messageOf(error).split("\n");
    throw new InputError(`--without takes the output of \`vulnassay audit DATA --json\`. ${cause}`);
  });
  const copies = audit.files.filter(({ sha256, rows }) => sha256 === file.sha256 && rows === file.rows.length);
  if (copies.length === 0) {
    throw new InputError(
      `${auditPath} is not an audit of ${file.path}, or the file has changed or was read with other flags. ` +
        "Run `vulnassay audit DATA --json` on it again.",
    );
  }
  const ran = audit.checks.filter(({ status }) => status !== "skipped").map(({ check }) => check);
  const skipped = chosen?.find((kind) => audit.skipped.some(({ check }) => check === kind));
  if (skipped) throw new InputError(`${auditPath} skipped the check ${skipped}, so it names no rows to leave out.`);

  const checks = [...(chosen ?? ran)];
  const flagged = new Set(
    audit.findings
      .filter((finding) => isOfKind(finding, checks))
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
