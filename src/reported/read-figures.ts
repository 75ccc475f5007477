import { quoted } from "../data/formats/source-record.js";
import { type Fields, INDEX_NAME } from "../data/table/columns.js";
import { withTable } from "../data/table/open-table.js";
import { sum } from "../metrics/statistics.js";
import {
  FIGURE_NAMES,
  FIGURES,
  type FigureName,
  figureNamed,
  isPairOutcome,
  spellingsOf,
} from "../records/reported-figures.js";
import { InputError } from "../support/errors.js";
import { groupBy } from "../support/group-by.js";
import { listOf } from "../support/text.js";

/** A figure as a paper prints it. `value` is a share, and `step` is the place value of its last digit. */
export interface Printed {
  name: FigureName;
  text: string;
  value: number;
  step: number;
}

export interface PrintedRow {
  name: string;
  figures: Printed[];
  /** Whether a figure has a `±`. */
  hasSpread: boolean;
}

/** One detector's cells. `place` says where they stand, for a message. */
interface GivenRow {
  fields: Fields;
  place: string;
}

export const KNOWN_FIGURES = listOf(FIGURE_NAMES.map((name) => FIGURES[name].label));

const NO_FIGURE = /^([\s:–—-]*|n\/?a|nan)$/i;
const FIGURE =
  /^([+-]?(?=[.,]?\d)\d*(?:[.,](\d{1,30}))?(?:[eE]([+-]?[01]?\d))?)\s*(%)?\s*((?:±|\+\/?-)\s*[\d.,]+\s*(%)?)?$/;

/** Without Markdown's bold and the footnote's star. */
const textOf = (cell: unknown) => `${cell ?? ""}`.replaceAll("*", "").replace("−", "-").trim();

export function readTable(path: string): Promise<GivenRow[]> {
  return withTable(path, { asked: FIGURE_NAMES.flatMap(spellingsOf) }, async ({ batches }) => {
    const rows: GivenRow[] = [];
    for await (const batch of batches)
      for (const { fields, place } of batch) rows.push({ fields, place: `${path}, ${place}: ` });
    return rows;
  });
}

/** The figures of one row as numbers, before it is known which of them are percentages. */
function cellsOf({ fields, place }: GivenRow) {
  const cells = Object.keys(fields).flatMap((column) => {
    const [name, text] = [figureNamed(column), textOf(fields[column])];
    if (!name || NO_FIGURE.test(text)) return [];
    const [, digits, decimals = "", exponent = 0, percent, spread, lastPercent] = FIGURE.exec(text) ?? [];
    if (!digits) throw new InputError(`${place}${column} is ${quoted(text)}. Write it as 0.454, 45.4% or 45.4 ± 0.3.`);
    const isMarked = Boolean(percent ?? lastPercent) || column.includes("%");
    const number = Number(digits.replace(",", "."));
    const places = Math.max(0, decimals.length - Number(exponent));
    return { name, number, places, isMarked, spread, fields, about: `${place}${column} is ${text}` };
  });
  const twice = [...groupBy(cells, ({ name }) => name)].find(([, same]) => same.length > 1);
  if (twice) throw new InputError(`${place}${FIGURES[twice[0]].label} is given twice. Check one test set at a time.`);
  return cells.sort((a, b) => FIGURE_NAMES.indexOf(a.name) - FIGURE_NAMES.indexOf(b.name));
}

type Cell = ReturnType<typeof cellsOf>[number];

/** Whether a row's pair outcomes are numbers of pairs. Whole numbers that do not add up to all pairs could be either. */
function countsPairs(cells: readonly Cell[], pairs: number): boolean {
  const outcomes = cells.filter(({ name }) => isPairOutcome(name));
  if (outcomes.length > 0 && pairs === 0)
    throw new InputError("Pair outcomes need the number of pairs: add --pairs, or paired --data.");
  const total = sum(outcomes.map(({ number }) => number));
  if (total <= 1 || outcomes.some(({ places, isMarked }) => places > 0 || isMarked)) return false;
  if (total === pairs) return true;
  throw new InputError(
    `${outcomes[0].about}, which could count pairs or be a percentage. ` +
      `Add % to percentages, or give counts that add up to the ${pairs} pairs: these make ${total}.`,
  );
}

/**
 * Whether numbers without a `%` are percentages. They are if every column and every row has a number above 1, and are not
 * if none has. Anything between is refused.
 */
function arePercentages(cells: readonly Cell[]): boolean {
  const bare = cells.filter(({ isMarked, number }) => !isMarked && number !== 0);
  const [columns, rows] = [
    groupBy(bare, ({ name }) => isPairOutcome(name) || name),
    groupBy(bare, ({ fields }) => fields),
  ];
  const isLarge = ({ number }: Cell) => Math.abs(number) > 1;
  const [large, small] = [
    bare.find(isLarge),
    [...columns.values(), ...rows.values()].find((own) => !own.some(isLarge)),
  ];
  if (!large || !small) return Boolean(large);
  throw new InputError(
    `${large.about}, so a percentage. But ${small[0].about}, which could be a share or a percentage. ` +
      "Add % to each percentage, or to the name of its column.",
  );
}

/** Reads each row's figures, with at least `digits` places as shares. `unchecked` names the other columns of numbers. */
export function readFigures(given: readonly GivenRow[], pairs: number, digits = 0) {
  const read = given.map((row) => ({ ...row, cells: cellsOf(row) })).filter(({ cells }) => cells.length > 0);
  if (read.length === 0) throw new InputError(`Found no figure to check. The known ones are ${KNOWN_FIGURES}.`);
  const counted = new Set(
    read.flatMap(({ cells }) => (countsPairs(cells, pairs) ? cells.filter(({ name }) => isPairOutcome(name)) : [])),
  );
  const inPercent = arePercentages(read.flatMap(({ cells }) => cells).filter((cell) => !counted.has(cell)));
  const printed = (cell: Cell): Printed => {
    const { name, number } = cell;
    if (counted.has(cell)) return { name, text: `${number}/${pairs}`, value: number / pairs, step: 0 };
    const shift = cell.isMarked || inPercent ? 2 : 0;
    const [places, value] = [Math.max(cell.places + shift, digits), number / 10 ** shift];
    if (Math.abs(value) > 1) throw new InputError(`${cell.about}, which is more than 100%.`);
    return { name, text: `${number.toFixed(places - shift)}${shift ? "%" : ""}`, value, step: 10 ** -places };
  };

  const others = [...new Set(read.flatMap(({ fields }) => Object.keys(fields)))].filter((name) => !figureNamed(name));
  const holdsWords = (column: string) =>
    read.some(({ fields }) => ![FIGURE, NO_FIGURE].some((form) => form.test(textOf(fields[column]))));
  const naming = others.filter(holdsWords);
  const rows = read.map(({ fields, cells }, row): PrintedRow => {
    const name = naming.flatMap((column) => textOf(fields[column]) || []).join(" ");
    const hasSpread = cells.some(({ spread }) => spread);
    return { name: name || (read.length > 1 ? `row ${row + 1}` : "reported"), figures: cells.map(printed), hasSpread };
  });
  return { rows, unchecked: others.filter((column) => !naming.includes(column) && !INDEX_NAME.test(column)) };
}
