import { InputError, MissingFlagsError } from "../../support/errors.js";
import { hasValue } from "../field-values.js";
import { firstFew, isObject, quoted } from "../formats/source-record.js";
import type { Label } from "../row.js";
import { describeColumns } from "../table/missing-columns.js";
import { answersOf, followThreshold, holdsScores, listOf, numberOf, PRINTED } from "./cells.js";
import type { Roles } from "./choose-columns.js";
import { fromClassScores } from "./class-scores.js";
import type { Predictions } from "./options.js";
import type { Column, PredictionTable } from "./prediction-table.js";

type Kind = Exclude<Predictions["kind"], "hard">;
type Flags = (Label | null)[] | undefined;

const MOST_CLASSES = 50;

/** Reads the chosen columns as scores or hard labels. `read` holds the columns that were used. */
export function readValues(table: PredictionTable, roles: Roles): Predictions & { read: Roles } {
  const { score, flag } = roles;
  const flags = flag && answersOf(flag.cells, table.answerOf);
  const hard = !score || (table.options.scores ? table.options.scores === "hard" : isHard(table, score, roles, flags));
  const column = hard ? ((flag ?? score) as Column) : score;
  if (!column.cells.some((cell) => listOf(cell).some((value) => hasValue(value) && !isObject(value)))) {
    const advice = hard ? "Name a dotted path into it, or another column" : "To judge flags alone, pass --scores hard";
    throw new InputError(
      `${table.path}: column ${quoted(column.name)} holds no plain value. ${advice}. ${describeColumns(table)}`,
    );
  }
  if (hard) {
    const scores = Float64Array.from(answersOf(column.cells, table.answerOf), (label) => label ?? Number.NaN);
    if (column.cells.some((cell, i) => numberOf(cell) === -1 && scores[i] === 0))
      table.notes.push("-1 was read as benign.");
    return { kind: "hard", scores, flags: Uint8Array.from(scores), read: { flag: column } };
  }
  const { kind, scores } = readScores(table, score, roles, flags);
  const answered = scores.map((value, i) => (flags?.[i] === null ? Number.NaN : value));
  return { kind, scores: answered, flags: flags ? Uint8Array.from(flags, Number) : null, read: roles };
}

function isHard({ answerOf }: PredictionTable, { cells }: Column, { kind }: Roles, flags: Flags): boolean {
  if (
    kind === "logit" ||
    kind === "any-scale" ||
    holdsScores(cells, answerOf) ||
    cells.some((cell) => listOf(cell).length > 1)
  )
    return false;
  const answers = answersOf(cells, answerOf);
  return flags ? answers.every((answer, i) => answer === flags[i]) : !kind || answers.some((answer) => answer !== null);
}

export function listOffenders(
  { places }: PredictionTable,
  { cells }: Column,
  isOffender: (row: number) => boolean,
): string {
  const shown = (cell: unknown) => (cell === undefined || cell === null ? "" : ` (${quoted(cell)})`);
  return firstFew([...places.keys()].filter(isOffender).map((row) => places[row] + shown(cells[row])));
}

/** One array for each of a cell's one or two values. An empty value, or a word such as `timeout`, is NaN. */
function numbersOf(table: PredictionTable, column: Column, percent: boolean): Float64Array[] {
  const lists = column.cells.map(listOf);
  const width = lists.some((list) => list.length === 2) ? 2 : 1;
  const read = (value: unknown) => numberOf(percent && typeof value === "string" ? value.replace("%", "") : value);
  const misfits = (value: unknown, _: number, { length }: unknown[]) =>
    Number.isFinite(read(value)) ? length !== width : /\p{Nd}|^\W*inf(inity)?\b/iu.test(quoted(value));
  const numbers = Array.from({ length: width }, (_, at) => new Float64Array(lists.map((list) => read(list[at]))));
  const isWhole = (row: number) => lists[row].length === width && numbers.every((one) => Number.isFinite(one[row]));
  const broken = listOffenders(table, column, (row) => !isWhole(row) && lists[row].some(misfits));
  if (!broken) return numbers;
  const printed = column.cells.some((cell) => PRINTED.test(String(cell)));
  const advice = printed ? "A printed tensor is not a number: write float(score)" : "Write one, or nan for no answer";
  throw new InputError(`${table.path}: no finite number at ${broken}. ${advice}.`);
}

function readScores(
  table: PredictionTable,
  column: Column,
  roles: Roles,
  flags: Flags,
): { kind: Kind; scores: Float64Array } {
  const asked = table.options.scores;
  const stated = asked === "confidence" || asked === "hard" ? "probability" : (asked ?? roles.kind);
  let [first, second] = numbersOf(table, column, stated === "percent");
  // The predicted class has at least half of the chance, so values from 50 to 100 can only be percentages.
  if (asked === "confidence" && !first.some((value) => value < 50)) first = first.map((value) => value / 100);
  const [kind, scores] = second ? byClass(table, first, second, stated) : [stated ?? kindOf(table, first), first];
  if (!asked && !second && kind !== "logit" && kind !== "any-scale")
    refuseConfidence(table, column, roles, scores, flags);
  if (flags && asked !== "confidence" && asked !== "probability") checkFlags(table, roles, scores, flags, kind);
  if (kind === "logit" || kind === "any-scale") return { kind, scores };
  if (kind === "percent" && !scores.some((score) => score > 1)) {
    throw new InputError(`${table.path} has no score over 1. Give probabilities, and leave out --scores percent.`);
  }
  const [top, name] = kind === "percent" ? [100, "percentage"] : [1, "probability"];
  const outside = listOffenders(table, column, (row) => scores[row] < 0 || scores[row] > top);
  if (outside || !kind) {
    refuseClasses(table, column, scores);
    const advice = asked === "confidence" ? "Write each confidence from 0 to 1" : adviceOn(scores);
    throw new InputError(`${table.path}: column ${quoted(column.name)} is not a ${name} at ${outside}. ${advice}.`);
  }
  if (asked !== "confidence") return { kind, scores };
  if (!flags) throw new InputError(`${table.path}: --scores confidence needs the class. Name it with --flag-column.`);
  return { kind, scores: scores.map((p, i) => (flags[i] ? p : 1 - p)) };
}

/** Refuses a few whole numbers from 0 up. They may be classes, such as kinds of flaw, whose order means nothing. */
function refuseClasses({ path, options }: PredictionTable, { name }: Column, scores: Float64Array): void {
  const values = [...new Set(scores.filter(Number.isFinite))].sort((a, b) => a - b);
  if (options.scores || values[0] !== 0 || values.some((value) => !Number.isInteger(value))) return;
  if (values.length > scores.length / 2 || values.length > MOST_CLASSES) return;
  const flaws = [...new Set([...(options.yes ?? []), ...values.slice(1).map(String)])].join(",");
  throw new MissingFlagsError(
    `${path}: column ${quoted(name)} holds whole numbers up to ${values.at(-1)}. If a higher one means more likely vulnerable, ` +
      `pass --scores any-scale, or --scores percent for percentages. If they are classes and 0 is benign, pass --yes ${flaws}.`,
    [["--yes", flaws]],
    path,
  );
}

/** The only negative score, if it is a whole number such as -1, which may mark a failure. */
function markerOf(scores: Float64Array): number | undefined {
  const [negative, ...others] = new Set(scores.filter((score) => score < 0));
  return others.length === 0 && Number.isInteger(negative) ? negative : undefined;
}

/** Infers the kind of the scores, or gives undefined: values of one sign outside [0, 1] could be several things. */
function kindOf({ notes }: PredictionTable, scores: Float64Array): Kind | undefined {
  const outside = new Set(scores.filter((score) => score < 0 || score > 1));
  if (outside.size === 0) return "probability";
  if (outside.size === 1 || markerOf(scores) || !scores.some((s) => s < 0) || !scores.some((s) => s > 0)) return;
  notes.push("The scores were read as logits, since they lie outside [0, 1] and have both signs.");
  return "logit";
}

function adviceOn(scores: Float64Array): string {
  const [marker, ranks] = [markerOf(scores), "For scores that only rank the rows, pass --scores any-scale"];
  if (marker) return `If ${marker} marks an unanswered row, write nan in its place. ${ranks}`;
  if (scores.some((score) => score < 0)) return `${ranks}; for log-odds, --scores logit`;
  if (scores.some((score) => score > 100)) return ranks;
  return `${ranks}; for percentages, --scores percent. The ranking is the same, but the calibration figures are not`;
}

function byClass(
  table: PredictionTable,
  benign: Float64Array,
  vulnerable: Float64Array,
  stated?: Kind,
): [Kind, Float64Array] {
  // A study saves logits.<set>.npy, in which a baseline's first column is 0.
  const saved = table.format.type === "npy" && (/logits[^\\/]*$/.test(table.path) || !benign.some(Boolean));
  const { kind, scores, total, misfit } = fromClassScores({ benign, vulnerable }, stated, saved);
  table.notes.push("The two scores of a row were read as benign's, then vulnerable's.");
  if (misfit < 0) return [kind, scores];
  const advice = "For logits pass --scores logit, for percentages --scores percent, or choose with --score-column";
  throw new InputError(`${table.path}, ${table.places[misfit]}: the two scores do not sum to ${total}. ${advice}.`);
}

/** Refuses what may be confidence in the predicted class. Read as a probability, it ranks sure benign rows first. */
function refuseConfidence(
  table: PredictionTable,
  { name }: Column,
  { kind }: Roles,
  scores: Float64Array,
  flags: Flags,
): void {
  const [half, scale] = scores.some((score) => score > 1) ? [50, "percent"] : [0.5, "probability"];
  const others = table.columns.filter(({ cells }) => cells.some(hasValue)).length > 1;
  const doubt = flags
    ? (table.named && flags.includes(0)) || !followThreshold(scores, flags)
    : table.named && !kind && others;
  if (!/conf/i.test(name) && (!doubt || scores.some((score) => score < half))) return;
  const advice = `Pass --scores confidence if so, or --scores ${scale} if it is the chance of being vulnerable`;
  throw new InputError(`${table.path}: column ${quoted(name)} may be confidence in the predicted class. ${advice}.`);
}

/** Checks that the flags are the scores cut at a threshold. If they are not, a column may have been misread. */
function checkFlags(
  table: PredictionTable,
  roles: Roles,
  scores: Float64Array,
  flags: (Label | null)[],
  kind?: Kind,
): void {
  if (followThreshold(scores, flags)) return;
  if (followThreshold(scores, flags, 0)) {
    const advice = 'Write the score of "vulnerable", or read the flags alone with --scores hard';
    throw new InputError(
      `${table.path}: flagged rows score lowest, so the scores look like those of "benign". ${advice}.`,
    );
  }
  table.notes.push("The file's flags are not its scores cut at one threshold.");
  if (table.options.columns?.flag || (!roles.unsure && (kind === "probability" || kind === "logit"))) return;
  const [score, flag] = [quoted(roles.score?.name), quoted(roles.flag?.name)];
  throw new InputError(
    `${table.path}: column ${flag} is neither the data's labels nor the scores cut at a threshold, so the rows may be ` +
      `other ones or in another order. If ${flag} holds the true labels, add ids, restore the order or leave out --data. ` +
      `Only if the order is right, pass --flag-column ${flag}, --score-column ${score} or both.`,
  );
}
