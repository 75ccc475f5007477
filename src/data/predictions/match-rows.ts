import { InputError } from "../../support/errors.js";
import { groupBy, remembered } from "../../support/group-by.js";
import { firstFew, quoted } from "../formats/source-record.js";
import type { DataFile, Row } from "../row.js";
import { INDEX_NAME } from "../table/columns.js";
import { idKey, numberOf } from "./cells.js";
import type { Column, PredictionTable } from "./prediction-table.js";

export interface Matching {
  /** For each row of the data, its row in the predictions, or -1. */
  order: number[];
  /** The column that gave the order, and the key by which it found each row of the data. */
  by?: { name: string; keys: string[] };
}

/** With this many distinct scores, a sorted order is not chance. */
const SORTED_SCORES = 20;
export const ONE_RUN =
  "Give each run a file or a column of its own, as in NAME=seed1.csv,seed2.csv, or a `where` of its own in --config";
const IN_ORDER = "Give one prediction for each row, in the data's order, with nan where there is none";

/** A row without an id goes by its position, as `writePredictions` writes it. */
export const keyOf = (row: Row) => idKey(row.idx ?? row.position);
export const describe = (row: Row) => `row ${row.position + 1}${row.idx === null ? "" : ` (idx ${quoted(row.idx)})`}`;

const columnKeys = new WeakMap<Column, string[]>();
export const keysOf = (column: Column) => remembered(columnKeys, column, ({ cells }) => cells.map(idKey));
const rowNumbers = ({ rows }: DataFile<Row>) => rows.map((row) => String(row.position));
const same = (a: string[], b: string[]) => a.length === b.length && a.every((key, i) => key === b[i]);
const reorders = (a: string[], b: string[]) => same(a, b) || same(a.toSorted(), b.toSorted());
const ascends = (values: unknown[]) => values.every((value, i) => i === 0 || numberOf(value) > numberOf(values[i - 1]));
const countsLines = (keys: string[]) => [0, 1].some((first) => keys.every((key, i) => key === String(first + i)));

/** Finds each row's prediction. If rows were left out of the data, the predictions may still cover the whole file. */
export function matchRows(table: PredictionTable, ids: Column | undefined, data: DataFile): Matching {
  const { whole, rows } = data;
  if (!whole || table.places.length <= rows.length) return matchAll(table, ids, data);
  const { by, order } = matchAll(table, ids, whole.file);
  const kept = <T>(values: T[]) => whole.positions.map((position) => values[position]);
  return { order: kept(order), by: by && { name: by.name, keys: kept(by.keys) } };
}

function matchAll(table: PredictionTable, ids: Column | undefined, data: DataFile<Row>): Matching {
  const { path, columns, options } = table;
  const { match } = options;
  if (match === "position") return byPosition(table, data);
  const wanted = data.rows.map(keyOf);
  const tells = (keys: string[]) => match || !ascends(keys) || (!countsLines(keys) && reorders(keys, wanted));
  const indexes = columns.filter((c) => INDEX_NAME.test(c.name) && keysOf(c).some(Boolean) && tells(keysOf(c)));
  const by = ids ?? indexes.at(0);
  if (!by) {
    if (match) throw new InputError(`${path} has no ids to match. Name their column with --prediction-idx-column.`);
    const stray = columns.find((c) => table.named && tells(keysOf(c)) && reorders(keysOf(c), wanted));
    if (!stray || same(keysOf(stray), wanted)) return byPosition(table, data);
    const advice = `Match by it with --prediction-idx-column ${quoted(stray.name)}, or ignore it with --match position`;
    throw new InputError(`${path}: column ${quoted(stray.name)} holds the data's ids in another order. ${advice}.`);
  }
  const keys = withoutPrefix(keysOf(by), table);
  if (match === "row-number") return byId(table, by.name, keys, rowNumbers(data), data);
  const areIds = match === "idx" || reorders(keys, wanted);
  const areNumbers = countsLines(ids ? keys : keys.toSorted((a, b) => Number(a) - Number(b)));
  if (!match && areIds && areNumbers && !countsLines(wanted) && !same(keys, wanted)) {
    const advice = "For ids, pass --match idx; for row numbers from 0, --match row-number";
    throw new InputError(`${path}: its ids could be row numbers or the data's ids. ${advice}.`);
  }
  // Where the data has no ids, numbers without a 0 may count from 1, and so cannot say which rows are missing.
  const numbered = !match && data.rows.every((row) => row.idx === null) && !keys.includes("0");
  if (ids && numbered && ascends(keys) && Number(keys.at(-1)) <= wanted.length) return byPosition(table, data);
  if (ids) return byId(table, by.name, keys, wanted, data);
  const positions = rowNumbers(data);
  if (indexes.some((index) => !same(keysOf(index), keys)) || !(areIds || reorders(keys, positions))) {
    const cause = "is not in ascending order, and gives neither the data's ids nor each row's number beyond doubt";
    throw new InputError(
      `${path}: its unnamed index ${cause}. Add an idx column, or put the rows in the data's order and pass --match position.`,
    );
  }
  table.notes.push(`Rows were matched by the unnamed index, read as ${areIds ? "the data's ids" : "row numbers"}.`);
  return byId(table, "the unnamed index", keys, areIds ? wanted : positions, data);
}

/** Batch APIs take ids as text, so people write `request-17` for the id 17. Other prefixes may name a split. */
function withoutPrefix(keys: string[], { ids, notes }: PredictionTable): string[] {
  const prefix = /^(?:request|req|task|sample|idx|id)[-_]?(?=\d)/i.exec(keys[0])?.[0];
  if (!prefix || keys.some((key) => ids.has(key) || !key.startsWith(prefix))) return keys;
  notes.push(`The ids were read without their prefix ${quoted(prefix)}.`);
  return keys.map((key) => key.slice(prefix.length));
}

function byPosition({ path, places }: PredictionTable, { path: dataPath, rows }: DataFile<Row>): Matching {
  if (places.length === rows.length) return { order: rows.map((row) => row.position) };
  const counts = `${path} has ${places.length} predictions, and ${dataPath} has ${rows.length} rows`;
  const [missing, extra] = [firstFew(rows.slice(places.length).map(describe)), firstFew(places.slice(rows.length))];
  throw new InputError(
    `${counts}. By position, these ${extra ? "are extra" : "have none"}: ${extra || missing}. But the difference may lie at any row, so cut none off the end. Check that the data is the split that was predicted, with the same --sample or --where if it had one. ${IN_ORDER}.`,
  );
}

/** The k-th prediction with an id belongs to the k-th row with that id. */
function byId(
  { path, places, ids }: PredictionTable,
  name: string,
  keys: string[],
  wanted: string[],
  data: DataFile<Row>,
): Matching {
  if (same(keys, wanted)) return { order: [...keys.keys()], by: { name, keys } };
  const waiting = groupBy([...keys.keys()].reverse(), (i) => keys[i]);
  const order = wanted.map((key) => waiting.get(key)?.pop() ?? -1);
  const extra = [...waiting.values()].flat().sort((a, b) => a - b);
  if (extra.length === 0) return { order, by: { name, keys: wanted } };
  const named = extra.map((i) => `${places[i]} (${ids.has(keys[i]) ? "repeats" : "unknown"} idx ${quoted(keys[i])})`);
  const missing = firstFew(data.rows.filter((row) => order[row.position] < 0).map(describe));
  const counts = `${path} (${keys.length} predictions) does not match ${data.path} (${wanted.length} rows)`;
  throw new InputError(
    `${counts}.\n${missing && `No prediction for ${missing}.\n`}Extra: ${firstFew(named)}.\n${adviceOnIds(keys, wanted)}`,
  );
}

function adviceOnIds(keys: string[], wanted: string[]): string {
  if (new Set(keys).size <= keys.length / 2 && keys.length > wanted.length) return `Its ids repeat. ${ONE_RUN}.`;
  const split = "The ids may be another split's: check that the data is the file that was predicted.";
  if (keys.every((key) => /^\d+$/.test(key) && Number(key) < wanted.length)) {
    return `${split} If it is, and they are row numbers from 0, pass --match row-number.`;
  }
  return keys.length === wanted.length ? `${split} If it is, and the order is right, pass --match position.` : split;
}

/** Refuses a match that depends on the file's order if that order is in doubt. `scores` are in the data's order. */
export function checkOrder(path: string, { by, order }: Matching, scores: Float64Array, data: DataFile): void {
  const given = scores.filter(Number.isFinite);
  const runs = (sign: number) => given.every((score, i) => i === 0 || sign * (score - given[i - 1]) >= 0);
  if (!by && (runs(1) || runs(-1)) && new Set(given).size >= SORTED_SCORES) {
    const advice = "Write them in the data's order, or with ids. If the data is in this order, pass --match position";
    throw new InputError(`${path}: its scores are sorted, so its rows have probably been reordered. ${advice}.`);
  }
  const inOrder = ascends(order.filter((at) => at >= 0));
  if (inOrder && !order.includes(-1)) return;
  for (const rows of by ? groupBy(data.rows, (row) => by.keys[row.position]).values() : []) {
    const differ = (read: (row: Row) => unknown) => rows.length > 1 && new Set(rows.map(read)).size > 1;
    if (!differ((row) => row.label) || !differ((row) => scores[row.position])) continue;
    if (inOrder && !differ((row) => order[row.position] < 0)) continue;
    const cause = `${firstFew(rows.map(describe))} of the data share an id but not a label, and the file`;
    const doubt = `${inOrder ? "lacks one" : "is not in the data's order"}, so a prediction could be of either`;
    throw new InputError(`${path}: ${cause} ${doubt}. ${IN_ORDER}, or give each row its own id.`);
  }
}
