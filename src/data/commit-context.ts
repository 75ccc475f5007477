import { InputError } from "../support/errors.js";
import type { DataFile, Row } from "./row.js";

/** What a detector reads for each row: the function, after its commit message and two newlines if asked. */
export function rowTexts(file: DataFile<Row>, commitContext: boolean): string[] {
  if (!commitContext) return file.rows.map((row) => row.func);
  const messages = file.rows.map((row) => messageOf(row, file.rows));
  if (messages.every((message) => message === null)) {
    throw new InputError(
      `${file.path} has no commit messages, so it cannot give commit context. ` +
        "Give --no-commit-context, or name the messages' column with --message-column.",
    );
  }
  return file.rows.map((row, i) => (messages[i] === null ? row.func : `${messages[i]}\n\n${row.func}`));
}

/** Both halves of a pair get the pair's first message: one on a single half would give the label away. */
function messageOf(row: Row, rows: readonly Row[]): string | null {
  if (row.pair === null) return row.message;
  return rows[2 * row.pair].message ?? rows[2 * row.pair + 1].message;
}
