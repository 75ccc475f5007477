import { withoutWhitespace } from "../support/text.js";
import { linesOf, withCode } from "./changed-lines.js";
import type { Fields } from "./columns.js";
import { hasValue } from "./field-values.js";
import { quoted } from "./formats/source-record.js";
import { nameKey } from "./layouts.js";
import type { Row } from "./row.js";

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

function fromList(lines: readonly string[], [cell]: unknown[]): number[] | null {
  const numbers = lineNumbersOf(cell);
  return numbers?.every((line) => line >= 1 && line <= lines.length) ? numbers : null;
}

interface Form {
  /** The first holds the lines. */
  columns: string[];
  /** Null where they do not fit the function. */
  read(lines: readonly string[], cells: unknown[]): number[] | null;
  /** What fitting means. */
  rule: string;
  /** Nothing but their range checks its numbers, so one misfit puts all in doubt. */
  unchecked?: true;
}

/** A record is read by the first form whose column it has. */
const FORMS: readonly Form[] = [
  {
    columns: ["flaw_line_index", "flaw_line"],
    read: fromLineVul,
    rule: 'It must number the lines whose text is in "flaw_line"',
  },
  { columns: ["vul_func_with_fix"], read: fromBigVul, rule: "It must be the function with BigVul's comments added" },
  {
    columns: ["lines"],
    read: fromList,
    rule: "It must list lines that count from 1 within the function",
    unchecked: true,
  },
];

/** Gives the vulnerable rows of one file the flaw lines that their records state. */
export class StatedLines {
  private readonly given: Row[] = [];
  private sawList = false;
  private misfits?: { form: Form; column: string; first: Row; count: number };
  private unchecked = false;

  add(row: Row, fields: Fields): void {
    const names = Object.keys(fields);
    const keys = names.map(nameKey);
    const find = (name: string) => names[keys.indexOf(nameKey(name))];
    const form = FORMS.find(({ columns }) => find(columns[0]) !== undefined);
    if (!form || row.func === "") return;
    const cells = form.columns.map((name) => fields[find(name)]);
    if (!hasValue(cells[0])) return;
    this.unchecked ||= form.unchecked ?? false;
    this.sawList ||= isList(cells[0]);
    const stated = form.read(linesOf(row.func), cells);
    if (!stated) {
      this.misfits ??= { form, column: find(form.columns[0]), first: row, count: 0 };
      this.misfits.count++;
      return;
    }
    const lines = withCode(row, stated);
    if (lines.length === 0) return;
    row.lines = lines;
    this.given.push(row);
  }

  /** After the last record: takes back the lines that are in doubt, and gives a warning where any did not fit. */
  settle(): string | undefined {
    const { unchecked, sawList, misfits } = this;
    if (unchecked && (misfits || !sawList)) for (const row of this.given) delete row.lines;
    if (!misfits || (unchecked && !sawList)) return;
    const { form, column, first, count } = misfits;
    return (
      `${quoted(column)} does not fit the function in ${count} of the vulnerable rows, first in row ${first.position + 1}, ` +
      `so it was not read as the flaw lines of ${unchecked ? "any row" : "those"}. ${form.rule}.`
    );
  }
}
