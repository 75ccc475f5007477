import { InputError } from "../../support/errors.js";
import { findColumns, listColumns } from "../columns.js";
import { located, quoted } from "../formats/source-record.js";
import { idKey, isFraction, numberOf } from "./cells.js";
import { PREDICTION_NAMES } from "./names.js";
import type { Column, Context, Table } from "./read-table.js";
import { indexColumns } from "./read-table.js";

/** What each column of a predictions file is for. */
export interface Roles {
  idx?: Column;
  /** The probability, logit or score of "vulnerable". */
  score?: Column;
  /** That of "benign", where the file has one for each class. */
  benignScore?: Column;
  /** What the score's name says it is. */
  kind?: "probability" | "logit";
  /** Hard predictions. */
  answer?: Column;
  /** Columns of 0 and 1 that may be predictions, or the true labels. */
  unsure: Column[];
  truth?: Column;
}

export function chooseRoles(table: Table, context: Context): Roles {
  const chosen = context.options.columns ?? {};
  const [idx, score, answer] = [chosen.idx, chosen.score, chosen.flag].map((name) => pick(table, name));
  const indexes = indexColumns(table);
  const columns = table.columns.filter((column) => !indexes.includes(column));
  const id = idx ?? (table.named ? find(table, PREDICTION_NAMES.idx) : leadingIds(columns, context));
  const ids = id === score || id === answer ? undefined : id;
  const others = { ...table, columns: columns.filter((column) => ![ids, score, answer].includes(column)) };
  const truth = table.named ? find(others, PREDICTION_NAMES.truth) : undefined;
  if (score || answer) return { idx: ids, truth, answer, unsure: [], ...(score && splitClasses(table, score)) };
  return { idx: ids, truth, ...(table.named ? rolesByName(others, table, context) : rolesByShape(others, context)) };
}

function pick(table: Table, name: string | undefined): Column | undefined {
  if (name === undefined) return undefined;
  const column = find(table, [name]) ?? (/^\d+$/.test(name) ? table.columns[Number(name) - 1] : undefined);
  if (column) return column;
  throw new InputError(`${table.path} has no column ${quoted(name)}. ${listColumns(namesOf(table))}.`);
}

function namesOf(table: Table): string[] {
  return table.columns.map(({ name }) => name);
}

function findAll(table: Table, names: readonly string[]): Column[] {
  try {
    return findColumns(namesOf(table), names).flatMap((found) => table.columns.filter(({ name }) => name === found));
  } catch (error) {
    throw located(error, table.path);
  }
}

function find(table: Table, names: readonly string[]): Column | undefined {
  return findAll(table, names)[0];
}

/** Whether a column holds labels, allowing for invalid answers among them. */
function holdsAnswers({ cells }: Column, { answerOf }: Context): boolean {
  const answers = cells.filter((cell) => answerOf(cell) !== null).length;
  const numbers = cells.filter((cell) => answerOf(cell) === null && !Number.isNaN(numberOf(cell)));
  return answers > 0 && !numbers.some(isFraction) && new Set(numbers.map(numberOf)).size < 2;
}

/** A first column of several is ids unless it holds fractions or labels. */
function leadingIds(columns: Column[], context: Context): Column | undefined {
  if (columns.length < 2) return undefined;
  const keys = columns[0].cells.map(idKey);
  const allIds = keys.every((key) => context.ids.has(key)) && new Set(keys).size === context.ids.size;
  // A spreadsheet's `1,200` is then refused as an unknown id, and never read as the score 1.2.
  const unknown = keys.filter((key) => !context.ids.has(key) && !context.ids.has(key.replace(/[.,](?=\d{3}\b)/g, "")));
  return allIds || !(unknown.some(isFraction) || holdsAnswers(columns[0], context)) ? columns[0] : undefined;
}

function rolesByName(table: Table, whole: Table, context: Context): Roles {
  const answers = findAll(table, PREDICTION_NAMES.answer);
  const labels = findAll(table, PREDICTION_NAMES.label);
  // A raw response beside the answer parsed from it is usual; two parsed answers are two detectors.
  const parsed = answers.filter(({ name }) => !/^\s*(response|output)\s*$/i.test(name));
  if (parsed.filter((column) => holdsAnswers(column, context)).length > 1) throw severalError(table, parsed, "flag");
  const scores = scoresByName(table);
  const numeric = scores ? undefined : answers.find((column) => !holdsAnswers(column, context));
  const score = scores ?? (numeric && numeric === answers[0] ? splitClasses(table, numeric) : undefined);
  const answer = answers.find((column) => column !== score?.score && holdsAnswers(column, context));
  if (score || answer) return { ...score, answer, unsure: labels };
  if (labels.length === 1 && table.columns.filter(({ name }) => name.trim()).length === 1) return { unsure: labels };
  throw new InputError(
    `${table.path} has no column that is known to hold predictions. ${listColumns(namesOf(whole))}. ` +
      "Name it with --score-column.",
  );
}

function scoresByName(table: Table): Partial<Roles> | undefined {
  const benignScore = find(table, PREDICTION_NAMES.benignLogit);
  const score = find(table, PREDICTION_NAMES.vulnerableLogit);
  if (benignScore && score) return { benignScore, score, kind: "logit" };
  for (const kind of ["logit", "probability", "score"] as const) {
    const found = findAll(table, PREDICTION_NAMES[kind]);
    if (found.length > 1) throw severalError(table, found, "score");
    if (found.length === 1) return splitClasses(table, found[0]);
  }
  return undefined;
}

function severalError(table: Table, columns: Column[], flag: string): InputError {
  const names = columns.map(({ name }) => quoted(name)).join(" and ");
  return new InputError(`${table.path}: ${names} could each be the prediction. Choose with --${flag}-column.`);
}

/** A score may be a list, in JSON or written out in a cell: `[score]`, or `[benign, vulnerable]`. */
function splitClasses(table: Table, column: Column): Pick<Roles, "score" | "benignScore" | "kind"> {
  const kind = (["probability", "logit"] as const).find((kind) =>
    findAll(table, PREDICTION_NAMES[kind]).includes(column),
  );
  const lists = column.cells.map(listOf);
  const length = lists[0]?.length;
  if (length !== 1 && length !== 2) return { score: column, kind };
  const part = (at: number) => ({
    name: column.name,
    cells: lists.map((list, row) => (list?.length === length ? list.at(at) : [column.cells[row]])),
  });
  return { score: part(-1), benignScore: length === 2 ? part(0) : undefined, kind };
}

function listOf(cell: unknown): unknown[] | undefined {
  if (Array.isArray(cell)) return cell;
  const inside = typeof cell === "string" ? /^\s*\[([\d\s.,e+-]+)\]\s*$/.exec(cell)?.[1] : undefined;
  return inside?.trim().split(/[\s,]+/);
}

function rolesByShape(table: Table, context: Context): Roles {
  const { columns } = table;
  if (columns.length === 1) return { ...splitClasses(table, columns[0]), unsure: [] };
  const unsure = columns.filter((column) => holdsAnswers(column, context));
  const scores = columns.filter((column) => !unsure.includes(column));
  if (scores.length <= 1 && unsure.length <= 2) return { score: scores[0], unsure };
  if (scores.length === 2 && unsure.length <= 1 && scores.every(({ cells }) => cells.some(isFraction))) {
    return { benignScore: scores[0], score: scores[1], unsure };
  }
  throw new InputError(
    `${table.path} has no header, and its columns don't show which is the prediction. ` +
      "Give its number with --score-column, and that of the ids with --prediction-idx-column.",
  );
}
