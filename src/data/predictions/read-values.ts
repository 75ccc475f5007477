import { InputError } from "../../support/errors.js";
import { firstFew, quoted } from "../formats/source-record.js";
import type { Label } from "../row.js";
import { isFraction, numberOf } from "./cells.js";
import type { Roles } from "./choose-columns.js";
import type { Column, Context, Table } from "./read-table.js";

export interface Values {
  kind: "probability" | "logit" | "hard";
  /** The probability of "vulnerable", the logit margin, or 0 and 1. */
  scores: Float64Array;
  /** The file's own flags. */
  flags: Uint8Array | null;
  /** How many answers were neither yes nor no, and were counted by the `invalid` option. */
  invalid: number;
}

/** Rounded class probabilities sum to 1 within this. */
const SUM_TOLERANCE = 0.011;

/** Gives the chosen columns their meaning, in the file's own order. */
export function readValues(table: Table, roles: Roles, labels: Label[], context: Context): Values {
  const answers = roles.answer && readAnswers(table, roles.answer, labels, context);
  if (!roles.score || isHard(roles, roles.score, context)) {
    const { flags, invalid } = answers ?? readAnswers(table, roles.score as Column, labels, context);
    return { kind: "hard", scores: Float64Array.from(flags), flags, invalid };
  }
  const flags = answers?.flags ?? null;
  const { kind, scores } = readScores(table, roles, roles.score, context);
  if (context.options.scores === "confidence") {
    if (!flags) throw new InputError(`${table.path}: --scores confidence needs the class. Name it with --flag-column.`);
    return { kind, scores: scores.map((p, i) => (flags[i] ? p : 1 - p)), flags, invalid: answers?.invalid ?? 0 };
  }
  if (!context.options.scores) {
    if (kind === "probability" && !roles.benignScore) refuseConfidence(table, roles, scores, flags);
    if (flags) checkFlags(table, roles, scores, flags, context);
  }
  return { kind, scores, flags, invalid: answers?.invalid ?? 0 };
}

function offenders(table: Table, column: Column, isOffender: (row: number) => boolean): string[] {
  const shown = (cell: unknown) => (cell === undefined || cell === null ? "missing or NaN" : quoted(cell));
  return table.places.flatMap((place, row) => (isOffender(row) ? [`${place} (${shown(column.cells[row])})`] : []));
}

/** Such as `tensor(0.93)` or `np.float32(0.93)`. */
function isWrappedNumber(cell: unknown): boolean {
  return typeof cell === "string" && /^\s*[\w.]+\(\[*-?\d+\.\d/.test(cell);
}

function isHard(roles: Roles, { cells }: Column, { options, answerOf }: Context): boolean {
  if (options.scores) return options.scores === "hard";
  if (roles.benignScore || roles.kind === "logit" || cells.some(isFraction)) return false;
  if (cells.some(isWrappedNumber)) return false;
  if (roles.kind && cells.every((cell) => answerOf(cell) === null)) return false;
  const strays = cells.filter((cell) => answerOf(cell) === null && !Number.isNaN(numberOf(cell)));
  if (roles.answer) return cells.every((cell, i) => answerOf(cell) === answerOf(roles.answer?.cells[i]));
  const worded = cells.some((cell) => answerOf(cell) !== null && Number.isNaN(numberOf(cell)));
  return worded || new Set(strays.map(numberOf)).size <= (options.invalid ? 1 : 0);
}

function readAnswers(table: Table, column: Column, labels: Label[], { options, answerOf }: Context) {
  const answers = column.cells.map(answerOf);
  const invalid = offenders(table, column, (row) => answers[row] === null);
  if (invalid.length > 0 && !options.invalid) {
    throw new InputError(
      `${table.path}: neither yes nor no at ${firstFew(invalid)}. Add words with --yes and --no, ` +
        "or say what such an answer counts as with --invalid benign, vulnerable or wrong.",
    );
  }
  const standIn = (row: number) =>
    options.invalid === "wrong" ? 1 - labels[row] : +(options.invalid === "vulnerable");
  return { flags: Uint8Array.from(answers, (answer, row) => answer ?? standIn(row)), invalid: invalid.length };
}

function finiteNumbers(table: Table, column: Column): Float64Array {
  const numbers = Float64Array.from(column.cells, numberOf);
  const broken = offenders(table, column, (row) => !Number.isFinite(numbers[row]));
  if (broken.length === 0) return numbers;
  const advice = column.cells.some(isWrappedNumber)
    ? "A printed tensor or array is not a number: write float(score)."
    : "Every row needs a score.";
  throw new InputError(`${table.path}: no finite number at ${firstFew(broken)}. ${advice}`);
}

function readScores(table: Table, roles: Roles, column: Column, context: Context): Pick<Values, "kind" | "scores"> {
  const { scores: asked } = context.options;
  const stated = asked === "confidence" ? "probability" : (asked ?? roles.kind);
  const scores = finiteNumbers(table, column);
  if (roles.benignScore) return classScores(table, finiteNumbers(table, roles.benignScore), scores, stated, context);
  if (stated === "logit") return { kind: "logit", scores };
  const outside = scores.filter((score) => score < 0 || score > 1);
  if (outside.length === 0) return { kind: "probability", scores };
  // One stray value is a fault or a sentinel, and values of one sign may be percentages or log-probabilities.
  if (!stated && new Set(outside).size > 1 && scores.some((s) => s < 0) && scores.some((s) => s > 0)) {
    context.notes.push("The scores were read as logits, since they lie outside [0, 1] and have both signs.");
    return { kind: "logit", scores };
  }
  throw new InputError(
    `${table.path}: not a probability at ${firstFew(offenders(table, column, (i) => scores[i] < 0 || scores[i] > 1))}. ` +
      "For logits or other unbounded scores pass --scores logit; for labels such as -1, name them with --yes and --no.",
  );
}

function classScores(
  table: Table,
  benign: Float64Array,
  vulnerable: Float64Array,
  stated: string | undefined,
  { notes }: Context,
): Pick<Values, "kind" | "scores"> {
  const negative = new Set([...benign, ...vulnerable].filter((score) => score < 0));
  const kind = stated === "logit" || (!stated && negative.size > 1) ? "logit" : "probability";
  const order = `The two scores of a row were read as the ${kind} of benign, then of vulnerable.`;
  if (kind === "logit") {
    notes.push(order);
    return { kind, scores: vulnerable.map((score, i) => score - benign[i]) };
  }
  const off = vulnerable.findIndex((p, i) => p < 0 || p > 1 || Math.abs(p + benign[i] - 1) > SUM_TOLERANCE);
  if (off >= 0) {
    throw new InputError(
      `${table.path}, ${table.places[off]}: the two scores are not probabilities that sum to 1. ` +
        "For a logit of each class pass --scores logit; otherwise choose one with --score-column.",
    );
  }
  notes.push(order);
  return { kind, scores: vulnerable };
}

function rangesByFlag(scores: Float64Array, flags: Uint8Array): { lowest: number; highest: number }[] {
  return [0, 1].map((flag) => {
    const sorted = scores.filter((_, i) => flags[i] === flag).sort();
    return { lowest: sorted.at(0) ?? Infinity, highest: sorted.at(-1) ?? -Infinity };
  });
}

/** Confidence in the predicted class passes for a probability, and would rank the surest benign rows first. */
function refuseConfidence(table: Table, roles: Roles, scores: Float64Array, flags: Uint8Array | null): void {
  const [unflagged, flagged] = rangesByFlag(scores, flags ?? new Uint8Array());
  const byHeader =
    table.named && (flags ? flags.includes(0) : !roles.kind && table.columns.length > (roles.idx ? 2 : 1));
  const byValues = scores.every((score) => score >= 0.5) && (byHeader || unflagged.highest >= flagged.lowest);
  if (!byValues && !/conf/i.test(roles.score?.name ?? "")) return;
  throw new InputError(
    `${table.path}: column ${quoted(roles.score?.name)} may be confidence in the predicted class` +
      `${byValues ? ", since no score is under 0.5" : ""}. ` +
      "Pass --scores confidence if so, or --scores probability if it is the probability of being vulnerable.",
  );
}

/** A detector's flags are its scores cut at a threshold. Where they are not, a column is not what it seems. */
function checkFlags(table: Table, roles: Roles, scores: Float64Array, flags: Uint8Array, context: Context): void {
  const [unflagged, flagged] = rangesByFlag(scores, flags);
  if (unflagged.highest <= flagged.lowest) return;
  if (flagged.highest <= unflagged.lowest) {
    throw new InputError(
      `${table.path}: every flagged row scores below every other, so the scores look like those of "benign". ` +
        'Write the score of "vulnerable", or read the flags alone with --scores hard.',
    );
  }
  if (roles.unsure.includes(roles.answer as Column)) {
    throw new InputError(
      `${table.path}: column ${quoted(roles.answer?.name)} is neither the data's labels nor the scores cut at a ` +
        "threshold, so the rows may be other ones, or in another order. If it holds the detector's flags, name both " +
        "columns with --flag-column and --score-column; to leave it out, pass --score-column alone.",
    );
  }
  context.notes.push("The file's flags are not its scores cut at one threshold.");
}
