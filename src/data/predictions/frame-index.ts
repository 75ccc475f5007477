import { InputError } from "../../support/errors.js";
import { quoted } from "../formats/source-record.js";
import { idKey, numberOf } from "./cells.js";
import type { Column, Context, Table } from "./read-table.js";

/** How pandas heads a frame's index, and what it calls that column on reading the file back. */
export const INDEX_NAME = /^\s*(Unnamed: \d+(\.\d+)?)?\s*$/;

export function indexColumns({ columns }: Table): Column[] {
  return columns.filter(({ name, cells }) => INDEX_NAME.test(name) && cells.some((cell) => idKey(cell) !== ""));
}

export function ascends(keys: readonly string[]): boolean {
  return keys.every((key, i) => i === 0 || numberOf(key) > numberOf(keys[i - 1]));
}

function same(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((key, i) => key === b[i]);
}

/**
 * The id of each prediction's row, where an unnamed index gives it, or its position in the data. Null where the file
 * has no such index, or one that only counts its lines.
 */
export function readIndex(
  table: Table,
  dataKeys: readonly string[],
  { options, notes }: Context,
): { keys: string[]; holds: "ids" | "positions" } | null {
  const positions = dataKeys.map((_, i) => String(i));
  const fromOne = dataKeys.map((_, i) => String(i + 1));
  const reorders = (keys: string[], wanted: readonly string[]) => same(keys.toSorted(), wanted.toSorted());
  const countsLines = (keys: string[]) => same(keys, positions) || same(keys, fromOne);
  const telling = indexColumns(table)
    .map(({ cells }) => cells.map(idKey))
    .filter((keys) => options.match === "idx" || !ascends(keys) || (!countsLines(keys) && reorders(keys, dataKeys)));
  if (telling.length === 0) return null;
  const [keys] = telling;
  const refusal = (cause: string) =>
    new InputError(
      `${table.path}: its unnamed index column is not in ascending order (it starts with ${quoted(keys[0])}), so the ` +
        `rows may have been sorted or shuffled, and ${cause}. Write the predictions in the data's order, as ` +
        "sort_index() restores it, or with an idx column. If they are in that order already, pass --match position.",
    );
  if (telling.some((other) => !same(other, keys))) throw refusal("a second index disagrees with it");

  const areIds = options.match === "idx" || reorders(keys, dataKeys);
  if (!areIds && !reorders(keys, positions)) {
    throw refusal(`it holds neither the data's ids nor each row number from 0 to ${dataKeys.length - 1}`);
  }
  const idsAreShuffledNumbers = !countsLines([...dataKeys]) && (reorders(keys, positions) || reorders(keys, fromOne));
  if (areIds && idsAreShuffledNumbers && !options.match && !same(keys, dataKeys)) {
    throw refusal("it could hold row numbers or the data's ids (for ids, pass --match idx)");
  }
  const meaning = areIds && !same(dataKeys, positions) ? "the data's ids" : "row numbers from 0";
  notes.push(`Rows were matched by the unnamed index column, read as ${meaning}.`);
  return { keys, holds: areIds ? "ids" : "positions" };
}
