import { printable } from "../support/text.js";
import { WIDTH } from "./paragraphs.js";
import { textTable } from "./text-table.js";

/** A fine-tuned row's `label` follows its model. Any other row has a label alone. */
export interface RowName {
  model?: string;
  label: string;
}

/** That of `graphcodebert class-weights`, which every table has room for. */
const LONGEST_NAME = 27;

export function fullName({ model, label }: RowName): string {
  return model ? `${model} ${label}` : label;
}

/**
 * A terminal table of named rows. Where names are long, each model heads its rows, and a label that still leaves no
 * room stands on a line above its cells.
 */
export function rowTable<Row extends RowName>(
  header: readonly string[],
  rows: readonly Row[],
  cellsOf: (row: Row) => string[],
  textColumns = 1,
): string {
  const table = (names: string[]) =>
    textTable(
      header,
      rows.map((row, i) => [names[i], ...cellsOf(row)]),
      textColumns,
    ).split("\n");
  const [, rule] = table(rows.map(() => ""));
  const room = Math.max(header[0].length, WIDTH - rule.length + header[0].length);
  const names = rows.map(fullName);
  if (names.every(({ length }) => length <= Math.min(room, LONGEST_NAME))) return table(names).join("\n");

  const labels = rows.map(({ model, label }) => (model ? `  ${label}` : label));
  const [head, line, ...body] = table(labels.map((label) => (label.length > room ? "" : label)));
  const above = ({ model }: Row, i: number) => [
    ...(model && model !== rows[i - 1]?.model ? [model] : []),
    ...(labels[i].length > room ? [labels[i]] : []),
  ];
  return [head, line, ...rows.flatMap((row, i) => [...above(row, i).map(printable), body[i]])].join("\n");
}
