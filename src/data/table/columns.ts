import { firstFew, isObject, quoted, RecordFault } from "../formats/source-record.js";

/** One record's cells, by the names of their columns. */
export type Fields = Record<string, unknown>;

/** How pandas heads a frame's index, and what it calls that column on reading the file back. */
export const INDEX_NAME = /^\s*(Unnamed: \d+(\.\d+)?)?\s*$/;
const DEEPEST_PATH = 6;

/** Column names match whatever their case, spaces and punctuation: `CWE ID` is `cwe_id`. */
export function nameKey(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

/** The wanted columns that the table has, as the table spells them. */
export function findColumns(present: readonly string[], wanted: readonly string[]): string[] {
  const keys = present.map(nameKey);
  return wanted.flatMap((name) => {
    const key = nameKey(name);
    const matches = present.filter((_, place) => keys[place] === key);
    const exact = matches.filter((column) => column.trim() === name);
    if (matches.length <= 1) return matches;
    if (exact.length === 1) return exact;
    throw new RecordFault(`${matches.length} columns are named ${quoted(name)}. Rename or remove all but one`);
  });
}

/** The column that a user means by a name, or by a number from 1. pandas' names `0,1,2` are never taken for numbers. */
export function columnNamed(present: readonly string[], name: string): string | undefined {
  const isNumber = /^\d+$/.test(name) && !present.includes("0");
  return findColumns(present, [name]).at(0) ?? (isNumber ? present[Number(name) - 1] : undefined);
}

export function listColumns(present: readonly string[]): string {
  return `Its columns are ${firstFew(present.map(quoted), 20) || "none"}`;
}

/** Who speaks in a chat message, and what they say, as OpenAI and ShareGPT write one. Null for any other value. */
export function chatMessage(value: unknown): { speaker: string; text: unknown } | null {
  const speaker = isObject(value) && (value.role ?? value.from);
  return isObject(value) && typeof speaker === "string" ? { speaker, text: value.content ?? value.value } : null;
}

/** A cell of text that holds a JSON list or object stands for that value. */
export function unpacked(cell: unknown): unknown {
  try {
    return typeof cell === "string" && /^\s*[[{]/.test(cell) ? JSON.parse(cell) : cell;
  } catch {
    return cell;
  }
}

function stepInto(cell: unknown, key: string): unknown {
  const value = unpacked(cell);
  if (!Array.isArray(value)) return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  if (/^-?\d+$/.test(key)) return value.at(Number(key));
  const messages = value.map(chatMessage);
  // A reply that a later question follows is an example in the prompt.
  const question = messages.findLastIndex((message) => /^(user|human)$/.test(message?.speaker ?? ""));
  return messages.findLast((message, at) => message?.speaker === key && (at >= question || key === "system"))?.text;
}

/** The value at a dotted path such as `choices.0.text`. In a list, `-1` is the last item and `user` the user's last message. */
export function valueAt(fields: Fields, path: string): unknown {
  const steps = path.split(/[.[\]]+/).filter(Boolean);
  return steps.reduce<unknown>(stepInto, fields);
}

/** The dotted paths to the plain values in a cell. In a list of objects, only the first is searched. */
export function pathsIn(cell: unknown, path: string, depth = DEEPEST_PATH): string[] {
  const value = unpacked(cell);
  if (depth === 0) return [path];
  if (isObject(value) && !(value instanceof Date))
    return Object.entries(value).flatMap(([key, inner]) => pathsIn(inner, `${path}.${key}`, depth - 1));
  if (!Array.isArray(value) || !isObject(value[0])) return [path];
  const speakers = value.flatMap((item) => chatMessage(item)?.speaker ?? []);
  return speakers.length > 0
    ? speakers.map((speaker) => `${path}.${speaker}`)
    : pathsIn(value[0], `${path}.0`, depth - 1);
}
