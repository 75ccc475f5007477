import { withoutWhitespace } from "../../support/text.js";
import { linesOf, withCode } from "../changed-lines.js";
import { hasValue } from "../field-values.js";
import { quoted } from "../formats/source-record.js";
import type { Row } from "../row.js";
import { type Fields, nameKey } from "../table/columns.js";

/** A longer range is a mistake, and could fill the memory. */
const LONGEST_RANGE = 10_000;

/**
 * The numbers of a list such as `[3, 7]`, `3;7` or `3-5, 9`, in its order. Empty where the cell has no value, and null
 * where it holds anything else.
 */
export function lineNumbersOf(cell: unknown): number[] | null {
  if (!hasValue(cell)) return [];
  const text = String(cell)
    .replace(/^\s*[[(]|[\])]\s*$|["']/g, "")
    .replace(/(?<=\d) ?[-–] ?(?=\d)/g, "-");
  const numbers: number[] = [];
  for (const item of text.split(/[\s,;|]+/).filter(Boolean)) {
    const [, first, last = first] = /^(\d{1,9})(?:\.0+|-(\d{1,9}))?$/.exec(item) ?? [];
    if (first === undefined || +last < +first || +last - +first > LONGEST_RANGE) return null;
    for (let line = +first; line <= +last; line++) numbers.push(line);
  }
  return numbers;
}

/** Whether a cell is written as a list. A bare number under the name `lines` is as likely to be their count. */
export function isList(cell: unknown): boolean {
  return Array.isArray(cell) || (typeof cell === "string" && /^\s*\[|\d[\s,;|–-]+\d/.test(cell));
}

/** LineVul counts from 0 and some copies of it from 1, so the lines' text, joined by `/~/`, decides. */
function fromLineVul(lines: readonly string[], [indexes, text]: unknown[]): number[] | null {
  const [numbers, wanted] = [lineNumbersOf(indexes) ?? [], withoutWhitespace(String(text).replaceAll("/~/", ""))];
  const fits = (named: number[]) => withoutWhitespace(named.map((line) => lines[line - 1] ?? "\0").join("")) === wanted;
  return [numbers.map((index) => index + 1), numbers].find(fits) ?? null;
}

/** BigVul's `vul_func_with_fix` is the function with a comment above each flaw line, and above each line of the fix. */
function fromBigVul(lines: readonly string[], [marked]: unknown[]): number[] | null {
  const code = [...lines.keys()].filter((place) => lines[place].trim() !== "");
  const flawed: number[] = [];
  let [passed, above] = [0, ""];
  for (const text of linesOf(String(marked)).map((line) => line.trim())) {
    if (text !== "" && !/^\/\/(fix_)?flaw_line_below:$/.test(text) && above !== "//fix_flaw_line_below:") {
      if (lines[code[passed]]?.trim() !== text) return null;
      if (above === "//flaw_line_below:") flawed.push(code[passed] + 1);
      passed++;
    }
    above = text;
  }
  return passed === code.length ? flawed : null;
}

/** The lines with these texts, in this order. Null where one is missing, or could be either of two lines. */
function fromText(lines: readonly string[], [text]: unknown[]): number[] | null {
  const code = lines.map(withoutWhitespace);
  const wanted = linesOf(String(text).replaceAll("/~/", "\n")).map(withoutWhitespace).filter(Boolean);
  const found: number[] = [];
  for (const line of wanted) found.push(code.indexOf(line, found.at(-1)) + 1);
  // Each is the earliest that fits, so another reading exists only if one occurs again before the next.
  const couldBeLater = (line: number, i: number) =>
    code.slice(line, (found[i + 1] ?? Infinity) - 1).includes(wanted[i]);
  return found.includes(0) || found.some(couldBeLater) ? null : found;
}

/** `first` is the number that the cell gives a function's first line. */
function fromList(lines: readonly string[], [cell]: unknown[], first = 1): number[] | null {
  const numbers = lineNumbersOf(cell)?.map((number) => number + 1 - first);
  return numbers?.every((line) => line >= 1 && line <= lines.length) ? numbers : null;
}

interface Form {
  /** The columns that the form needs. The first holds the lines. */
  columns: string[];
  /** Returns the flaw lines, or null if the cells do not fit the function. */
  read(lines: readonly string[], cells: unknown[], first: number): number[] | null;
  /** What the cells must be, for the warning. */
  rule: string;
}

const INDEX_ALONE: Form = {
  columns: ["flaw_line_index"],
  read: fromList,
  rule: "It must list lines within the function, all from 0 or all from 1",
};
const LIST: Form = {
  columns: ["lines"],
  read: (lines, cells) => fromList(lines, cells),
  rule: "It must list lines that count from 1 within the function",
};

/** A record is read by the first form whose columns it has. */
const FORMS: readonly Form[] = [
  {
    columns: ["flaw_line_index", "flaw_line"],
    read: fromLineVul,
    rule: 'It must number the lines whose text is in "flaw_line"',
  },
  { columns: ["vul_func_with_fix"], read: fromBigVul, rule: "It must be the function with BigVul's comments added" },
  INDEX_ALONE,
  {
    columns: ["flaw_line"],
    read: fromText,
    rule: 'It must be the text of whole lines. Where a text occurs twice, add "flaw_line_index"',
  },
  LIST,
];

interface Stated {
  row: Row;
  form: Form;
  column: string;
  cells: unknown[];
}

/**
 * Infers whether bare indexes count from 0 or from 1. The one that fits more functions wins, or else the one that lands
 * clearly less often on blank lines and lone brackets. Undefined if neither does.
 */
function firstIndexOf(all: readonly Stated[]): number | undefined {
  const [fromZero, fromOne] = [0, 1].map((first) => {
    const texts = all.flatMap(({ row, cells }) => {
      const lines = linesOf(row.func);
      return fromList(lines, cells, first)?.map((line) => lines[line - 1]) ?? [null];
    });
    const misfits = texts.filter((text) => text === null).length;
    return { misfits, empty: texts.filter((text) => /^[\s{}();]*$/.test(text ?? "")).length };
  });
  if (fromZero.misfits !== fromOne.misfits) return fromZero.misfits < fromOne.misfits ? 0 : 1;
  const isClear = Math.abs(fromZero.empty - fromOne.empty) > 2 * Math.sqrt(fromZero.empty + fromOne.empty);
  if (isClear) return fromZero.empty < fromOne.empty ? 0 : 1;
}

/** Gives the vulnerable rows of one file the flaw lines that their records state. */
export class StatedLines {
  private readonly stated: Stated[] = [];

  add(row: Row, fields: Fields): void {
    const names = Object.keys(fields);
    const keys = names.map(nameKey);
    const find = (name: string) => names[keys.indexOf(nameKey(name))];
    const form = FORMS.find(({ columns }) => columns.every((name) => find(name) !== undefined));
    if (!form || row.func === "") return;
    const cells = form.columns.map((name) => fields[find(name)]);
    if (hasValue(cells[0])) this.stated.push({ row, form, column: find(form.columns[0]), cells });
  }

  /** After the last record: gives the rows their lines, and returns a warning where any are in doubt. */
  settle(): string | undefined {
    const hasLists = this.stated.some(({ form, cells }) => form === LIST && isList(cells[0]));
    const stated = this.stated.filter(({ form }) => form !== LIST || hasLists);
    const indexes = stated.filter(({ form }) => form === INDEX_ALONE);
    const first = firstIndexOf(indexes);
    const read = stated.map(({ row, form, cells }) => form.read(linesOf(row.func), cells, first ?? 0));
    const misfits = stated.filter((_, place) => !read[place]);
    // Bare numbers can only be checked by their range, so one that does not fit puts all of them in doubt.
    const dropsAll = misfits.some(({ form }) => form === LIST || form === INDEX_ALONE);
    for (const [place, { row }] of dropsAll ? [] : stated.entries()) {
      const lines = withCode(row, read[place] ?? []);
      if (lines.length > 0) row.lines = lines;
    }
    if (misfits.length > 0) {
      const [{ form, column, row }] = misfits;
      return (
        `${quoted(column)} does not fit the function in ${misfits.length} of the vulnerable rows, first in row ` +
        `${row.position + 1}, so it was not read as the flaw lines of ${dropsAll ? "any row" : "those"}. ${form.rule}.`
      );
    }
    if (indexes.length === 0 || first !== undefined) return;
    return `${quoted(indexes[0].column)} was taken to count from 0, as LineVul's does. If it counts from 1, call it "lines" and write lists such as [4].`;
  }
}
