import { InputError } from "../../support/errors.js";
import { groupBy } from "../../support/group-by.js";
import { valueKey } from "../field-values.js";
import { firstFew, quoted } from "../formats/source-record.js";
import type { Fields } from "./columns.js";
import { requireColumn } from "./missing-columns.js";
import { cellReaderOf, type Table } from "./open-table.js";

export interface Condition {
  column: string;
  isEqual: boolean;
  value: string;
}

export function conditionsOf(where: string | readonly string[] = []): Condition[] {
  return [where].flat().map((text) => {
    const [, column, sign, value] = /^(.+?)(!=|==?)(.*)$/s.exec(text) ?? [];
    if (column === undefined || /[<>]$/.test(column)) {
      throw new InputError(`--where takes COLUMN=VALUE or COLUMN!=VALUE, and not ${quoted(text)}.`);
    }
    return { column: column.trim(), isEqual: sign !== "!=", value: valueKey(value) };
  });
}

/** The values that a condition can match in a cell: each item of a list, even one that Python wrote out as text. */
function valuesIn(cell: unknown): string[] {
  const isWritten = typeof cell === "string" && /^\[.*\]$/.test(cell);
  const items = isWritten ? (cell.match(/[^\s'"[\],][^'"[\],]*/g) ?? []) : [cell].flat();
  return items.length > 0 ? items.map(valueKey) : [""];
}

/** A filter that keeps the entries with one of the wanted values in each column, and none of the unwanted ones. */
export function entryFilter(table: Table, conditions: readonly Condition[]) {
  const columns = [...groupBy(conditions, ({ column }) => column)].map(([name, own]) => ({
    name,
    cellOf: cellReaderOf(table, name),
    wanted: own.filter(({ isEqual }) => isEqual).map(({ value }) => value),
    unwanted: own.filter(({ isEqual }) => !isEqual).map(({ value }) => value),
    seen: new Set<string>(),
  }));
  let keptAny = columns.length === 0;
  return {
    keeps(fields: Fields): boolean {
      if (columns.length === 0) return true;
      const passes = columns.map(({ cellOf, wanted, unwanted, seen }) => {
        const values = valuesIn(cellOf(fields));
        for (const value of values) if (seen.size < 20 || unwanted.includes(value)) seen.add(value);
        const has = (value: string) => values.includes(value);
        return (wanted.length === 0 || wanted.some(has)) && !unwanted.some(has);
      });
      keptAny ||= !passes.includes(false);
      return !passes.includes(false);
    },
    /** After the last entry: refuses a column that the table lacks, and conditions that nothing meets. Gives any warnings. */
    check(): string[] {
      for (const { name } of columns) requireColumn(table, name, "--where");
      const idle = conditions.filter(
        ({ column, isEqual, value }) =>
          !isEqual && !columns.some(({ name, seen }) => name === column && seen.has(value)),
      );
      if (keptAny)
        return idle.map(
          ({ column, value }) => `no row has ${quoted(value)} in ${quoted(column)}, so that --where left none out.`,
        );
      const values = columns.map(({ name, seen }) => `${quoted(name)} holds ${firstFew([...seen].map(quoted), 10)}.`);
      throw new InputError(`--where keeps no row of ${table.path}. ${values.join(" ")}`);
    },
  };
}
