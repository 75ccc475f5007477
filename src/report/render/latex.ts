import { printable, sentences, slug } from "../../support/text.js";
import { textWidth } from "../charts/figure.js";
import { codePoint } from "../format.js";
import { spelled, type Text } from "../inline.js";
import { type Cell, fullCaption, type Table } from "../table.js";
import { explanations } from "../terms.js";

const COMMANDS: Record<string, string> = {
  ...Object.fromEntries([..."#%&_{}"].map((special) => [special, `\\${special}`])),
  // After the `\\` that ends a row, a bare [ or * would be read as its argument.
  ...Object.fromEntries([..."[]*"].map((special) => [special, `{${special}}`])),
  "\\": "\\textbackslash{}",
  "^": "\\textasciicircum{}",
  "~": "\\textasciitilde{}",
  // The text symbols for these three are bitmaps in a small installation, on which acmart fails.
  $: "$\\$$",
  "`": "\\`{}",
  "†": "$\\dagger$",
  '"': "\\texttt{\\char34}",
  "<": "\\textless{}",
  ">": "\\textgreater{}",
  "|": "\\textbar{}",
  "–": "--",
  "…": "\\dots{}",
  "−": "$-$",
  "±": "$\\pm$",
  "×": "$\\times$",
  "↓": "$\\downarrow$",
  "‡": "$\\ddagger$",
  τ: "$\\tau$",
  α: "$\\alpha$",
  γ: "$\\gamma$",
  Δ: "$\\Delta$",
};

/** ASCII, and the accented letters that pdfLaTeX sets with no package. */
const TYPESETTABLE = /^[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĆćČčŁłŃńŐőŘřŚśŠšŰűŹ-ž]$/;

/** One line, in which each character that pdfLaTeX cannot set is its code point. */
function typeset(text: string): string {
  const spell = (one: string) => (one in COMMANDS || TYPESETTABLE.test(one) ? one : `(${codePoint(one)})`);
  return [...printable(text).replace(/\s+/g, " ")].map(spell).join("");
}

/** Text that pdfLaTeX prints and never runs. */
export function latexText(text: string): string {
  return typeset(text).replace(/-(?=-)|(.)/g, (_, other?: string) => (other ? (COMMANDS[other] ?? other) : "-{}"));
}

export function latexSpans(text: Text): string {
  return spelled(text, latexText, (code) => `\\texttt{${latexText(code)}}`);
}

const line = (cells: readonly string[]) => `${cells.join(" & ")} \\\\`;
const number = (text: string) => latexText(text.replace(/(?<!e)-/g, "−"));

/** A table as LaTeX lays it out. Each row's `lines` is about how high it is. */
interface Layout {
  environment: "table" | "table*";
  setUp: string;
  begin: string;
  end: string;
  headers: string[];
  rows: { text: string; lines: number }[];
}

const COLUMN_TYPES = { word: "l", prose: "p{0.3\\textwidth}", number: "r" };
/** The characters in a line of a `prose` column. */
const PROSE_LINE = 35;

/** As wide as the page, to which it shrinks if need be. */
function wideLayout({ headings, rows }: Table): Layout {
  const cell = ({ text, rich = text, bold }: Cell, column: number) =>
    headings[column].kind !== "number" ? latexSpans(rich) : bold ? `\\textbf{${number(text)}}` : number(text);
  const height = ({ text }: Cell, column: number) => (headings[column].kind === "prose" ? text.length / PROSE_LINE : 0);
  return {
    environment: "table*",
    setUp: "\\footnotesize\\setlength{\\tabcolsep}{4pt}\\providecommand{\\resizebox}[3]{#3}",
    begin: `\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n\\begin{tabular}{${headings.map(({ kind }) => COLUMN_TYPES[kind]).join("")}}`,
    end: "\\end{tabular}}",
    headers: headings.map(({ header }) => header),
    rows: rows.map((cells) => ({ text: line(cells.map(cell)), lines: 1 + Math.floor(Math.max(...cells.map(height))) })),
  };
}

/** The widths in points of a column and a page of acmart's sigconf, which are narrower than IEEEtran's. */
const WIDTHS = { table: 241, "table*": 506 };
const GAP = 5;
/** Names that are wider than this may wrap. The default columns always leave this much. */
const NAME_WIDTH = 45;

/** In points, at 8 pt. It holds for Computer Modern, which is wider than the fonts of both classes. */
const widthOf = (text: string) => textWidth(typeset(text), 7.3);

/** A word that is wider than its column may break after a slash or the like, and failing that anywhere. */
function breakable(name: string, width: number): string {
  // Bold, capitals and the marks may take more room than was estimated.
  const fits = (part: string) => widthOf(part) < 0.75 * width;
  const pieces = (word: string) => word.split(/(?<=[/_.:-])/).flatMap((part) => (fits(part) ? part : [...part]));
  const words = name.split(/\s+/).map((word) => (fits(word) ? [word] : pieces(word)));
  return words.map((parts) => parts.map(latexText).join("\\allowbreak{}")).join(" ");
}

/** Lays out the table to quote at 8 pt, or gives null if it does not fit. `tight` shortens headers and puts each sd under its mean. */
function paperLayout(table: Table, environment: Layout["environment"], tight: boolean): Layout | null {
  const { headings, rows, outline = [] } = table;
  const headers = headings.map(({ header, short = header }) => (tight ? short : header));
  const figures = rows.map(([, ...cells]) =>
    cells.map(({ text, bold }) => ({ bold, mean: text.split(" ± ")[0], sd: text.replace(/^\S+| /g, "") })),
  );
  const longest = (part: "mean" | "sd", column: number) =>
    figures.map((cells) => cells[column][part]).reduce((a, b) => (widthOf(b) > widthOf(a) ? b : a));
  const widths = headers.slice(1).map((header, column) => {
    const [mean, sd] = [widthOf(longest("mean", column)), widthOf(longest("sd", column))];
    return GAP + Math.max(widthOf(header), tight ? Math.max(mean, sd) : mean + sd);
  });
  const room = Math.floor(widths.reduce((left, width) => left - width, WIDTHS[environment]));
  const names = outline.flatMap(({ heading = "", label, marks }) => [heading, label + marks]);
  const widest = Math.max(...[headers[0], ...names].map(widthOf));
  if (room < (tight ? Math.min(widest, NAME_WIDTH) : widest)) return null;

  const figure = ({ mean, sd, bold }: (typeof figures)[number][number], column: number) => {
    const shown = bold ? `\\textbf{${number(mean)}}` : number(mean);
    if (tight) return sd ? `\\stacked{${shown}}{${number(sd)}}` : shown;
    const padding = longest("sd", column).slice(sd.length);
    return `${shown}${number(sd)}${padding && `\\hphantom{${number(padding)}}`}`;
  };
  const nameWidth = Math.min(room, Math.ceil(1.35 * widest));
  const nameCell = (name: string) => `\\raggedright ${breakable(name, nameWidth)}`;
  const body = outline.map(({ heading = "", label, marks }, row) => {
    const opens = heading !== (outline[row - 1]?.heading ?? "");
    const isStacked = tight && figures[row].some(({ sd }) => sd);
    const parts = sentences([
      opens && row > 0 && "\\midrule",
      opens && heading && line([`\\itshape${nameCell(heading)}`, ...widths.map(() => "")]),
      line([`${nameCell(label)}${marks && `$^{${marks.replace("‡", "\\ddagger")}}$`}`, ...figures[row].map(figure)]),
      isStacked && "\\addlinespace[2pt]",
    ]);
    const wrapped = Math.floor(widthOf(opens ? heading + label : label) / nameWidth);
    return { text: parts.join("\n"), lines: parts.length + wrapped };
  });
  // In a class with narrower columns, the names give up the difference.
  const taken = WIDTHS[environment] - room;
  const nameColumn = `p{\\ifdim\\linewidth<${taken + nameWidth}pt\\dimexpr\\linewidth-${taken}pt\\relax\\else${nameWidth}pt\\fi}`;
  const stacked = "\\def\\stacked#1#2{\\begin{tabular}[t]{@{}r@{}}#1\\\\[-1pt]#2\\end{tabular}}";
  return {
    environment,
    setUp: `\\fontsize{8}{9.5}\\selectfont\\setlength{\\tabcolsep}{1pt}${tight ? stacked : ""}`,
    begin: `\\begin{tabular*}{\\linewidth}{@{\\extracolsep{\\fill}}${nameColumn}${"r".repeat(widths.length)}@{}}`,
    end: "\\end{tabular*}",
    headers,
    rows: body,
  };
}

/** A float with more lines would not fit a page. */
const PAGE_LINES = 50;
/** LaTeX can hold only so many floats that are not yet placed. */
const FLOATS_HELD = 10;

/** A booktabs table to `\input`. A long one is several floats, since `longtable` fails in two columns. */
export function latexTable(table: Table): string {
  const fitted = (["table", "table*"] as const).flatMap((width) =>
    [false, true].flatMap((tight) => (table.outline && paperLayout(table, width, tight)) || []),
  );
  const { environment, setUp, begin, end, headers, rows } = fitted.at(0) ?? wideLayout(table);
  const pages: string[][] = [];
  let height = Infinity;
  for (const { text, lines } of rows) {
    if (height + lines > PAGE_LINES) {
      pages.push([]);
      height = 0;
    }
    pages[pages.length - 1].push(text);
    height += lines;
  }
  const short = `tab:${table.name}`;
  const label = table.report ? `tab:${slug(table.report)}:${table.name}` : short;
  // A paper may hold tables of one name from several reports. One of them also takes the short label, if it is still free.
  const take = `\\global\\expandafter\\let\\csname ${short}\\endcsname\\empty`;
  const alias = table.report ? `\\ifcsname ${short}\\endcsname\\else${take}\\label{${short}}\\fi` : take;
  const caption = `\\caption{${latexText(fullCaption(table))}}\\label{${label}}\n${alias}`;
  const floats = pages.flatMap((body, page) => [
    ...(page > 0 && page % FLOATS_HELD === 0 ? ["\\clearpage"] : []),
    `\\begin{${environment}}`,
    page === 0 ? caption : `\\centerline{Table~\\ref{${label}}, continued}\\smallskip`,
    `\\centering${setUp}`,
    ...[begin, "\\toprule", line(headers.map(latexText)), "\\midrule", ...body, "\\bottomrule", end],
    ...(table.note ? [`\\par\\smallskip\\raggedright ${breakable(table.note, WIDTHS.table)}\\par`] : []),
    `\\end{${environment}}`,
  ]);
  const terms = table.outline ? [] : explanations(table).map((sentence) => `% ${latexText(sentence)}`);
  return `${[`% Needs \\usepackage{booktabs${fitted.length > 0 ? "" : ",graphicx"}}.`, ...terms, ...floats].join("\n")}\n`;
}
