import { InputError } from "../../support/errors.js";
import { firstFew, quoted } from "../formats/source-record.js";
import type { DataFile, Row } from "../row.js";
import { idKey } from "./cells.js";
import type { Column, Context, Table } from "./read-table.js";
import { ascends, readIndex } from "./read-table.js";

export interface Matching {
  matchedBy: "idx" | "position";
  /** For each row of the data, its row in the predictions. */
  order: number[];
}

/** A row without an id goes by its position, as `writePredictions` writes it. */
export function keyOf(row: Row): string {
  return idKey(row.idx ?? row.position);
}

export function matchRows(table: Table, ids: Column | undefined, data: DataFile, context: Context): Matching {
  const { match } = context.options;
  const index = ids || match === "position" ? null : readIndex(table, data.rows.map(keyOf), context);
  if (index?.holds === "ids") return byId(table, index.keys, data, context.ids);
  if (index) {
    const order = new Array<number>(index.keys.length);
    for (const [i, key] of index.keys.entries()) order[Number(key)] = i;
    return { matchedBy: "idx", order };
  }
  if (match === "idx" && !ids) {
    throw new InputError(`${table.path} has no ids to match. Name their column with --prediction-idx-column.`);
  }
  if (!ids || match === "position") return byPosition(table, data);
  const keys = ids.cells.map(idKey);
  const foreign = data.rows.every((row) => row.idx === null) && !keys.every((key) => context.ids.has(key));
  if (match === undefined && foreign && ascends(keys)) {
    context.notes.push(`${data.path} has no ids, so rows were matched by position.`);
    return byPosition(table, data);
  }
  return byId(table, keys, data, context.ids);
}

/** As where a pair's halves have one id: only their order then tells their predictions apart. */
export function sharesIdsAcrossLabels({ rows }: DataFile): boolean {
  const vulnerable = new Set(rows.filter((row) => row.label === 1).map(keyOf));
  return rows.some((row) => row.label === 0 && vulnerable.has(keyOf(row)));
}

/** So many different scores do not fall in order by chance. */
const SORTED_SCORES = 20;

/** Sorting a file by its scores loses the order on which matching by position rests. */
export function refuseSorted({ path }: Table, scores: Float64Array): void {
  const runs = (sign: number) => scores.every((score, i) => i === 0 || sign * (score - scores[i - 1]) >= 0);
  if (!(runs(1) || runs(-1)) || new Set(scores).size < SORTED_SCORES) return;
  throw new InputError(
    `${path}: its scores are sorted, so its rows have probably been reordered, and no id tells every row apart. ` +
      "Write the predictions in the data's order, or with an idx of its own for each row. If the data is in this order too, " +
      "pass --match position.",
  );
}

function byPosition({ path, places }: Table, { path: dataPath, rows }: DataFile): Matching {
  if (places.length === rows.length) return { matchedBy: "position", order: rows.map((row) => row.position) };
  const offenders =
    places.length < rows.length
      ? `Matched by position, these have none: ${firstFew(rows.slice(places.length).map(describe))}`
      : `Matched by position, these are extra: ${firstFew(places.slice(rows.length))}`;
  throw new InputError(
    `${path} has ${places.length} predictions, and ${dataPath} has ${rows.length} rows. ${offenders}. ` +
      "Give one prediction for each row, in the data's order.",
  );
}

/** The k-th prediction with an id belongs to the k-th row with that id. */
function byId(table: Table, keys: string[], data: DataFile, known: ReadonlySet<string>): Matching {
  const waiting = new Map<string, number[]>();
  for (let i = keys.length - 1; i >= 0; i--) {
    if (!waiting.get(keys[i])?.push(i)) waiting.set(keys[i], [i]);
  }
  const order = data.rows.map((row) => waiting.get(keyOf(row))?.pop() ?? -1);
  const missing = data.rows
    .filter((row) => order[row.position] < 0)
    .map((row) => `${describe(row)}${waiting.has(keyOf(row)) ? " (a repeated id needs a prediction each time)" : ""}`);
  const extra = [...waiting.values()]
    .flat()
    .sort((a, b) => a - b)
    .map((i) => `${table.places[i]} (${known.has(keys[i]) ? "repeats" : "unknown"} idx ${quoted(keys[i])})`);
  if (missing.length + extra.length === 0) return { matchedBy: "idx", order };
  throw new InputError(
    [
      `${table.path} (${keys.length} predictions) does not match ${data.path} (${data.rows.length} rows).`,
      missing.length > 0 && `No prediction for ${firstFew(missing)}.`,
      extra.length > 0 && `Extra: ${firstFew(extra)}.`,
      keys.length === data.rows.length
        ? "Check that this is the right data. If the order is right and the ids are not, pass --match position."
        : "Give one prediction for each row.",
    ]
      .filter(Boolean)
      .join("\n"),
  );
}

function describe(row: Row): string {
  return `row ${row.position + 1}${row.idx === null ? "" : ` (idx ${quoted(row.idx)})`}`;
}
