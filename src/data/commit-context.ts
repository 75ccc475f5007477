import { InputError } from "../support/errors.js";
import { inputsOf, type SourceRows } from "./input.js";

/** What a detector reads for each row: the function, after its commit message and two newlines if asked. */
export function rowTexts(file: SourceRows, commitContext: boolean): string[] {
  return inputsOf(file, { commitContext }).map(({ func, message = null }) =>
    message === null ? func : `${message}\n\n${func}`,
  );
}

/** Messages leak the label if one class has them this much more often, and the gap is also three standard errors. */
const TELLING_GAP = 0.05;

/** Refuses a file without messages, and one in which a model could read the label from whether a row has a message. */
export function checkCommitContext(file: SourceRows): void {
  const hasMessage = inputsOf(file, { commitContext: true }).map(({ message = null }) => message !== null);
  if (!hasMessage.includes(true)) {
    throw new InputError(
      `${file.path ?? "The input of this model"} has no commit messages, so it cannot give commit context. ` +
        "Give --no-commit-context, or name the messages' column with --message-column.",
    );
  }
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
