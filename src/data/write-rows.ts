import { atomicWrite } from "../support/files.js";
import type { Row } from "./row.js";

function* linesOf(rows: readonly Row[]): Generator<string> {
  for (const { idx, func, label, commit, project, cwe, message, date, language } of rows) {
    const record = {
      idx: idx !== null && String(Number.parseInt(idx, 10)) === idx ? Number(idx) : idx,
      func,
      target: label,
      project,
      commit_id: commit,
      commit_message: message,
      commit_date: date,
      cwe: cwe.length > 0 ? cwe : null,
      language,
    };
    yield `${JSON.stringify(record, (_, value: unknown) => value ?? undefined)}\n`;
  }
}

/** Writes JSON lines under PrimeVul's column names. A field without a value is left out. */
export function writeRows(path: string, rows: readonly Row[]): Promise<void> {
  return atomicWrite(path, linesOf(rows));
}
