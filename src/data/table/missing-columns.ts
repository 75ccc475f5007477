import { InputError, MissingFlagsError } from "../../support/errors.js";
import { listOf, shellWord } from "../../support/text.js";
import { hasValue, isLabel, looksLikeCode, looksLikeFunction, valueKey } from "../field-values.js";
import { firstFew, quoted } from "../formats/source-record.js";
import { isFraction, listOf as valuesOf } from "../predictions/cells.js";
import { columnNamed, INDEX_NAME, pathsIn, valueAt } from "./columns.js";
import type { Table } from "./open-table.js";

/** A column or a path into one, with its cells in the table's first rows. */
interface Sampled {
  name: string;
  cells: unknown[];
}

interface Wanted {
  holds: string;
  /** Tests of a column's cells, the most telling first. */
  fits: ((cells: unknown[], isLikely: boolean) => boolean)[];
  /** Among columns that fit alike, one with such a name is offered first. */
  likely: RegExp;
}

const SHOWN_COLUMNS = 25;
const most = (test: (cell: unknown) => boolean) => (cells: unknown[]) => cells.filter(test).length > cells.length / 2;
const valueCount = (cells: unknown[]) => new Set(cells.map(valueKey)).size;
const CODE = [most(looksLikeFunction), most(looksLikeCode)];
const SCORES = [(cells: unknown[]) => valueCount(cells) > 1 && most((cell) => valuesOf(cell).some(isFraction))(cells)];
const CLASSES: Wanted["fits"] = [
  (cells) => most(isLabel)(cells) && valueCount(cells) > 1,
  (cells, isLikely) => isLikely && valueCount(cells) === 2,
  most(isLabel),
];
/** Under such a name, 1 would mean benign. */
const REVERSED = /(?<!un|in)(safe|secure|benign|clean)(?!.*(code|func))/i;
const PREDICTED = /pred|prob|score|detect|report|said|answer|respon|output|result|model|tool|llm/i;

/** What each flag's column looks like. This only decides what an error suggests, and never what is read. */
const WANTED = {
  "--func-column": { holds: "the function", fits: CODE, likely: /func|code|user|human/i },
  "--before-column": { holds: "the vulnerable code", fits: CODE, likely: /vul|bug|before|old|bad|orig|reject/i },
  "--after-column": { holds: "its fix", fits: CODE, likely: /fix|patch|after|new|good|safe|secure|chosen/i },
  "--label-column": {
    holds: "the true label, with 1 or yes for vulnerable",
    fits: CLASSES,
    likely: /tru|real|actual|gold|expect|label|class|^key\d|assistant/i,
  },
  "--score-column": { holds: "the score", fits: SCORES, likely: PREDICTED },
  "--flag-column": { holds: "the detector's answer", fits: CLASSES, likely: PREDICTED },
} satisfies Record<string, Wanted>;

export type ColumnFlag = keyof typeof WANTED;

export function sampleOf({ names, head }: Table): Sampled[] {
  return [...names].flatMap((column) => {
    const paths = new Set(
      head.flatMap(({ fields }) => (hasValue(fields[column]) ? pathsIn(fields[column], column) : [])),
    );
    return [...(paths.size > 0 ? paths : [column])].map((name) => ({
      name,
      cells: head.map(({ fields }) => (name === column ? fields[name] : valueAt(fields, name))).filter(hasValue),
    }));
  });
}

/** A line for each column, with some of its values. */
export function describeColumns(table: Table): string {
  const columns = sampleOf(table);
  const lines = columns
    .slice(0, SHOWN_COLUMNS)
    .map(
      ({ name, cells }) => `  ${quoted(name)}: ${[...new Set(cells.map(quoted))].slice(0, 3).join(", ") || "empty"}`,
    );
  const more = columns.slice(SHOWN_COLUMNS).map(({ name }) => quoted(name));
  return ["Its columns, with some values:", ...lines, ...(more.length > 0 ? [`  and ${firstFew(more, 30)}`] : [])].join(
    "\n",
  );
}

/** Refuses a table that lacks a column which the user named. Call it after the last entry. */
export function requireColumn(table: Table, name: string, flag?: string): void {
  if (columnNamed([...table.names], name) !== undefined) return;
  throw new InputError(
    `${table.path} has no column ${quoted(name)}${flag ? ` for ${flag}` : ""}. ${describeColumns(table)}`,
  );
}

/** A column for each flag, or null if some has none that fits. */
function offer(columns: Sampled[], flags: readonly ColumnFlag[]): [ColumnFlag, string][] | null {
  const offered: [ColumnFlag, string][] = [];
  for (const flag of flags) {
    const { fits, likely }: Wanted = WANTED[flag];
    const isOthers = (name: string) => flags.some((other) => other !== flag && WANTED[other].likely.test(name));
    const free = columns.filter(({ name }) => !offered.some(([, taken]) => taken === name));
    const fitting = fits.flatMap((fit) =>
      free.filter(({ name, cells }) => cells.length > 0 && fit(cells, likely.test(name))).map(({ name }) => name),
    );
    const name =
      fitting.find((name) => likely.test(name) && !isOthers(name)) ??
      fitting.find((name) => !isOthers(name)) ??
      fitting[0];
    if (name === undefined) return null;
    offered.push([flag, name]);
  }
  return offered;
}

/**
 * The error for a table in which no column is known to have some role. Each of `ways` is a set of flags that would name
 * the columns. The error suggests the first set for which some columns look right.
 */
export function missingColumns(
  table: Table,
  problem: string,
  ways: readonly ColumnFlag[][],
  taken: readonly (string | undefined)[] = [],
): InputError {
  const columns = sampleOf(table).filter(
    ({ name }) => !taken.includes(name) && !INDEX_NAME.test(name) && !REVERSED.test(name),
  );
  const flags = ways.map((way) => offer(columns, way)).find((offered) => offered !== null);
  const start = `${table.path}: ${problem}. ${describeColumns(table)}\n`;
  const choices = `Name the columns with ${ways.map((way) => way.join(" and ")).join(", or with ")}.`;
  const isText = !table.named && table.names.size === 1;
  if (!flags)
    return new InputError(
      start +
        (isText
          ? "Each line was read as one value. If it is a log, write a table with a row for each function."
          : choices),
    );
  const condition = listOf(flags.map(([flag, name]) => `${quoted(name)} is ${WANTED[flag].holds}`));
  const advice = `If ${condition}, pass ${flags.flat().map(shellWord).join(" ")}.`;
  return new MissingFlagsError(`${start}${ways.length > 1 ? `${choices} ` : ""}${advice}`, flags, table.path);
}
