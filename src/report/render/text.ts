import stringWidth from "string-width";
import type { Verdict } from "../../records/verdict.js";
import { type MaybeText, printable, sentences } from "../../support/text.js";
import { type Block, type Blocks, blocksIn, type Document } from "../document.js";
import { plainText, type Text } from "../inline.js";
import type { Cell, Table } from "../table.js";
import { explanations } from "../terms.js";

/** The longest line that is easy to read. */
export const WIDTH = 100;

/** A reader heeds only a few cautions, so a terminal shows no more than these of a callout. */
export const MOST_CAUTIONS = 3;

type Style = "bold" | "dim" | "green" | "yellow" | "red";

export interface TextOptions {
  /** Every section, in place of the summary. */
  verbose?: boolean;
  width?: number;
  /** How many items of a callout to show. A last line counts the others. */
  mostCautions?: number;
  /** Colours a piece of text, whose control characters are spelt out by then. */
  paint?: (style: Style, text: string) => string;
}

/** `said` holds the small print and the caption sentences that were already printed, so that none is printed twice. */
type Screen = Required<TextOptions> & { said: Set<string> };

const LEVEL_STYLES: Partial<Record<Verdict["level"], Style>> = {
  "better-than-baselines": "green",
  "better-than-chance": "green",
  inverted: "red",
  collapsed: "red",
};

/** Breaks a sentence into lines for a terminal, with `indent` before all but the first. */
function wrapped(text: string, indent = "", width = WIDTH): string {
  const lines: string[] = [];
  for (const word of text.split(/\s+/).map(printable)) {
    if (lines.length === 0) lines.push(word);
    else if (stringWidth(lines[lines.length - 1]) + stringWidth(word) < width) lines[lines.length - 1] += ` ${word}`;
    else lines.push(indent + word);
  }
  return lines.join("\n");
}

export function bullets(items: readonly string[], width = WIDTH): string {
  return items.map((item) => wrapped(`- ${item}`, "  ", width)).join("\n");
}

/** Joins the non-empty parts, each on its own line. */
export function lines(...parts: MaybeText[]): string {
  return sentences(parts).join("\n");
}

/** Joins the non-empty parts, with a blank line between them. */
export function paragraphs(...parts: MaybeText[]): string {
  return sentences(parts).join("\n\n");
}

export function oneLine(text: string): string {
  return printable(text).replace(/[\n\t]/g, " ");
}

function widest(texts: readonly string[]): number {
  return texts.reduce((width, text) => Math.max(width, stringWidth(oneLine(text))), 0);
}

/** Aligns cells in columns. `left` marks the left-aligned columns, or gives the number of leading columns that are. */
export function textTable(
  header: readonly string[],
  rows: readonly (readonly string[])[],
  left: number | boolean[] = 1,
  painted = (text: string, _row: number, _column: number) => text,
): string {
  const cells = [header, ...rows].map((row) => row.map(oneLine));
  const widths = header.map((_, column) => widest(cells.map((row) => row[column] ?? "")));
  const isLeft = (column: number) => (typeof left === "number" ? column < left : left[column]);
  const aligned = cells.map((row, place) =>
    row
      .map((cell, column) => {
        const [text, gap] = [painted(cell, place - 1, column), " ".repeat(widths[column] - stringWidth(cell))];
        return isLeft(column) ? text + gap : gap + text;
      })
      .join("  ")
      .trimEnd(),
  );
  return aligned.toSpliced(1, 0, widths.map((width) => "─".repeat(width)).join("  ")).join("\n");
}

/** Splits a wide table's columns into parts that fit the terminal. Each part repeats the `names` columns. */
function splitColumns(
  names: number[],
  others: number[],
  widthOf: (column: number) => number,
  room: number,
): number[][] {
  const parts = [[...names]];
  for (const column of others) {
    const last = parts[parts.length - 1];
    const width = [...last, column].reduce((sum, at) => sum + widthOf(at) + 2, -2);
    if (width > room && last.length > names.length) parts.push([...names, column]);
    else last.push(column);
  }
  return parts;
}

/** The width of `graphcodebert (no rebalancing)`, which every table has room for. */
const LONGEST_NAME = 30;

/** The least width of a column that wraps. */
const NARROWEST = 20;

/**
 * A reader matches the parts of a split table by the rows' names. If names repeat and the next column tells the rows
 * apart, that column is repeated too. It wraps, so that the table seldom needs splitting.
 */
function withDistinctNames(table: Table, room: number): Table {
  const { headings, rows, names = 1, grouped, optional } = table;
  const differ = (count: number) =>
    new Set(rows.map((cells) => JSON.stringify(cells.slice(0, count).map(({ text }) => text)))).size === rows.length;
  if (grouped || optional || headings[names]?.kind !== "word" || differ(names) || !differ(names + 1)) return table;
  const widths = headings.map(({ header, kind }, column) =>
    column === names || kind === "prose" ? -2 : widest([header, ...rows.map((row) => row[column].text)]),
  );
  const left = Math.max(NARROWEST, room - widths.reduce((sum, width) => sum + width + 2, 0));
  const blank: Cell[] = headings.map(() => ({ text: "", values: [] }));
  const broken = rows.flatMap((cells) =>
    wrapped(cells[names].text, "  ", left)
      .split("\n")
      .map((text, line) => (line === 0 ? cells : blank).with(names, { ...cells[names], text })),
  );
  return { ...table, rows: broken, names: names + 1 };
}

/** A table without its empty and prose columns. If names are long, each group's name gets its own line above its rows. */
function tableText({ headings, rows, names = 1, grouped, optional = 0 }: Table, { width, paint }: Screen): string {
  const named = rows.map(([first, second]) => (grouped && second.text ? `${first.text} (${second.text})` : first.text));
  const stacked = grouped && widest(named) > LONGEST_NAME;
  const groups = rows.map(([first]) => (stacked ? first.text : ""));
  const texts = rows.map((cells, row) => {
    const name = stacked ? `  ${cells[1].text || cells[0].text}` : named[row];
    return cells.map(({ text }, column) => (column === 0 ? name : text));
  });
  const [own, others] = [true, false].map((isName) =>
    [...headings.keys()].filter((column) => column < names === isName),
  );
  const filled = others.filter(
    (column) => headings[column].kind !== "prose" && texts.some((cells) => !["", "–"].includes(cells[column])),
  );
  const widthOf = (column: number) => widest([headings[column].header, ...texts.map((cells) => cells[column])]);
  const isNeeded = (column: number) => column < headings.length - optional;
  const all = splitColumns(grouped ? [0] : own, filled, widthOf, width);
  // One wide table is easier to read than two that repeat the names.
  const kept = optional > 0 ? [[...new Set([...all[0], ...filled.filter(isNeeded)])]] : all;
  const parts = kept.map((part) => {
    const [header, rule, ...body] = textTable(
      part.map((column) => headings[column].header),
      texts.map((cells) => part.map((column) => cells[column])),
      part.map((column) => headings[column].kind !== "number"),
      (text, row, column) => {
        const level = rows[row]?.[part[column]].level;
        return level ? paint(LEVEL_STYLES[level] ?? "yellow", text) : text;
      },
    ).split("\n");
    return lines(
      paint("bold", header),
      paint("dim", rule),
      ...body.flatMap((line, row) => [groups[row] !== groups[row - 1] && oneLine(groups[row]), line]),
    );
  });
  return paragraphs(...parts);
}

function blockText(block: Block, screen: Screen): MaybeText {
  const { width, paint, said, mostCautions } = screen;
  const wrap = (text: Text, indent = "") => wrapped(plainText(text), indent, width);
  const unsaid = (texts: readonly string[]) => texts.filter((text) => !said.has(text) && said.add(text));
  if ("headline" in block) return paint("bold", wrap(block.headline));
  if ("heading" in block) return paint("bold", wrap(block.heading));
  if ("paragraph" in block) {
    const { lead = "", verdict, paragraph } = block;
    return wrap(sentences([plainText(lead), verdict && `${verdict.label}.`, plainText(paragraph)]).join(" "));
  }
  if ("list" in block) {
    const texts = block.list.map(plainText);
    if (!block.callout) return bullets(block.small ? unsaid(texts) : texts, width);
    const more = texts.length > mostCautions && `  Add --verbose to see ${texts.length - mostCautions} more.`;
    return lines(paint("yellow", wrap(`${block.callout}:`)), bullets(texts.slice(0, mostCautions), width), more);
  }
  if ("facts" in block) return lines(...block.facts.map(([term, value]) => wrap(`${term}: ${plainText(value)}`, "  ")));
  if ("code" in block) return printable(block.code);
  if ("columns" in block) return blocksText(block.columns, screen);
  if ("entries" in block) return bullets(block.brief ?? [], width);
  if (!("rows" in block)) return null;
  const caption = sentences([
    block.title && `${block.title}${block.synthetic ? " (synthetic data)" : ""}.`,
    ...unsaid(
      sentences([block.caption, block.note])
        .join(" ")
        .split(/(?<=\.) /),
    ),
  ]);
  const terms = screen.verbose ? unsaid(explanations(block)) : [];
  return lines(wrap(caption.join(" ")), tableText(withDistinctNames(block, width), screen), bullets(terms, width));
}

/** A paragraph follows its headline with no blank line between. */
function blocksText(blocks: Blocks, screen: Screen): string {
  const texts = blocksIn(blocks).flatMap((block, place, all) => {
    const text = blockText(block, screen);
    return text ? `${"paragraph" in block && place > 0 && "headline" in all[place - 1] ? "" : "\n"}${text}\n` : [];
  });
  return texts.join("").slice(1, -1);
}

/** The summary's callouts, without the items that `shown` holds already. */
function calloutsBeyond(summary: Blocks, shown: string): Block[] {
  const unspaced = (text: string) => text.replace(/\s/g, "");
  const said = unspaced(shown);
  return blocksIn(summary).flatMap((block) =>
    "list" in block && block.callout
      ? { ...block, list: block.list.filter((item) => !said.includes(unspaced(plainText(item)))) }
      : [],
  );
}

/** A document for a terminal. No text in it can drive the terminal. */
export function renderText(
  { summary, sections }: Document,
  { verbose = false, width = WIDTH, mostCautions = Infinity, paint = (_, text) => text }: TextOptions = {},
): string {
  const screen = { verbose, width, mostCautions, paint, said: new Set<string>() };
  if (!verbose || sections.length === 0) return blocksText(summary, screen);
  const texts = sections.map(({ title, blocks }, place) => {
    const text = blocksText(blocks, screen);
    return text && paragraphs(place > 0 && paint("bold", `══ ${oneLine(title)} ══`), text);
  });
  return paragraphs(...texts, blocksText(calloutsBeyond(summary, texts.join("")), screen));
}
