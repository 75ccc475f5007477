import type { MaybeText } from "../../support/text.js";
import { printable, sentences } from "../../support/text.js";
import type { Block, Blocks, Document } from "../document.js";
import { blocksIn } from "../document.js";
import type { Table } from "../table.js";

const WIDTH = 100;

/** Breaks a sentence into lines for a terminal, with `indent` before all but the first. */
export function wrapped(text: string, indent = ""): string {
  const lines: string[] = [];
  for (const word of text.split(/\s+/)) {
    if (lines.length === 0) lines.push(word);
    else if (lines[lines.length - 1].length + word.length < WIDTH) lines[lines.length - 1] += ` ${word}`;
    else lines.push(indent + word);
  }
  return lines.join("\n");
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => wrapped(`- ${item}`, "  ")).join("\n");
}

/** Joins the parts that there are, each on its own line. */
export function lines(...parts: MaybeText[]): string {
  return sentences(parts).join("\n");
}

/** Joins the parts that there are, with a blank line between them. */
export function paragraphs(...parts: MaybeText[]): string {
  return sentences(parts).join("\n\n");
}

export function oneLine(text: string): string {
  return printable(text).replace(/[\n\t]/g, " ");
}

/** Aligns cells in columns. `left` says which are set left, or how many of the first are. */
export function textTable(
  header: readonly string[],
  rows: readonly (readonly string[])[],
  left: number | boolean[] = 1,
): string {
  const cells = [header, ...rows].map((row) => row.map(oneLine));
  const widths = header.map((_, column) => cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0));
  const isLeft = (column: number) => (typeof left === "number" ? column < left : left[column]);
  const aligned = cells.map((row) =>
    row
      .map((cell, column) => (isLeft(column) ? cell.padEnd(widths[column]) : cell.padStart(widths[column])))
      .join("  ")
      .trimEnd(),
  );
  return aligned.toSpliced(1, 0, widths.map((width) => "─".repeat(width)).join("  ")).join("\n");
}

/** Deals the columns into parts that each fit the terminal beside the `names` columns. */
function folded(names: number[], others: number[], widthOf: (column: number) => number): number[][] {
  const parts = [[...names]];
  for (const column of others) {
    const last = parts[parts.length - 1];
    const width = [...last, column].reduce((sum, at) => sum + widthOf(at) + 2, -2);
    if (width > WIDTH && last.length > names.length) parts.push([...names, column]);
    else last.push(column);
  }
  return parts;
}

/** That of `graphcodebert class-weights`, which every table has room for. */
const LONGEST_NAME = 27;

/** A table without its empty columns and its prose. Where names are long, a group's stands on a line of its own, above its rows. */
function tableText({ headings, rows, names = 1, grouped }: Table): string {
  const named = rows.map(([first, second]) => (grouped ? `${first.text} ${second.text}`.trim() : first.text));
  const stacked = grouped && named.some(({ length }) => length > LONGEST_NAME);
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
  const widthOf = (column: number) =>
    Math.max(headings[column].header.length, ...texts.map((cells) => cells[column].length));
  const parts = folded(grouped ? [0] : own, filled, widthOf).map((part) => {
    const [header, rule, ...body] = textTable(
      part.map((column) => headings[column].header),
      texts.map((cells) => part.map((column) => cells[column])),
      part.map((column) => headings[column].kind !== "number"),
    ).split("\n");
    return lines(
      header,
      rule,
      ...body.flatMap((line, row) => [groups[row] !== groups[row - 1] && oneLine(groups[row]), line]),
    );
  });
  return paragraphs(...parts);
}

/** `said` holds the small print and the sentences of captions so far, which a terminal gives once. */
function blockText(block: Block, said: Set<string>): MaybeText {
  const unsaid = (texts: readonly string[]) => texts.filter((text) => !said.has(text) && said.add(text));
  if ("headline" in block) return wrapped(block.headline);
  if ("heading" in block) return wrapped(block.heading);
  if ("paragraph" in block) {
    return wrapped(sentences([block.lead, block.verdict && `${block.verdict.label}.`, block.paragraph]).join(" "));
  }
  if ("list" in block)
    return lines(block.callout && `${block.callout}:`, bullets(block.small ? unsaid(block.list) : block.list));
  if ("facts" in block) return lines(...block.facts.map(([term, value]) => wrapped(`${term}: ${value}`, "  ")));
  if ("columns" in block) return blocksText(block.columns, said);
  if (!("rows" in block)) return null;
  const rows = block.rows.slice(0, block.briefRows);
  const shown = rows.length < block.rows.length ? ` (the first ${rows.length} of ${block.rows.length} rows)` : "";
  const caption = [
    `${block.title}${block.synthetic ? " (synthetic data)" : ""}${shown}.`,
    ...unsaid(block.caption.split(/(?<=\.) /)),
  ].join(" ");
  return lines(wrapped(caption.trim()), tableText({ ...block, rows }));
}

function blocksText(blocks: Blocks, said: Set<string>): string {
  return paragraphs(...blocksIn(blocks).map((block) => blockText(block, said)));
}

/** A document's first sections, for a terminal. */
export function renderText({ sections }: Document): string {
  return blocksText(
    sections.filter(({ brief }) => brief).map(({ blocks }) => blocks),
    new Set(),
  );
}
