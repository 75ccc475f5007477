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

/** The cells of one line, trimmed; none if its quotes are unbalanced. */
export function cellsOf(line: string, delimiter: string): string[] {
  try {
    const cells = (parse(line, { delimiter, relax_quotes: true })[0] ?? []).map((cell) => cell.trim());
    return delimiter === " " ? cells.filter(Boolean) : cells;
  } catch {
    return [];
  }
}

/** The cells of the first row, which may span lines; none if this delimiter leaves a quote out of place. */
export function firstRow(lines: readonly string[], delimiter: string): string[] {
  try {
    const options = { record_delimiter: "\n", relax_quotes: delimiter === "\t", skip_empty_lines: true };
    return parse(lines.join("\n"), { ...options, delimiter, to: 1 })[0] ?? [];
  } catch {
    return [];
  }
}

/** The line near the top, and the delimiter, that give the most known column names; null if none gives any. */
export function findHeader(
  lines: readonly string[],
  delimiters: readonly string[],
  countNames: (cells: string[]) => number,
): Pick<Dialect, "delimiter" | "titleLines"> | null {
  let best = null;
  let most = 0;
  for (const [titleLines, line] of lines.slice(0, MAX_TITLE_LINES + 1).entries()) {
    for (const delimiter of delimiters) {
      const count = countNames(cellsOf(line, delimiter).filter((cell) => !/[,;|\t{}]/.test(cell)));
      if (count > most) [best, most] = [{ delimiter, titleLines }, count];
    }
  }
  return best;
}

/** Whether a space follows every delimiter, header and rows alike, unless a quote or the line's end does. */
export function isSpaced(lines: readonly string[], delimiter: string): boolean {
  const afterDelimiters = (text: string) => text.split(delimiter).slice(1);
  const unquoted = lines.join("\n").replace(/"[^"]*("|$)/g, '"');
  return (
    afterDelimiters(lines[0]).some((rest) => rest.startsWith(" ")) &&
    afterDelimiters(unquoted).every((rest) => /^([ "\n]|$)/.test(rest))
  );
}

/** The delimiter that cuts a line into the most cells. */
export function widestDelimiter(line: string): string {
  return DELIMITERS.reduce((a, b) => (cellsOf(line, b).length > cellsOf(line, a).length ? b : a));
}
