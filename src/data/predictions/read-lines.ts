import { InputError } from "../../support/errors.js";
import { Random } from "../../support/random.js";
import { linesOf } from "../changed-lines.js";
import { hasValue } from "../field-values.js";
import { quoted } from "../formats/source-record.js";
import { COLUMN_NAMES, PREDICTION_NAMES as NAMES } from "../roles.js";
import type { Row } from "../row.js";
import { isList, lineNumbersOf } from "../rows/stated-lines.js";
import { nameKey } from "../table/columns.js";
import { numberOf } from "./cells.js";
import { type Column, findAll, type PredictionTable } from "./prediction-table.js";
import { listOffenders } from "./read-values.js";
import { linesInAnswer } from "./reply.js";

export interface NamedLines {
  column: string;
  lines: number[][];
}

/** A model may invent a line now and then. If more than this share of rows do, the lines are numbered another way. */
const MOST_BEYOND = 0.1;
const RULE = "Lines count from 1 within each function, so its first line is 1";

/** Why a column that is called just `lines` may not be a prediction. */
function doubtAbout(table: PredictionTable, { cells }: Column, rows: readonly Row[], isData: boolean): string | false {
  const filled = cells.filter(hasValue);
  if (filled.length > 0 && !cells.some((cell) => isList(cell) && lineNumbersOf(cell))) return "holds no list of lines";
  const holdsCode = findAll(table, [...COLUMN_NAMES.func, ...COLUMN_NAMES.before]).length > 0;
  const isShared = rows.some(({ fields }) => fields?.some((field) => nameKey(field) === "lines"));
  return (isData || (holdsCode && isShared)) && "may be the data's own";
}

/** The lines by falling score. Ties are shuffled, so that the detector gets no credit for the lines' own order. */
function ranked(scores: readonly number[], func: string): number[] {
  const scored = new Random("tied lines", func).shuffle([...scores.keys()]).filter((at) => !Number.isNaN(scores[at]));
  return scored.sort((a, b) => scores[b] - scores[a]).map((at) => at + 1);
}

/** Ranks the lines from a list that has a score for each line of the function. A line without a score is left out. */
function linesByScore(table: PredictionTable, column: Column, rows: readonly Row[]): NamedLines {
  const itemsOf = (cell: unknown): unknown[] =>
    Array.isArray(cell) ? cell : (String(cell).match(/[^\s,;[\]()]+/g) ?? []);
  const lists = column.cells.map((cell) => (hasValue(cell) ? itemsOf(cell) : []));
  const broken = listOffenders(table, column, (row) => {
    const [{ func }, list] = [rows[row], lists[row]];
    const fits = func === "" || [0, linesOf(func).length, linesOf(func.trimEnd()).length].includes(list.length);
    return !fits || list.some((item) => hasValue(item) && Number.isNaN(numberOf(item)));
  });
  if (broken) {
    throw new InputError(
      `${table.path}: column ${quoted(column.name)} does not have one number for each line of the function at ${broken}. ` +
        "Write null for each line that has no score, such as a blank one or one that was cut off.",
    );
  }
  return { column: column.name, lines: lists.map((list, row) => ranked(list.map(numberOf), rows[row].func)) };
}

/**
 * Reads suspect lines from a column. `table` is in the order of `rows`, and `isData` says that it is their own file.
 */
export function linesInColumn(table: PredictionTable, rows: readonly Row[], isData: boolean): NamedLines | undefined {
  const { path, notes } = table;
  const [column] = findAll(table, NAMES.lines);
  const [scores] = findAll(table, NAMES.lineScores);
  if (scores && (!column || nameKey(column.name) === "lines")) return linesByScore(table, scores, rows);
  if (!column) return;
  const name = quoted(column.name);
  const doubt = nameKey(column.name) === "lines" && doubtAbout(table, column, rows, isData);
  if (doubt) {
    notes.push(`Column ${name} was not read: it ${doubt}. If it names the suspect lines, call it pred_lines.`);
    return;
  }
  const read = column.cells.map(lineNumbersOf);
  const broken = listOffenders(table, column, (row) => !read[row]);
  if (broken) {
    throw new InputError(
      `${path}: column ${name} is not a list of lines at ${broken}. Write one such as [3, 7], or [] for none.`,
    );
  }
  const lines = read as number[][];
  const zero = listOffenders(table, column, (row) => lines[row].includes(0));
  if (zero) {
    const advice = "If yours count from 0, add 1 to each. For no line, write []";
    throw new InputError(`${path}: column ${name} names line 0 at ${zero}. ${RULE}. ${advice}.`);
  }
  const ends = rows.map(({ func }, row) => (func && lines[row].length > 0 ? linesOf(func).length : Infinity));
  const isBeyond = (row: number) => lines[row].some((line) => line > ends[row]);
  const naming = [...lines.keys()].filter((row) => lines[row].length > 0);
  const beyond = naming.filter(isBeyond).length;
  const finding = `${name} names lines past the function's end in ${beyond} of ${naming.length} rows: ${listOffenders(table, column, isBeyond)}`;
  if (beyond > MOST_BEYOND * naming.length) {
    const advice = "If yours count within a file, take off the lines that stand before the function";
    throw new InputError(`${path}: column ${finding}. ${RULE}. ${advice}.`);
  }
  if (beyond > 0) notes.push(`Column ${finding}. They count as wrong.`);
  return { column: column.name, lines };
}

/**
 * Reads suspect lines from an LLM's answers. Even an LLM that was not asked for lines mentions a few, so they count
 * only if there are at least half as many answers with lines as vulnerable verdicts.
 */
export function linesInAnswers(table: PredictionTable, flag: Column | undefined): NamedLines | undefined {
  const texts = [flag ?? [], findAll(table, NAMES.response)].flat();
  for (const { name, cells } of texts) {
    const lines = cells.map((cell) => (typeof cell === "string" ? linesInAnswer(cell) : []));
    const naming = lines.filter(({ length }) => length > 0).length;
    if (naming === 0) continue;
    const flagged = (flag?.cells ?? cells).filter((cell) => table.answerOf(cell) === 1).length;
    if (2 * naming >= flagged) return { column: name, lines };
    table.notes.push(`Lines were not read: only ${naming} of the answers name any, and ${flagged} say vulnerable.`);
    return;
  }
}
