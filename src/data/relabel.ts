import { InputError } from "../support/errors.js";
import { literalPattern } from "../support/text.js";
import { jsonOf, type SourceRecord } from "./formats/source-record.js";
import { columnsAsked, type ReadOptions } from "./read-options.js";
import type { DataFile, LabelledRow } from "./row.js";
import { columnNamed } from "./table/columns.js";
import { cellReaderOf, type Table, withTable } from "./table/open-table.js";

/** Changes a record while a file is copied. `record` is its index in the file. */
export type Edit = (source: SourceRecord, record: number, table: Table) => SourceRecord;

/** The edit that writes the labels of these rows into their records, as the file spells them. */
export async function relabelling(
  data: DataFile,
  rows: readonly LabelledRow[],
  options: ReadOptions = {},
): Promise<Edit> {
  const { label: name, before } = data.columns ?? {};
  const refusal = new InputError(
    `The labels of ${data.path} have no cell of their own to change. Use --wrong-labels drop.`,
  );
  // In a file with a `before` column, the label also decides which column holds the code, so it cannot be changed.
  if (!name || before) throw refusal;
  const spellings = await spellingsOf(data, name, options);
  const cells = new Map(rows.map(({ record, label }) => [record, spellings[label]]));
  return (source, record, { names }) => {
    if (!cells.has(record)) return source;
    const [cell, column = name, { original }] = [cells.get(record), columnNamed([...names], name), source];
    if (Array.isArray(original))
      return { ...source, original: original.with([...names].indexOf(column), String(cell)) };
    if (!original) return { ...source, value: { ...(source.value as object), [column]: cell } };
    // The record stays as it was written, since parsing it and writing it again would alter its long numbers.
    const member = new RegExp(
      String.raw`(?<=[{,]\s*${literalPattern(JSON.stringify(column))}\s*:\s*)("[^"]*"|[\w.+-]+)`,
      "g",
    );
    if (original.toString().match(member)?.length !== 1) throw refusal;
    return { ...source, original: Buffer.from(original.toString().replace(member, () => jsonOf(cell))) };
  };
}

/** How the file spells its two labels: the cells of its first benign and its first vulnerable row. */
async function spellingsOf(data: DataFile, name: string, options: ReadOptions): Promise<unknown[]> {
  const firsts = [0, 1].map((label) => data.rows.find((row) => row.label === label)?.record);
  if (firsts.includes(undefined)) throw new InputError(`${data.path} has only one label. Use --wrong-labels drop.`);
  const cells: unknown[] = [];
  for (const part of data.parts ?? [data.path]) {
    await withTable(part, { ...options, asked: columnsAsked(options) }, async (table) => {
      const cellOf = cellReaderOf(table, name);
      for await (const batch of table.batches) for (const { fields } of batch) cells.push(cellOf(fields));
    });
  }
  return firsts.map((record = 0) => cells[record]);
}
