import { CsvError, Parser } from "csv-parse";
import { counted } from "../../support/text.js";
import { decodeText, located, MAX_RECORD_BYTES, RecordFault, type SourceRecord, TOO_LARGE } from "./source-record.js";
import type { Dialect } from "./table-dialect.js";

interface Cells {
  cells: string[];
  line: number;
}

/** More than a spreadsheet has. Empty cells add nothing to a row's size, so they need a limit of their own. */
const MAX_CELLS = 20_000;
const QUOTING = "Put a cell in double quotes, and double each quote inside it";
const CAUSES: Record<string, string> = {
  CSV_MAX_RECORD_SIZE: `${TOO_LARGE}, and each quote must be closed`,
  CSV_QUOTE_NOT_CLOSED: "a quote is never closed. The file may be cut off",
  CSV_INVALID_CLOSING_QUOTE: `text follows a closing quote. ${QUOTING}`,
  INVALID_OPENING_QUOTE: `a quote stands inside an unquoted cell. ${QUOTING}, with no space before the first`,
};

/** The rows of a CSV or TSV file, with null for a row of empty cells. `onHeader` gets the header's cells as written. */
export async function* tableRecords(
  path: string,
  chunks: AsyncIterable<Buffer>,
  dialect: Dialect,
  onHeader: (cells: string[]) => void,
): AsyncGenerator<(SourceRecord | null)[]> {
  const parser = parserFor(dialect);
  let names: string[] | undefined;
  let line = 0;
  const recordOf = (row: Cells): SourceRecord | null | [] => {
    line = row.line;
    const cells = decoded(row.cells, dialect);
    if (isBlank(cells)) return null;
    if (!dialect.header) return { value: cells, line, original: cells };
    if (!names) {
      names = distinct(cells);
      onHeader(cells);
      return [];
    }
    if (!fits(cells, names.length)) {
      throw new RecordFault(
        `the row has ${counted(cells.length, "cell")} and the header has ${names.length}. Quote each cell that holds a line break or a ${JSON.stringify(dialect.delimiter)}`,
      );
    }
    const value: Record<string, string> = {};
    for (let at = 0; at < names.length; at++) value[names[at]] = cells[at];
    return { value, line, original: cells };
  };
  // The rows before a parse error are checked first, so that the earliest fault is the one reported.
  const take = async (chunk: Buffer | null) => {
    const fault = await new Promise((done) => (chunk ? parser.write(chunk, done) : parser.end(done)));
    const records = parser.rows.splice(0).flatMap(recordOf);
    if (fault) throw fault;
    return records;
  };
  try {
    for await (const chunk of withoutLines(chunks, dialect.titleLines)) yield await take(chunk);
    yield await take(null);
  } catch (error) {
    if (!(error instanceof CsvError)) throw located(error, `${path}, line ${line}`);
    throw located(new RecordFault(CAUSES[error.code] ?? error.message), `${path}, line ${parser.nextLine()}`);
  }
}

/** A lone `""` is a row that holds an empty text. */
function isBlank(cells: string[]): boolean {
  return cells.every((cell) => cell.trim() === "") && !(cells.length === 1 && cells[0] === "");
}

/** Whether a row fits the header. Spreadsheets add and drop empty cells at its end, but a lone cell is a broken row. */
function fits(cells: string[], width: number): boolean {
  return cells.length >= Math.min(width, 2) && cells.slice(width).every((cell) => cell.trim() === "");
}

/** Makes repeated column names distinct by adding spaces. Both columns survive, and asking for the name is refused. */
function distinct(names: string[]): string[] {
  const seen = new Set<string>();
  const latest = new Map<string, string>();
  for (const written of names) {
    let name = latest.get(written) ?? written;
    while (seen.has(name)) name += " ";
    latest.set(written, name);
    seen.add(name);
  }
  return [...seen];
}

function countBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Gathers each record with its line. `on_record` could too, but it would take as long as the parsing. */
class LineParser extends Parser {
  readonly rows: Cells[] = [];
  linesUsed = 0;

  /** Lines are counted here, since the parser counts a quoted CRLF as two. */
  nextLine(): number {
    return this.linesUsed + this.info.empty_lines + 1;
  }

  override push(cells: string[] | null): boolean {
    if (!cells) return super.push(null);
    this.rows.push({ cells, line: this.nextLine() });
    this.linesUsed += cells.reduce((sum, cell) => sum + countBreaks(cell), 1);
    return true;
  }
}

/** Decodes a record's cells as UTF-8. The parser reads them as Latin-1, one character for each byte. */
function decoded(record: string[], { delimiter }: Dialect): string[] {
  if (record.reduce((sum, cell) => sum + cell.length, 0) > MAX_RECORD_BYTES) throw new RecordFault(TOO_LARGE);
  if (record.length > MAX_CELLS) {
    const limit = MAX_CELLS.toLocaleString("en");
    throw new RecordFault(`the row is over the limit of ${limit} cells. Put each row on a line of its own`);
  }
  const cells = record.map((cell) => (/[\x80-\xff]/.test(cell) ? decodeText(Buffer.from(cell, "latin1")) : cell));
  return delimiter === " " ? cells.filter(Boolean) : cells;
}

function parserFor(dialect: Dialect): LineParser {
  const parser = new LineParser({
    delimiter: dialect.spaced ? [`${dialect.delimiter} `, dialect.delimiter] : dialect.delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    encoding: "latin1",
    max_record_size: MAX_RECORD_BYTES,
    ignore_last_delimiters: MAX_CELLS + 1,
    relax_column_count: true,
    relax_quotes: dialect.looseQuotes,
    skip_empty_lines: true,
  });
  parser.linesUsed = dialect.titleLines;
  // Each write reports its own fault.
  return parser.on("error", () => {});
}

/** Drops a title unparsed, since its quotes need not balance. It lies within the first chunk. */
async function* withoutLines(chunks: AsyncIterable<Buffer>, count: number): AsyncGenerator<Buffer> {
  let title: RegExp | null = new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n|\\n|\\r)){${count}}`);
  for await (const chunk of chunks) {
    yield chunk.subarray(title?.exec(chunk.toString("latin1"))?.[0].length);
    title = null;
  }
}
