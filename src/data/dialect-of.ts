import { isNumber } from "./columns.js";
import { isLabel, looksLikeCode } from "./field-values.js";
import { cellsOf, type Dialect, findHeader, firstRow, isSpaced, widestDelimiter } from "./formats/table-dialect.js";
import { COLUMN_NAMES, type ColumnChoices, LOOSE_NAMES, nameKey } from "./layouts.js";

/** How a table of functions is written, from its first lines. */
export function dialectOf(path: string, lines: string[], choices: ColumnChoices): Dialect {
  // The extension's own delimiter goes first, and so splits a file of one column.
  const delimiters = /\.tsv(\.gz)?$/i.test(path) ? ["\t", ",", ";", "|"] : [",", "\t", ";", "|"];
  const known = nameCounter([...Object.values(COLUMN_NAMES), ...Object.values(LOOSE_NAMES), Object.values(choices)]);
  const code = nameCounter([COLUMN_NAMES.func, COLUMN_NAMES.before, [choices.func, choices.before]]);
  // Within a function, a line such as a call's arguments may have more of the names than the header has.
  const firstCode = lines.findIndex((line, i) => i > 0 && /\w\(|\{/.test(line));
  const header =
    findHeader(firstCode < 0 ? lines : lines.slice(0, firstCode), delimiters, known) ??
    findHeader(lines, delimiters, (cells) => (code(cells) > 0 && known(cells) > 1 ? known(cells) : 0));

  const rows = delimiters.map((delimiter) => ({ delimiter, cells: firstRow(lines, delimiter) }));
  const namesCode = header && code(cellsOf(lines[header.titleLines], header.delimiter)) > 0;
  const bare = isNumber(choices.func ?? choices.before)
    ? findDataRow(rows, choices)
    : !namesCode && rows.find(({ cells }) => cells.length > 1 && cells.some(isFunction));
  if (bare) return { delimiter: bare.delimiter, titleLines: 0, header: false, looseQuotes: bare.delimiter === "\t" };

  const { delimiter, titleLines } = header ?? { delimiter: widestDelimiter(lines[0]), titleLines: 0 };
  const spaced = isSpaced(lines.slice(titleLines), delimiter);
  return { delimiter, titleLines, header: true, looseQuotes: delimiter === "\t", spaced };
}

function nameCounter(lists: (readonly (string | undefined)[])[]): (cells: string[]) => number {
  const keys = new Set(lists.flat().flatMap((name) => (name && !isNumber(name) ? [nameKey(name)] : [])));
  return (cells) => cells.filter((cell) => keys.has(nameKey(cell))).length;
}

/** A function ends in a brace or spans lines, as a column's name does not. */
function isFunction(cell: string): boolean {
  return looksLikeCode(cell) && /\n|\}\s*$/.test(cell);
}

/** Of the ways to cut the first row, one that has data in the numbered columns. pandas' header `0,1,2` has none. */
function findDataRow(rows: { delimiter: string; cells: string[] }[], choices: ColumnChoices) {
  const width = Math.max(...Object.values(choices).filter(isNumber).map(Number));
  const read = rows
    .filter(({ cells }) => cells.length >= width)
    .map(({ delimiter, cells }) => {
      const [code, label] = [choices.func ?? choices.before, choices.label].map((at) => cells[Number(at) - 1]);
      return { delimiter, code, label };
    })
    .filter(({ code }) => code !== undefined && !isNumber(code));
  return (
    read.find(({ label }) => isLabel(label)) ?? read.find(({ code }) => looksLikeCode(code) || code.includes("\n"))
  );
}
