import { printable } from "../../support/text.js";
import { fullCaption, type Table } from "./table.js";

/** One line that renders as the text itself: no markup, HTML, mathematics or link. */
export function markdownText(text: string): string {
  return printable(text)
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<>|&~$@]|:(?=\/\/)|(?<=www)\./g, "\\$&");
}

export function markdownTable(table: Table): string {
  const line = (cells: string[]) => `| ${cells.join(" | ")} |\n`;
  return [
    line(table.headings.map(({ header }) => markdownText(header))),
    line(table.headings.map(({ kind }) => (kind === "number" ? "---:" : "---"))),
    ...table.rows.map((cells) => line(cells.map(({ text }) => markdownText(text)))),
    `\n${markdownText(fullCaption(table))}\n`,
  ].join("");
}
