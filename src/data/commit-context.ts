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

/** Having a message gives the label away when it is this much commoner in one class, by three standard errors. */
const TELLING_GAP = 0.05;

/** Refuses a labelled file in which a model could read the label from whether a row has a message. */
export function checkCommitContext(file: DataFile<Row>): void {
  const hasMessage = rowTexts(file, true).map((text, row) => text !== file.rows[row].func);
  const [benign, vulnerable] = [0, 1].map((label) => hasMessage.filter((_, row) => file.rows[row].label === label));
  const share = (rows: boolean[]) => rows.filter(Boolean).length / rows.length;
  const pooled = share([...benign, ...vulnerable]);
  const standardError = Math.sqrt(pooled * (1 - pooled) * (1 / benign.length + 1 / vulnerable.length));
  const gap = Math.abs(share(benign) - share(vulnerable));
  if (!(gap >= Math.max(TELLING_GAP, 3 * standardError))) return;
  const percent = (rows: boolean[]) => `${Math.round(100 * share(rows))}%`;
  throw new InputError(
    `--commit-context would give the labels away: in ${file.path}, ${percent(benign)} of the benign rows have a ` +
      `commit message and ${percent(vulnerable)} of the vulnerable ones. Give --no-commit-context, or give both classes messages.`,
  );
}
