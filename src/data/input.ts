import { InputError } from "../support/errors.js";
import type { ContextMode } from "./context.js";
import { partnersOf } from "./partners.js";
import type { Row } from "./row.js";
import { shuffledContexts } from "./shuffle-context.js";

/** All that a detector sees of a function when it predicts. */
export interface Input extends Pick<Row, "func" | "language"> {
  /** The commit message, for a model that reads commit context. */
  message?: string | null;
  /** The definitions beside it, nearest first, under `--context`. A detector gets no `file` or `line` of theirs. */
  context?: Row["context"];
}

/** What a detector is asked about. */
export interface InputRows {
  rows: readonly Input[];
}

/** What inputs are made from: a data file, or bare functions. */
export interface SourceRows {
  path?: string;
  rows: readonly (Input & Partial<Pick<Row, "label" | "pair">>)[];
}

/** What a detector reads beside the function. By default nothing. */
export interface Beside {
  commitContext?: boolean;
  context?: ContextMode;
}

export const hasContext = ({ rows }: InputRows) => rows.some(({ context }) => context !== undefined);

/** Refuses a file without context where the detector reads context. It would otherwise give wrong scores silently. */
export function checkContext(file: SourceRows, mode: ContextMode = "none"): void {
  if (mode === "none" || file.rows.length === 0 || hasContext(file)) return;
  throw new InputError(
    `${file.path ?? "The input"} has no context, and the detector reads it (--context ${mode}). Add it with ` +
      "`vulnassay context`, name a column that holds it as text with --context-column, or give --context none.",
  );
}

export function unreadContextNote(source = "The data"): string {
  return `${source} has context, which is not read. --context real gives it to a network, an LLM, an analyser or a program.`;
}

/**
 * Gives each row the context that a detector gets under `mode`. File names and line numbers are removed, since a fix
 * shifts the definitions below it, and so their lines would reveal the label.
 */
export function withContext<File extends SourceRows>(file: File, mode: ContextMode = "none"): File {
  if (mode === "none") return hasContext(file) ? { ...file, rows: file.rows.map(({ context, ...row }) => row) } : file;
  checkContext(file, mode);
  const owners = file.rows.map(({ func, pair = null, context = [] }) => ({
    func,
    pair,
    context: context.map(({ relation, name, text }) => ({ relation, name, text })),
  }));
  const contexts =
    mode === "real" ? owners.map(({ context }) => context) : shuffledContexts(owners, file.path ?? "the input");
  return { ...file, rows: file.rows.map((row, place) => ({ ...row, context: contexts[place] })) };
}

/** Each row's input. Both halves of a pair get the pair's first message: one on a single half would give the label away. */
export function inputsOf(file: SourceRows, { commitContext, context: mode }: Beside = {}): Input[] {
  const { rows } = withContext(file, mode);
  const inputs = rows.map(({ func, language, context }) => ({ func, language, ...(context && { context }) }));
  if (!commitContext) return inputs;
  const partners = partnersOf(rows.map(({ pair = null }) => pair));
  return inputs.map((input, place) => {
    const partner = partners[place] ?? place;
    return { ...input, message: rows[Math.min(place, partner)].message ?? rows[Math.max(place, partner)].message };
  });
}
