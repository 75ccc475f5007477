import { parseValueAt } from "./json-value.js";
import { located, RecordFault, type SourceRecord } from "./source-record.js";

/** One record a line, one array of records, or indented records one after another, as `jq` prints them. */
type JsonShape = "lines" | "array" | "indented";

const [NEWLINE, COMMA, CLOSE_ARRAY] = Buffer.from("\n,]");
const BLANKS = new Set(Buffer.from(" \t\r\n"));

export function jsonShape(head: string): JsonShape {
  if (/^\s*\[/.test(head)) return /^\s*\[[^[\]{}\n]*\]\s*\n\s*\[/.test(head) ? "lines" : "array";
  return /^\s*\{\s*\n/.test(head) ? "indented" : "lines";
}

export async function* jsonRecords(
  path: string,
  chunks: AsyncIterable<Buffer>,
  shape: JsonShape,
): AsyncGenerator<SourceRecord[]> {
  const cursor = new JsonCursor(shape);
  try {
    for await (const chunk of chunks) yield [...cursor.read(chunk, false)];
    yield [...cursor.read(Buffer.alloc(0), true)];
  } catch (error) {
    throw located(error, `${path}, ${cursor.place()}`);
  }
}

/** Cuts a stream of bytes into JSON records. */
class JsonCursor {
  private bytes = Buffer.alloc(0);
  private at = 0;
  private line = 1;
  private count = 0;
  /** The next line break at or after `at`; `bytes.length` when there is none. */
  private lineEnd = 0;
  private array: "unopened" | "open" | "closed" = "unopened";

  constructor(private readonly shape: JsonShape) {}

  /** An array is often all on one line, so its rows are counted too. */
  place(): string {
    return `line ${this.line}${this.shape === "array" ? ` (row ${this.count + 1})` : ""}`;
  }

  *read(chunk: Buffer, last: boolean): Generator<SourceRecord> {
    this.bytes = Buffer.concat([this.bytes.subarray(this.at), chunk]);
    this.at = 0;
    this.findLineEnd(0);
    while (this.skipToRecord()) {
      // A broken line must not swallow the lines after it.
      const endsHere = this.shape === "lines" && this.lineEnd < this.bytes.length;
      const bytes = endsHere ? this.bytes.subarray(0, this.lineEnd) : this.bytes;
      const parsed = parseValueAt(bytes, this.at, endsHere || last);
      if (!parsed) return;
      yield { value: parsed.value, line: this.line, original: bytes.subarray(this.at, parsed.end) };
      this.count++;
      this.moveTo(parsed.end);
    }
    if (last && this.array === "open") throw new RecordFault("the file ends before its closing ]. It may be cut off");
  }

  /** Passes blanks and the punctuation between records. False when the bytes run out. */
  private skipToRecord(): boolean {
    for (; this.at < this.bytes.length; this.moveTo(this.at + 1)) {
      const byte = this.bytes[this.at];
      if (BLANKS.has(byte) || byte === COMMA) continue;
      if (this.shape !== "array") return true;
      if (this.array === "closed") throw new RecordFault("there is more text after the array's closing ]. Remove it");
      if (this.array === "unopened") this.array = "open";
      else if (byte === CLOSE_ARRAY) this.array = "closed";
      else return true;
    }
    return false;
  }

  private moveTo(at: number): void {
    for (this.at = at; this.lineEnd < at; this.findLineEnd(this.lineEnd + 1)) this.line++;
  }

  private findLineEnd(from: number): void {
    const found = this.bytes.indexOf(NEWLINE, from);
    this.lineEnd = found < 0 ? this.bytes.length : found;
  }
}
