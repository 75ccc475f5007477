import { atomicWrite } from "../support/files.js";
import type { Row } from "./row.js";

/** A row under PrimeVul's column names. */
export function primevulRecord({ idx, func, label, commit, project, cwe, message, date }: Row) {
  return {
    idx: idx !== null && String(Number.parseInt(idx, 10)) === idx ? Number(idx) : idx,
    func,
    target: label,
    project,
    commit_id: commit,
    commit_message: message,
    commit_date: date,
    cwe: cwe.length > 0 ? cwe : null,
  };
}

function* linesOf(rows: readonly Row[]): Generator<string> {
  for (const row of rows) {
    const record = { ...primevulRecord(row), language: row.language, context: row.context };
    yield `${JSON.stringify(record, (_, value: unknown) => value ?? undefined)}\n`;
  }
}

/** Writes JSON lines under PrimeVul's column names. A field without a value is left out. */
export function writeRows(path: string, rows: readonly Row[]): Promise<void> {
  return atomicWrite(path, linesOf(rows));
}
