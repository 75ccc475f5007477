import { printable } from "../support/text.js";

/** Aligns cells in columns for a terminal. The first `textColumns` are set left and the rest right. */
export function textTable(header: readonly string[], rows: readonly (readonly string[])[], textColumns = 1): string {
  const cells = [header, ...rows].map((row) => row.map((cell) => printable(cell).replace(/[\n\t]/g, " ")));
  const widths = header.map((_, column) => cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0));
  const lines = cells.map((row) =>
    row
      .map((cell, column) => (column < textColumns ? cell.padEnd(widths[column]) : cell.padStart(widths[column])))
      .join("  ")
      .trimEnd(),
  );
  lines.splice(1, 0, widths.map((width) => "─".repeat(width)).join("  "));
  return lines.join("\n");
}
