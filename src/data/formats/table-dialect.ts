import { parse } from "csv-parse/sync";

export interface Dialect {
  delimiter: string;
  /** How many lines stand above the table. */
  titleLines: number;
  header: boolean;
  /** Whether a quote may stand inside an unquoted cell. */
  looseQuotes: boolean;
  /** Whether a space after a delimiter belongs to the delimiter. */
  spaced?: boolean;
}

export const DELIMITERS = ["\t", ";", ",", "|"];
export const MAX_TITLE_LINES = 20;

const BY_LINES = { record_delimiter: "\n", skip_empty_lines: true };

/** The first rows, which may span lines, with their cells trimmed. One whose quote is never closed is left out. */
export function rowsOf(lines: readonly string[], delimiter: string, most = 50): string[][] {
  const lenient = { relax_quotes: true, relax_column_count: true, skip_records_with_error: true };
  const rows = parse(lines.join("\n"), { ...BY_LINES, ...lenient, delimiter: [`${delimiter} `, delimiter], to: most });
  return rows.map((row) => row.map((cell) => cell.trim()).filter((cell) => cell || delimiter !== " "));
}

/** The cells of the first row; none if this delimiter leaves a quote out of place. */
export function firstRow(lines: readonly string[], delimiter: string): string[] {
  try {
    return parse(lines.join("\n"), { ...BY_LINES, relax_quotes: delimiter === "\t", delimiter, to: 1 })[0] ?? [];
  } catch {
    return [];
  }
}

/** The cells of one line; none if its quotes are unbalanced. */
export function cellsOf(line: string, delimiter: string): string[] {
  return rowsOf([line], delimiter)[0] ?? [];
}

/** Finds the header: the line near the top and the delimiter that give the most known column names, or null. */
export function findHeader(
  lines: readonly string[],
  delimiters: readonly string[],
  countNames: (cells: string[], line: number, delimiter: string) => number,
): Pick<Dialect, "delimiter" | "titleLines"> | null {
  let best = null;
  let most = 0;
  for (const [titleLines, line] of lines.slice(0, MAX_TITLE_LINES + 1).entries()) {
    for (const delimiter of delimiters) {
      const count = countNames(
        cellsOf(line, delimiter).filter((cell) => !/[,;|\t{}]/.test(cell)),
        titleLines,
        delimiter,
      );
      if (count > most) [best, most] = [{ delimiter, titleLines }, count];
    }
  }
  return best;
}

/** Whether every delimiter is followed by a space, as in `a, b, c`, or else by a quote or the line's end. */
export function isSpaced(lines: readonly string[], delimiter: string): boolean {
  const afterDelimiters = (text: string) => text.split(delimiter).slice(1);
  const unquoted = lines.join("\n").replace(/"[^"]*("|$)/g, '"');
  return (
    afterDelimiters(lines[0]).some((rest) => rest.startsWith(" ")) &&
    afterDelimiters(unquoted).every((rest) => /^([ "\n]|$)/.test(rest))
  );
}
