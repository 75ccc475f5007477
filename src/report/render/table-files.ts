import { stringify } from "csv-stringify/sync";
import { printable, sentences } from "../../support/text.js";
import { spelled, type Text } from "../inline.js";
import { type Cell, fullCaption, type Table } from "../table.js";
import { explanations } from "../terms.js";
import { latexSpans, latexTable } from "./latex.js";

/** One line that renders as the text itself: no markup, HTML, mathematics or link. */
function markdownText(text: string): string {
  return printable(text)
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<>|&~$@]|:(?=\/\/)|(?<=www)\./g, "\\$&");
}

/** A backslash escapes nothing between backticks, so code that could end its span or its cell is written as words. */
function markdownSpans(text: Text): string {
  return spelled(text, markdownText, (code) =>
    /^[^`|<\s\p{C}]+$/u.test(code) ? `\`${code}\`` : `"${markdownText(code)}"`,
  );
}

export function markdownTable(table: Table): string {
  const { headings, rows, outline, note } = table;
  const line = (cells: string[]) => `| ${cells.join(" | ")} |\n`;
  const cell = ({ text, rich = text, bold }: Cell) => (bold ? text.replace(/\S+/, "**$&**") : markdownSpans(rich));
  // A file is read without the page, so its caption explains every term. The methods text does that for the table to quote.
  const paragraphs = sentences([[fullCaption(table), ...(outline ? [] : explanations(table))].join(" "), note]);
  return [
    line(headings.map(({ header }) => markdownText(header))),
    line(headings.map(({ kind }) => (kind === "number" ? "---:" : "---"))),
    ...rows.map((cells) => line(cells.map(cell))),
    ...paragraphs.map((text) => `\n${markdownText(text)}\n`),
  ].join("");
}

/** A table's unrounded values under their fields' names, with rates as fractions. */
export function tableValues({ headings, rows, csvOnly }: Table) {
  return {
    columns: [...headings, ...(csvOnly?.headings ?? [])].flatMap(({ fields }) => fields),
    rows: rows.map((cells, row) => [...cells, ...(csvOnly?.rows[row] ?? [])].flatMap(({ values }) => values)),
  };
}

export function csvTable(table: Table): string {
  const { columns, rows } = tableValues(table);
  const mark = (word: string) => (table.synthetic ? [word] : []);
  const [header, records] = [[...columns, ...mark("Data")], rows.map((values) => [...values, ...mark("synthetic")])];
  return stringify([header, ...records], { escape_formulas: true, cast: { string: printable } });
}

export interface FileFormat<Item> {
  label: string;
  extension: string;
  type: string;
  write(item: Item): string;
}

const MARKDOWN = { label: "Markdown", extension: "md", type: "text/markdown" };
const LATEX = { label: "LaTeX", extension: "tex", type: "application/x-tex" };

export const TABLE_FORMATS: FileFormat<Table>[] = [
  { label: "CSV", extension: "csv", type: "text/csv", write: csvTable },
  { ...MARKDOWN, write: markdownTable },
  { ...LATEX, write: latexTable },
];

export const PARAGRAPH_FORMATS: FileFormat<Text>[] = [
  { ...MARKDOWN, write: (text) => `${markdownSpans(text)}\n` },
  { ...LATEX, write: (text) => `% Needs no package.\n${latexSpans(text)}\n` },
];

/** Says which file holds which of a page's tables. */
export function tableIndex(tables: readonly { path: string; title: string }[]): string {
  const items = tables.map(({ path, title }) => {
    const links = TABLE_FORMATS.map(({ label, extension }) => `[${label}](${path}.${extension})`);
    return `| ${markdownText(title)} | \`${path}\` | ${links.join(" ")} |\n`;
  });
  return `# The tables of report.html, in its order\n\n| Table | Name | Files |\n| --- | --- | --- |\n${items.join("")}`;
}
