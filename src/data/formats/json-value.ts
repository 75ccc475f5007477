import { messageOf } from "../../support/errors.js";
import { decodeText, isObject, MAX_RECORD_BYTES, RecordFault, TOO_LARGE } from "./source-record.js";

const MAX_DEPTH = 64;
const [QUOTE, BACKSLASH] = Buffer.from(`"\\`);

enum Byte {
  Literal,
  Separator,
  Quote,
  Open,
  Close,
}

const BYTE_KINDS = new Uint8Array(256);
for (const byte of Buffer.from(" \t\r\n,:")) BYTE_KINDS[byte] = Byte.Separator;
for (const byte of Buffer.from("{[")) BYTE_KINDS[byte] = Byte.Open;
for (const byte of Buffer.from("}]")) BYTE_KINDS[byte] = Byte.Close;
BYTE_KINDS[QUOTE] = Byte.Quote;

/** What Python's `json.dumps` writes for non-finite numbers, and JSON that stands for it. */
const PYTHON_LITERALS = new Map([
  ["NaN", "null"],
  ["Infinity", "1e999"],
  ["-Infinity", "-1e999"],
]);

interface Patch {
  start: number;
  end: number;
  text: string;
}

/**
 * Parses the JSON value at `start`, or returns null if `bytes` end before it does and more are to come.
 * An integer of 16 digits or more becomes a string, which keeps it exact, and NaN becomes null.
 */
export function parseValueAt(bytes: Buffer, start: number, complete: boolean): { value: unknown; end: number } | null {
  const patches: Patch[] = [];
  const end = Math.min(scanValue(bytes, start, patches), bytes.length);
  if (end - start > MAX_RECORD_BYTES) throw new RecordFault(TOO_LARGE);
  if (end === bytes.length && !complete) return null;
  let text = "";
  let from = start;
  for (const patch of patches) {
    text += decodeText(bytes.subarray(from, patch.start)) + patch.text;
    from = patch.end;
  }
  text += decodeText(bytes.subarray(from, end));
  try {
    return { value: JSON.parse(text), end };
  } catch (error) {
    throw new RecordFault(`this is not valid JSON (${messageOf(error)}). Mend the row, or fetch the file again`);
  }
}

/** JavaScript sorts an object's numeric keys to the front. This prefix prevents that while a document is parsed. */
const KEY_MARK = "\0";
const writtenKeys = new WeakMap<object, string[]>();

/** Parses a whole document, so that `entriesOf` can give its objects' keys as they were written. */
export function parseKeepingOrder(bytes: Buffer): unknown {
  const marked = bytes.toString().replace(/(?<!\\)"(?=\d+"\s*:)/g, '"\\u0000');
  const unmarked = (value: unknown): unknown => {
    if (!isObject(value)) return Array.isArray(value) ? value.map(unmarked) : value;
    const entries = Object.entries(value).map(([key, inner]) => [key.replace(KEY_MARK, ""), unmarked(inner)] as const);
    const object = Object.fromEntries(entries);
    writtenKeys.set(
      object,
      entries.map(([key]) => key),
    );
    return object;
  };
  return unmarked(parseValueAt(Buffer.from(marked), 0, true)?.value);
}

export function entriesOf(value: object): [string, unknown][] {
  return writtenKeys.get(value)?.map((key) => [key, Reflect.get(value, key)]) ?? Object.entries(value);
}

/** Finds where a value ends without validating it, and lists the literals that `JSON.parse` would refuse or round. */
function scanValue(bytes: Buffer, start: number, patches: Patch[]): number {
  let depth = 0;
  let at = start;
  do {
    const kind = BYTE_KINDS[bytes[at]];
    if (kind === Byte.Quote) at = endOfString(bytes, at);
    else if (kind === Byte.Literal) at = scanLiteral(bytes, at, patches);
    else {
      if (kind === Byte.Open && ++depth > MAX_DEPTH) {
        throw new RecordFault(`the row is nested over ${MAX_DEPTH} deep. Each row must be a flat record`);
      }
      if (kind === Byte.Close) depth--;
      at++;
    }
  } while (depth > 0 && at < bytes.length);
  return at;
}

function endOfString(bytes: Buffer, start: number): number {
  for (let at = bytes.indexOf(QUOTE, start + 1); at >= 0; at = bytes.indexOf(QUOTE, at + 1)) {
    let backslashes = 0;
    while (bytes[at - backslashes - 1] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return bytes.length;
}

function scanLiteral(bytes: Buffer, start: number, patches: Patch[]): number {
  let end = start;
  while (end < bytes.length && BYTE_KINDS[bytes[end]] === Byte.Literal) end++;
  const literal = bytes.toString("latin1", start, end);
  const text = /^-?[1-9]\d{15,}$/.test(literal) ? `"${literal}"` : PYTHON_LITERALS.get(literal);
  if (text) patches.push({ start, end, text });
  return end;
}
