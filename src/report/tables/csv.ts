import { stringify } from "csv-stringify/sync";
import { printable } from "../../support/text.js";
import type { Table } from "./table.js";

/** Unrounded values, with rates as fractions. */
export function csvTable({ headings, rows, synthetic }: Table): string {
  const mark = (word: string) => (synthetic ? [word] : []);
  const header = [...headings.flatMap(({ fields }) => fields), ...mark("Data")];
  const records = rows.map((cells) => [...cells.flatMap(({ values }) => values), ...mark("synthetic")]);
  return stringify([header, ...records], { escape_formulas: true, cast: { string: printable } });
}
