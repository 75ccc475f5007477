import { InputError } from "../support/errors.js";
import { recordOf } from "../support/group-by.js";
import { type Fields, findColumns, listColumns } from "./columns.js";
import { jsonOf, quoted } from "./formats/source-record.js";
import { nameKey } from "./layouts.js";
import type { Row } from "./row.js";

/** Words such as "None" stay as they are, since in a column of categories they are one of them. */
function textOf(cell: unknown): string | null {
  if (cell === undefined || cell === null || Number.isNaN(cell)) return null;
  if (cell instanceof Date) return cell.toJSON();
  return (typeof cell === "object" ? jsonOf(cell) : String(cell).trim()) || null;
}

/** Takes the columns that a command asks for from one file's records. */
export class MetadataColumns {
  /** Every column that some record had. */
  private readonly present = new Set<string>();

  constructor(private readonly wanted: readonly string[] = []) {}

  /** What a record adds to its rows. */
  of(fields: Fields): Pick<Row, "metadata"> {
    if (this.wanted.length === 0) return {};
    const names = Object.keys(fields);
    for (const name of names) this.present.add(name);
    const columnOf = (name: string) => (Object.hasOwn(fields, name) ? name : findColumns(names, [name])[0]);
    return { metadata: recordOf(this.wanted, (name) => textOf(fields[columnOf(name)])) };
  }

  /** Call it after the last record, since in JSON a column may be absent from the first. */
  refuseMissing(path: string): void {
    const present = [...this.present];
    const missing = this.wanted.find((name) => !present.some((column) => nameKey(column) === nameKey(name)));
    if (missing !== undefined)
      throw new InputError(`${path} has no column ${quoted(missing)}. ${listColumns(present)}.`);
  }
}
