import { InputError, MissingFlagsError } from "../../support/errors.js";
import { counted, shellWord } from "../../support/text.js";
import { isLabel } from "../field-values.js";
import { splitByName } from "../file-names.js";
import { entriesOf } from "../formats/json-value.js";
import { firstFew, isObject, quoted } from "../formats/source-record.js";
import { COLUMN_NAMES, KNOWN_NAMES, PREDICTION_NAMES } from "../roles.js";
import { chatMessage, type Fields, findColumns, nameKey } from "./columns.js";

/** A part of a JSON document, and the keys that lead to it. */
interface Part {
  keys: string[];
  value: unknown;
}

const KNOWN_KEYS = new Set(KNOWN_NAMES.map(nameKey));
const isKnown = (name: string) => KNOWN_KEYS.has(nameKey(name));
const isPlain = (value: unknown) => !isObject(value) && !(Array.isArray(value) && value.some(isObject));
const childrenOf = ({ keys, value }: Part): Part[] =>
  typeof value === "object" && value
    ? entriesOf(value).map(([key, inner]) => ({ keys: [...keys, key], value: inner }))
    : [];

const asFields = (row: unknown): Fields => (isObject(row) ? row : { prediction: row });

/** The rows of an object of columns, each a list or keyed by pandas' index. A nested list is named by its path. */
function fromColumns(object: Fields): Fields[] {
  const { columns: names, data } = object;
  if (Array.isArray(names) && Array.isArray(data) && data.every(Array.isArray)) {
    const indexOf = (row: number) => Array.isArray(object.index) && { "": object.index[row] };
    return data.map((cells, row) => ({
      ...indexOf(row),
      ...Object.fromEntries(names.map((name, at) => [name, cells[at]])),
    }));
  }
  const members = entriesOf(object).flatMap(([name, value]): [string, unknown][] =>
    isObject(value) && Object.values(value).every(Array.isArray) && Object.values(object).some(Array.isArray)
      ? entriesOf(value).map(([key, list]) => [`${name}.${key}`, list])
      : [[name, value]],
  );
  const columns = members.flatMap(([name, cells]) => {
    const isColumn = Array.isArray(cells) || (isObject(cells) && !Object.keys(cells).some(isKnown));
    const isIndexed = !Array.isArray(cells);
    return isColumn && Object.values(cells).every(isPlain)
      ? [{ name, isIndexed, cells: new Map(entriesOf(cells)) }]
      : [];
  });
  const lead = columns.find(({ name }) => isKnown(name)) ?? (columns.length > 1 ? columns[0] : undefined);
  const whole = columns.filter(({ cells }) => cells.size === lead?.cells.size);
  return [...(lead?.cells.keys() ?? [])].map((index) => ({
    ...(lead?.isIndexed && { "": index }),
    ...Object.fromEntries(whole.map(({ name, cells }) => [name, cells.get(index)])),
  }));
}

/** The rows of an object that holds each under its id. */
function fromKeys(object: Fields): Fields[] {
  return entriesOf(object).map(([key, row]) => {
    const fields = asFields(row);
    const hasId = findColumns(Object.keys(fields), PREDICTION_NAMES.idx).length > 0;
    return { [hasId ? "key" : "idx"]: key, ...fields };
  });
}

/** The rows directly inside a part. Empty if they lie deeper. */
function rowsIn({ keys, value }: Part): Fields[] {
  if (Array.isArray(value)) return value.some(isObject) && !value.some(chatMessage) ? value.map(asFields) : [];
  if (!isObject(value)) return [];
  const isRow = (inner: unknown) =>
    isObject(inner) && Object.entries(inner).some(([name, cell]) => isKnown(name) && typeof cell !== "object");
  const members = Object.values(value);
  const isPrediction = (inner: unknown) => inner === null || typeof inner === "number" || isLabel(inner);
  const isValueById = keys.length === 0 && members.filter(isPrediction).length > members.length / 2;
  const isKeyed = members.every(isRow) || (isValueById && !Object.keys(value).some(isKnown));
  return isKeyed ? fromKeys(value) : fromColumns(value);
}

/** Every part that holds rows. */
function tablesIn(part: Part): Part[] {
  const deeper = Array.isArray(part.value) ? [] : childrenOf(part).flatMap(tablesIn);
  return rowsIn(part).length > 0 ? [part, ...deeper] : deeper;
}

/** The parts at a dotted path, in which `*` stands for every key. A key may hold dots itself. */
function partsAt(part: Part, path: string): Part[] {
  if (path === "") return [part];
  return childrenOf(part).flatMap((child) => {
    const step = [child.keys[child.keys.length - 1], "*"].find((key) => `${path}.`.startsWith(`${key}.`));
    return step === undefined ? [] : partsAt(child, path.slice(step.length + 1));
  });
}

/**
 * The rows of a file that is one JSON object, or null if that object is a row itself. Where they could be in several
 * places, `at` must say which. The keys above a row become its columns `key1`, `key2` and so on.
 */
export function nestedRows(path: string, document: Fields, at: string | undefined): Fields[] | null {
  const code = findColumns(Object.keys(document), [...COLUMN_NAMES.func, ...COLUMN_NAMES.before]);
  if (code.some((name) => typeof document[name] === "string")) return null;
  const root = { keys: [], value: document };
  const tables = at === undefined ? tablesIn(root) : partsAt(root, at.replace(/^\.$/, ""));
  if (at === undefined && tables.length > 1) throw choiceOfTables(path, tables);
  // Where the user points at objects whose members have no name that we know, those members are the rows.
  const areKnown = tables.some((part) => rowsIn(part).length > 0);
  const rows = tables.flatMap((part) => {
    const above = Object.fromEntries(part.keys.map((key, depth) => [`key${depth + 1}`, key]));
    const own = areKnown || !isObject(part.value) ? rowsIn(part) : fromKeys(part.value);
    return own.map((row) => ({ ...above, ...row }));
  });
  if (at === undefined) return rows.length > 1 ? rows : null;
  if (rows.length > 0) return rows;
  throw new InputError(
    `${path} has no rows at ${quoted(at)}. Its keys are ${firstFew(Object.keys(document).map(quoted))}.`,
  );
}

function choiceOfTables(path: string, tables: Part[]): InputError {
  const rowsOf = new Map(tables.map((part) => [part, rowsIn(part)]));
  const sizeOf = (part: Part) => rowsOf.get(part)?.length ?? 0;
  const pathOf = ({ keys }: Part) => keys.join(".") || ".";
  const largest = tables.reduce((a, b) => (sizeOf(b) > sizeOf(a) ? b : a));
  const columnsOf = (part: Part) => Object.keys(rowsOf.get(part)?.[0] ?? {});
  const isAlike = (part: Part) =>
    columnsOf(largest).filter((name) => columnsOf(part).includes(name)).length > columnsOf(largest).length / 2;
  const peers = tables.filter((part) => part.keys.length === largest.keys.length && isAlike(part));
  const all = largest.keys.map((key, depth) => (peers.every(({ keys }) => keys[depth] === key) ? key : "*")).join(".");
  const idsOf = (part: Part) =>
    rowsOf
      .get(part)
      ?.map((row, place) => row.idx ?? place)
      .join();
  // Rows without a label of their own may have it in the key above them.
  const hasLabel = findColumns(columnsOf(largest), [...COLUMN_NAMES.label, ...PREDICTION_NAMES.truth]).length > 0;
  const couldBeRuns = hasLabel && peers.filter((part) => idsOf(part) === idsOf(largest)).length > 1;
  const testSplit = tables.find((part) => splitByName(pathOf(part)) === "test");
  const advice = !testSplit && peers.length > 1 && !couldBeRuns ? all : pathOf(testSplit ?? largest);
  const places = firstFew(tables.map((part) => `${quoted(pathOf(part))} (${counted(sizeOf(part), "row")})`));
  const joined =
    peers.length > 1
      ? ` If they are parts of one set, and no two are runs on the same functions, join them with --json-rows ${shellWord(all)}.`
      : "";
  const message = `${path} has rows in several places: ${places}. Choose one, as with --json-rows ${shellWord(pathOf(testSplit ?? largest))}.${joined}`;
  return new MissingFlagsError(message, [["--json-rows", advice]], path);
}
