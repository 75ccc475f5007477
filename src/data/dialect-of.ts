import { isNumber } from "./columns.js";
import { isLabel, looksLikeCode, looksLikeFunction } from "./field-values.js";
import {
  cellsOf,
  type Dialect,
  findHeader,
  firstRow,
  isSpaced,
  MAX_TITLE_LINES,
  widestDelimiter,
} from "./formats/table-dialect.js";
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

  const namesCode = header && code(cellsOf(lines[header.titleLines], header.delimiter)) > 0;
  const bare = isNumber(choices.func ?? choices.before)
    ? findNumbered(lines, delimiters, choices)
    : !namesCode && findFunctionRow(lines, delimiters);
  if (bare) return { ...bare, header: false, looseQuotes: bare.delimiter === "\t" };

  const { delimiter, titleLines } = header ?? { delimiter: widestDelimiter(lines[0]), titleLines: 0 };
  const spaced = isSpaced(lines.slice(titleLines), delimiter);
  return { delimiter, titleLines, header: true, looseQuotes: delimiter === "\t", spaced };
}

function nameCounter(lists: (readonly (string | undefined)[])[]): (cells: string[]) => number {
  const keys = new Set(lists.flat().flatMap((name) => (name && !isNumber(name) ? [nameKey(name)] : [])));
  return (cells) => cells.filter((cell) => keys.has(nameKey(cell))).length;
}

type Start = Pick<Dialect, "delimiter" | "titleLines">;

/** A first row that holds a function is no header. */
function findFunctionRow(lines: string[], delimiters: string[]): Start | undefined {
  const holdsFunction = (cells: string[]) => cells.length > 1 && cells.some(looksLikeFunction);
  const delimiter = delimiters.find((delimiter) => holdsFunction(firstRow(lines, delimiter)));
  return delimiter ? { delimiter, titleLines: 0 } : undefined;
}

/** Where rows with data in the numbered columns start, unless a header comes first. pandas' header is `0,1,2`. */
function findNumbered(lines: string[], delimiters: string[], choices: ColumnChoices): Start | undefined {
  for (const [titleLines, line] of lines.slice(0, MAX_TITLE_LINES + 1).entries()) {
    const rows = delimiters.flatMap((delimiter) => {
      const cells = firstRow(lines.slice(titleLines), delimiter);
      const [code, label] = [choices.func ?? choices.before, choices.label].map((at) => cells[Number(at) - 1]);
      // A header may be `code,vulnerable`, whose second name is also a label.
      const names = isNumber(code) || (isName(code) && isName(label));
      return code === undefined || names ? [] : [{ delimiter, code, label, width: cells.length }];
    });
    const widest = rows.toSorted((a, b) => b.width - a.width);
    const row =
      rows.find(({ label }) => isLabel(label)) ?? widest.find(({ code }) => looksLikeCode(code) && !isTitle(line));
    if (row) return { delimiter: row.delimiter, titleLines };
    if (!isTitle(line)) break;
  }
  return undefined;
}

function isName(cell = ""): boolean {
  return /^\s*\p{L}[\p{L}\d_ -]*$/u.test(cell);
}

/** One cell of prose, or none. */
function isTitle(line: string): boolean {
  return line.split(/[,;\t|]/).filter((cell) => cell.trim()).length <= 1 && !/"|\w\(|\{/.test(line);
}
