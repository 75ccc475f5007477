import { InputError } from "../support/errors.js";
import { recordOf } from "../support/group-by.js";
import { cwesOf, isWrittenList, textOf } from "./field-values.js";
import { quoted } from "./formats/source-record.js";
import type { DataFile, Row } from "./row.js";
import { listColumns } from "./table/columns.js";

/** These name a field of `Row`, whatever the file calls the column that it was read from. */
const ROW_FIELDS = ["commit", "project", "cwe", "file", "language"];

/** The columns among `names` that are not fields of `Row`, and that a reader must therefore keep as `metadata`. */
export function columnsToKeep(names: readonly string[]): string[] {
  return names.filter((name) => !ROW_FIELDS.includes(name));
}

/** A row's cell in a column that a user named. A row that was given in memory may have it as a property. */
export function cellIn(row: Row, name: string): string | null {
  const holder = [row.metadata ?? {}, row].find((fields) => Object.hasOwn(fields, name));
  const cell: unknown = holder && Reflect.get(holder, name);
  return Array.isArray(cell) && cell.length === 0 ? null : textOf(cell);
}

/** A cell's values: one, or each item of a list. */
export function valuesIn(cell: string | null): string[] {
  if (cell !== null && /^\W*cwe[-_ ]?\d/i.test(cell)) return cwesOf(cell);
  if (cell === null || !(cell.startsWith("[") && isWrittenList(cell))) return cell === null ? [] : [cell];
  return Array.from(cell.matchAll(/"([^"]+)"|'([^']+)'/g), (match) => match[1] ?? match[2]);
}

/** Puts these columns in each row's `metadata`, and refuses one that is missing or blank throughout. */
export function withColumns(file: DataFile, names: readonly string[]): DataFile {
  if (names.length === 0) return file;
  const missing = names.find((name) => file.rows.every((row) => cellIn(row, name) === null));
  if (missing !== undefined) {
    const present = new Set(file.rows.flatMap(({ fields }) => fields));
    const advice = ROW_FIELDS.includes(missing) ? ` Name its column with --${missing}-column.` : "";
    throw new InputError(`No row of ${file.path} has a ${quoted(missing)}. ${listColumns([...present])}.${advice}`);
  }
  const rows = file.rows.map((row) => ({
    ...row,
    metadata: { ...row.metadata, ...recordOf(names, (name) => cellIn(row, name)) },
  }));
  return { ...file, rows };
}
