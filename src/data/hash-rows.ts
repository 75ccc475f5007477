import { createHash } from "node:crypto";
import type { Input } from "./input.js";
import type { Row } from "./row.js";

/** SHA-256 of the rows' code, languages and labels, in their order. A file's own hash says nothing of how it was read. */
export function hashOfRows(rows: readonly (Input & Partial<Pick<Row, "label">>)[]): string {
  const hash = createHash("sha256").update(
    JSON.stringify(rows.map((row) => [row.func.length, row.language, row.label])),
  );
  // UTF-8 encodes all lone surrogates as one character, so a text that has any is hashed as UTF-16.
  for (const { func } of rows) hash.update(func, func.isWellFormed() ? "utf8" : "utf16le");
  return hash.digest("hex");
}

export function charactersIn(rows: readonly Input[]): number {
  return rows.reduce((sum, { func }) => sum + func.length, 0);
}
