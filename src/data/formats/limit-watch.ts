import { InputError } from "../../support/errors.js";
import { checkHeap, checkRows, LIMITS, mostUnpacked } from "./limits.js";
import { type Bytes, openBytes } from "./open-bytes.js";
import { type Format, MAX_RECORD_BYTES, type SourceRecord } from "./source-record.js";
import { MAX_TITLE_LINES } from "./table-dialect.js";

/** This must exceed what a parser reads ahead of the records that it has returned. */
const STRETCH_BYTES = 8 << 20;
const STRETCH_ROWS = 50_000;
const [QUOTE, BACKSLASH, OPEN, CLOSE, NEWLINE, RETURN, SPACE] = Buffer.from('"\\{}\n\r ');

/**
 * Enforces `LIMITS` on a text file while it is read. Parsing up to a limit would take minutes and gigabytes. So once a
 * stretch of the file suggests that the whole will pass a limit, the file is measured in a quick pass without parsing.
 */
export class LimitWatch {
  private bytesWithoutRecord = 0;

  constructor(
    private readonly path: string,
    private readonly bytes: Bytes,
    private readonly format: Format,
  ) {}

  async *chunks(): AsyncGenerator<Buffer> {
    const willPassLimit = this.pace(STRETCH_BYTES, mostUnpacked(this.bytes.size));
    for await (const chunk of this.bytes.chunks) {
      checkHeap(this.path);
      this.bytesWithoutRecord += chunk.length;
      if (this.bytesWithoutRecord > MAX_RECORD_BYTES + STRETCH_BYTES) {
        throw new InputError(`${this.path} goes on for over 32 MiB without a row, which is the limit for one row.`);
      }
      if (willPassLimit(chunk.length)) await this.readThrough(() => 0);
      yield chunk;
    }
  }

  /** Null stands for a row of empty cells, which takes as long to parse as any other, and so counts. */
  async *records(batches: AsyncIterable<(SourceRecord | null)[]>): AsyncGenerator<SourceRecord[]> {
    const { path, format } = this;
    const willPassLimit = this.pace(STRETCH_ROWS, LIMITS.rows);
    let rows = 0;
    for await (const batch of batches) {
      if (batch.length > 0) this.bytesWithoutRecord = 0;
      rows += batch.length;
      checkRows(path, rows);
      if (willPassLimit(batch.length)) {
        const count = format.type === "table" ? rowCounter(format.delimiter) : objectCounter();
        await this.readThrough((chunk) => count(chunk) - (format.type === "table" ? MAX_TITLE_LINES + 1 : 0));
      }
      yield batch.filter((record) => record !== null);
    }
  }

  /**
   * Makes a function that adds up bytes or rows. It returns true once, after the first `stretch` whose rate would take
   * the whole file past `limit`. For a pipe, which has no size and cannot be read twice, it never does.
   */
  private pace(stretch: number, limit: number): (amount: number) => boolean {
    let [sum, from, told] = [0, 0, this.bytes.size === 0];
    return (amount) => {
      sum += amount;
      if (told || sum < stretch) return false;
      told = sum > limit * (this.bytes.share() - from);
      [sum, from] = [0, this.bytes.share()];
      return told;
    };
  }

  /** The quick pass over the whole file. It checks the rows, and `openBytes` checks the bytes. */
  private async readThrough(rowsSoFar: (chunk: Buffer) => number): Promise<void> {
    const { chunks, close } = await openBytes(this.path, undefined, false);
    try {
      for await (const chunk of chunks) checkRows(this.path, rowsSoFar(chunk));
    } finally {
      close();
    }
  }
}

function nextQuote(chunk: Buffer, from: number): number {
  const at = chunk.indexOf(QUOTE, from);
  return at < 0 ? chunk.length : at;
}

/** Makes a function that takes each chunk in turn, and returns the number of top-level JSON objects so far. */
export function objectCounter(): (chunk: Buffer) => number {
  const state = { count: 0, depth: 0, quoted: false, at: 0 };
  return (chunk) => {
    let { count, depth, quoted, at } = state;
    while (at < chunk.length) {
      if (quoted) {
        const end = nextQuote(chunk, at);
        let escaped = false;
        for (let before = end - 1; before >= at && chunk[before] === BACKSLASH; before--) escaped = !escaped;
        quoted = escaped || end === chunk.length;
        at = end < chunk.length || escaped ? end + 1 : end;
        continue;
      }
      const byte = chunk[at++];
      if (byte === QUOTE) quoted = true;
      else if (byte === OPEN) depth++;
      else if (byte === CLOSE && --depth === 0) count++;
    }
    Object.assign(state, { count, depth, quoted, at: at - chunk.length });
    return count;
  };
}

/** The same for a table's rows. An empty line is not a row, and a quote inside an unquoted cell is plain text. */
export function rowCounter(delimiter: string): (chunk: Buffer) => number {
  const separator = delimiter.charCodeAt(0);
  const state = { count: 0, quoted: false, unquoted: false, filled: false };
  return (chunk) => {
    let { count, quoted, unquoted, filled } = state;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (!quoted && (byte === NEWLINE || byte === RETURN)) {
        if (filled) count++;
        unquoted = filled = false;
        continue;
      }
      filled = true;
      if (byte === QUOTE && !unquoted) quoted = !quoted;
      else if (quoted) at = nextQuote(chunk, at) - 1;
      else if (byte === separator || byte !== SPACE) unquoted = byte !== separator;
    }
    Object.assign(state, { count, quoted, unquoted, filled });
    return count;
  };
}
