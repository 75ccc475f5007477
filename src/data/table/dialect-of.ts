import { InputError } from "../../support/errors.js";
import { isLabel, looksLikeFunction } from "../field-values.js";
import {
  cellsOf,
  DELIMITERS,
  type Dialect,
  findHeader,
  firstRow,
  isSpaced,
  MAX_TITLE_LINES,
  rowsOf,
} from "../formats/table-dialect.js";
import { type AnswerOf, idKey, numberOf } from "../predictions/cells.js";
import { COLUMN_NAMES, KNOWN_NAMES } from "../roles.js";
import { INDEX_NAME, nameKey } from "./columns.js";

/** What is known before a file is opened. It helps to tell values from column names and titles. */
export interface Hints {
  /** The columns that the user named. */
  asked: readonly string[];
  /** For predictions: the ids of the data, by `idKey`, and how an answer is read. */
  expected?: { ids: ReadonlySet<string>; answerOf: AnswerOf };
}

type Start = Pick<Dialect, "delimiter" | "titleLines" | "header">;

/** A delimiter that no line holds, for a file of one value a line. */
const WHOLE_LINE = "\0";
const SNIFFED_LINES = 1000;

/** A cell such as `,1` does not count, since its comma may turn out to be the delimiter. */
const isNumeric = (cell = "") => !cell.startsWith(",") && !Number.isNaN(numberOf(cell));
const isId = (cell: string, { expected }: Hints) => expected?.ids.has(idKey(cell)) ?? false;
/** Whether a cell cannot be a column's name. A label such as `vulnerable` can be one, so it does not count here. */
const isDatum = (cell: string, hints: Hints) =>
  isNumeric(cell) || /^nan$/i.test(cell) || isId(cell, hints) || looksLikeFunction(cell);
export const isValue = (cell: string, hints: Hints) =>
  isDatum(cell, hints) || isLabel(cell) || (hints.expected?.answerOf(cell) ?? null) !== null;

/** How a text table is written, from its first lines. */
export function dialectOf(path: string, allLines: string[], hints: Hints): Dialect {
  const lines = allLines.slice(0, SNIFFED_LINES);
  if (hints.expected && lines.filter(Boolean).length === 1 && /\\n.+\\n/.test(lines[0])) {
    throw new InputError(`${path} has a literal \\n, as text, between its rows. Make each a line break.`);
  }
  const start = startAtFunction(lines) ?? startAtKnownNames(lines, hints) ?? startAtValues(lines, hints);
  const spaced =
    (start.header || hints.expected !== undefined) &&
    start.delimiter !== " " &&
    isSpaced(lines.slice(start.titleLines), start.delimiter);
  // In code, a stray quote means that the rows were written without proper quoting.
  return { ...start, spaced, looseQuotes: start.delimiter === "\t" || hints.expected !== undefined };
}

/** The start of a table whose first row holds a function, and so cannot be a header. */
function startAtFunction(lines: string[]): Start | undefined {
  const rows = DELIMITERS.map((delimiter) => ({ delimiter, cells: firstRow(lines, delimiter) })).filter(
    ({ cells }) => cells.length > 1 && cells.some(looksLikeFunction),
  );
  const row = rows.find(({ cells }) => cells.some(isLabel)) ?? rows.at(0);
  return row && { delimiter: row.delimiter, titleLines: 0, header: false };
}

/** The start of a table whose header has names that we know or the user gave. The line with the most of them wins. */
function startAtKnownNames(lines: string[], hints: Hints): Start | null {
  const asked = hints.asked.filter((name) => !isNumeric(name));
  const [known, code] = [KNOWN_NAMES, [...COLUMN_NAMES.func, ...COLUMN_NAMES.before]].map(
    (names) => new Set([...names, ...asked].map(nameKey)),
  );
  const isName = (cell: string) => known.has(nameKey(cell)) && !isValue(cell, hints);
  // A row's cell may be a word such as "path" too. So beside a value, a name counts only if values stand below it.
  const countNames = (cells: string[], line: number, delimiter: string) => {
    const names = cells.filter(isName).length;
    if (names === 0 || !cells.some((cell) => isValue(cell, hints) && !known.has(nameKey(cell)))) return names;
    const [own = [], below = []] = rowsOf(lines.slice(line), delimiter, 2);
    return own.some((cell, at) => isName(cell) && isValue(below[at] ?? "", hints)) ? names : 0;
  };
  // Within a function, a line such as a call's arguments may have more of the names than the header has.
  const top = lines.slice(0, MAX_TITLE_LINES + 1);
  const end = top.findIndex(
    (line, at) =>
      (at > 0 && /\w\(|\{/.test(line)) || DELIMITERS.some((d) => isValue(cellsOf(line, d)[0] || "-", hints)),
  );
  const above = end < 0 ? top : top.slice(0, end + 1);
  const found =
    findHeader(above, [WHOLE_LINE, ...DELIMITERS], countNames) ??
    findHeader(above.slice(0, end < 0 ? undefined : end), [" "], (cells) => (cells.every(isName) ? cells.length : 0)) ??
    findHeader(top, DELIMITERS, (cells) =>
      cells.some((cell) => code.has(nameKey(cell))) && cells.filter(isName).length > 1
        ? cells.filter(isName).length
        : 0,
    );
  if (found?.delimiter !== " ") return found && { ...found, header: true };
  return { ...found, delimiter: delimiterOf(lines.slice(found.titleLines + 1), hints), header: true };
}

/** The start of a table with no known names: the first line with a value, or a line of several names just above it. */
function startAtValues(lines: string[], hints: Hints): Start {
  const holdsValue = (line: string, at: number) => {
    const cells = [WHOLE_LINE, ...DELIMITERS].flatMap((delimiter) => rowsOf(lines.slice(at), delimiter, 1)[0] ?? []);
    return (
      line.trim() !== "" && (isDatum(cellsOf(line, " ")[0] ?? "", hints) || cells.some((cell) => isValue(cell, hints)))
    );
  };
  const first = lines.slice(0, MAX_TITLE_LINES + 2).findIndex(holdsValue);
  if (first < 0) {
    const delimiter = delimiterOf(lines, hints, (cells, delimiter) => delimiter !== " " || isCell(hints)(cells, " "));
    return { delimiter, titleLines: 0, header: DELIMITERS.includes(delimiter) };
  }
  const delimiter = delimiterOf(lines.slice(first), hints);
  const [opening, ...rest] = rowsOf(lines.slice(first), delimiter);
  // pandas' `0,1` is clearly a header above code or an index. Above predictions, only the count of rows can tell.
  const standsOut = (cell: string, at: number) => (opening[at] === "" ? isNumeric(cell) : looksLikeFunction(cell));
  // As in `Body,vulnerable`, a label's word is a name where only numbers stand below it.
  const isName = (cell: string, at: number) =>
    !isValue(cell, hints) || (!isDatum(cell, hints) && rest.length > 0 && rest.every((row) => isNumeric(row[at])));
  const opensWithNames = isPandasHeader(opening)
    ? !hints.expected && rest[0]?.some(standsOut)
    : opening.length > 1 && opening.every(isName);
  if (opensWithNames) return { delimiter, titleLines: first, header: true };
  const last = lines.slice(0, first).findLastIndex((line) => line.trim() !== "");
  const names = last < 0 || delimiter === " " ? [] : cellsOf(lines[last], delimiter).filter(Boolean);
  if (names.length > 1) return { delimiter, titleLines: last, header: true };
  // A line of text above predictions may be an unreadable answer. The count of rows decides that later.
  return { delimiter, titleLines: hints.expected ? 0 : first, header: false };
}

/** Whether cells count from 0, as the names that pandas gives unnamed columns do, after any index. */
export function isPandasHeader(cells: readonly string[]): boolean {
  const names = cells.slice(+INDEX_NAME.test(cells[0]));
  return names.length > 0 && names.every((name, place) => name.trim() === String(place));
}

/** The first delimiter that cuts most rows into equally many cells, one of them a value. "Yes, it is" stays whole. */
function delimiterOf(lines: string[], hints: Hints, holdsValue = isCell(hints)): string {
  const fits = (delimiter: string) => {
    const rows = rowsOf(lines, delimiter);
    const split = rows.filter((cells) => cells.length > 1 && holdsValue(cells, delimiter));
    const width = split.map(({ length }) => length).sort((a, b) => a - b)[split.length >> 1];
    const even = /[, ]/.test(delimiter) ? split.filter(({ length }) => length === width) : split;
    return even.length > rows.length / 2;
  };
  return [...DELIMITERS, " "].find((d) => (d !== "," || !hasDecimalCommas(lines)) && fits(d)) ?? WHOLE_LINE;
}

function isCell(hints: Hints) {
  return (cells: string[], delimiter: string): boolean => {
    if (delimiter !== " ") return cells.some((cell, at) => isDatum(cell, hints) || (at > 0 && isLabel(cell)));
    const isProse = cells.length > 2 && cells.filter((cell) => /^\p{L}+$/u.test(cell)).length > 1;
    const isLabelled = cells.some((cell) => /\p{L}\W*:$/u.test(cell)) && !isId(cells[0], hints);
    return !isProse && !isLabelled && cells.some((cell) => isNumeric(cell) || isId(cell, hints));
  };
}

/** Whether lines such as `0,75` are single numbers. `12,1` is an id and a value, and `1,0` is two labels. */
function hasDecimalCommas(lines: string[]): boolean {
  const numbers = lines.map((line) => line.trim()).filter((line) => /\d/.test(line));
  if (numbers.some((line) => Number.isNaN(numberOf(line))) || numbers.every((line) => /,[01]$/.test(line)))
    return false;
  const values = numbers.map(numberOf);
  return values.every((value) => value <= 1) || new Set(values.filter((value) => value < 0)).size > 1;
}
