import { stringify } from "csv-stringify/sync";
import { printable, sentences } from "../../support/text.js";
import { spelled, type Text } from "../inline.js";
import type { Cell, Table } from "../table.js";
import { explanations } from "../terms.js";

/** A table with more rows than this would not fit a page. */
const FLOAT_ROWS = 45;
const COLUMN_TYPES = { word: "l", prose: "p{0.3\\textwidth}", number: "r" };

const COMMANDS: Record<string, string> = {
  ...Object.fromEntries([..."#$%&_{}"].map((special) => [special, `\\${special}`])),
  // After the `\\` that ends a row, a bare [ or * would be read as its argument.
  ...Object.fromEntries([..."[]*"].map((special) => [special, `{${special}}`])),
  "\\": "\\textbackslash{}",
  "^": "\\textasciicircum{}",
  "~": "\\textasciitilde{}",
  "`": "\\textasciigrave{}",
  '"': "\\texttt{\\char34}",
  "<": "\\textless{}",
  ">": "\\textgreater{}",
  "|": "\\textbar{}",
  "–": "--",
  "−": "$-$",
  "±": "$\\pm$",
  "×": "$\\times$",
  "†": "\\dag{}",
  τ: "$\\tau$",
  γ: "$\\gamma$",
  Δ: "$\\Delta$",
};

/** ASCII, and the accented letters that pdfLaTeX sets with no package. */
const TYPESETTABLE = /^[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĆćČčŁłŃńŐőŘřŚśŠšŰűŹ-ž]$/;

function latexCharacter(character: string): string {
  const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  return COMMANDS[character] ?? (TYPESETTABLE.test(character) ? character : `(U+${code})`);
}

/** Text that pdfLaTeX prints and never runs. */
export function latexText(text: string): string {
  const characters = [...printable(text).replace(/\s+/g, " ")];
  return characters
    .map((character, i) => (character === "-" && characters[i + 1] === "-" ? "-{}" : latexCharacter(character)))
    .join("");
}

function latexSpans(text: Text): string {
  return spelled(text, latexText, (code) => `\\texttt{${latexText(code)}}`);
}

/** A file leaves the page, so its caption explains every term. */
function fullCaption(table: Table): string {
  const { title, caption, synthetic } = table;
  return sentences([`${title}${synthetic ? " (synthetic data)" : ""}.`, caption, ...explanations(table)]).join(" ");
}

/** A booktabs table to `\input`. */
export function latexTable(table: Table): string {
  const { headings, rows, name } = table;
  const line = (cells: string[]) => `${cells.join(" & ")} \\\\`;
  const cell = ({ text, rich = text }: Cell, column: number) =>
    latexSpans(headings[column].kind === "number" ? text.replace(/(?<!e)-/g, "−") : rich);
  const types = headings.map(({ kind }) => COLUMN_TYPES[kind]).join("");
  const caption = `\\caption{${latexText(fullCaption(table))}}\\label{tab:${name}}`;
  const head = ["\\toprule", line(headings.map(({ header }) => latexText(header))), "\\midrule"];
  const body = [...rows.map((cells) => line(cells.map(cell))), "\\bottomrule"];
  const long = [
    "% Needs \\usepackage{booktabs,longtable}.",
    "{\\scriptsize\\setlength{\\tabcolsep}{2pt}",
    `\\begin{longtable}{${types}}`,
    ...[`${caption} \\\\`, ...head, "\\endfirsthead", ...head, "\\endhead", ...body],
    "\\end{longtable}}",
  ];
  const floating = [
    "% Needs \\usepackage{booktabs}. With graphicx, a table that is too wide shrinks to fit.",
    "\\begin{table*}",
    "\\centering\\footnotesize\\setlength{\\tabcolsep}{4pt}\\providecommand{\\resizebox}[3]{#3}",
    caption,
    "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%",
    `\\begin{tabular}{${types}}`,
    ...head,
    ...body,
    "\\end{tabular}}",
    "\\end{table*}",
  ];
  return `${(rows.length > FLOAT_ROWS ? long : floating).join("\n")}\n`;
}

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
  const line = (cells: string[]) => `| ${cells.join(" | ")} |\n`;
  return [
    line(table.headings.map(({ header }) => markdownText(header))),
    line(table.headings.map(({ kind }) => (kind === "number" ? "---:" : "---"))),
    ...table.rows.map((cells) => line(cells.map(({ text, rich = text }) => markdownSpans(rich)))),
    `\n${markdownText(fullCaption(table))}\n`,
  ].join("");
}

/** Unrounded values, with rates as fractions. */
export function csvTable({ headings, rows, synthetic }: Table): string {
  const mark = (word: string) => (synthetic ? [word] : []);
  const header = [...headings.flatMap(({ fields }) => fields), ...mark("Data")];
  const records = rows.map((cells) => [...cells.flatMap(({ values }) => values), ...mark("synthetic")]);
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
  { ...LATEX, write: (text) => `${latexSpans(text)}\n` },
];

/** Says which file holds which of a page's tables. */
export function tableIndex(tables: readonly { path: string; title: string }[]): string {
  const items = tables.map(({ path, title }) => {
    const links = TABLE_FORMATS.map(({ label, extension }) => `[${label}](${path}.${extension})`);
    return `| ${markdownText(title)} | \`${path}\` | ${links.join(" ")} |\n`;
  });
  return `# The tables of report.html, in its order\n\n| Table | Name | Files |\n| --- | --- | --- |\n${items.join("")}`;
}
