import { z } from "zod";
import type { MetricName } from "../metrics/metric-table.js";
import type { PairExcerpt } from "../records/excerpt.js";
import { columnsSchema } from "../records/table-columns.js";
import type { Verdict } from "../records/verdict.js";
import { parseFlags } from "../settings/setting.js";
import { cutPathsNote, publicCommand } from "../support/paths.js";
import type { Figure } from "./charts/figure.js";
import { shellCommand } from "./format.js";
import type { Text } from "./inline.js";
import type { Table } from "./table.js";

/** One of a list of entries that open. */
export interface Entry {
  /** Its value for each of the list's facets. */
  facets: string[];
  /** The id by which a link leads to it. */
  id?: string;
  title: Text;
  subtitle: Text;
  /** Marks it, before it is opened, as having no code to show. */
  lacksCode?: boolean;
  body: Blocks;
}

/** A part of a document. A terminal leaves out figures and entries. */
export type Block =
  | { headline: Text }
  | { heading: string; id?: string }
  /** `lead` and `verdict` stand out before the text. A paragraph with a `file` is also written as one. */
  | { paragraph: Text; lead?: Text; verdict?: Verdict; file?: string }
  /** A `callout` is the title of what a reader must not miss. Put the gravest first: a terminal shows only three. */
  | { list: readonly Text[]; callout?: string; small?: true }
  | { facts: readonly (readonly [term: string, value: Text])[] }
  | { code: string; isCommand?: true }
  /** `named` are lines of the vulnerable half, the most suspect first. `sides` name two texts that are no pair. */
  | { diff: PairExcerpt; named?: readonly number[]; sides?: [string, string] }
  /** `brief` is a list that a terminal shows in their place. */
  | { entries: readonly Entry[]; id: string; noun: string; facets: readonly string[]; brief?: readonly string[] }
  /** Side by side, where there is room. */
  | { columns: readonly Blocks[] }
  | Table
  | Figure;

/** Null and false stand for nothing. */
export type Blocks = Block | null | false | undefined | readonly Blocks[];

/** A result as people read it. */
export interface Document {
  /** What a terminal shows: the answer, one table, and the cautions that change how to read it. */
  summary: Blocks;
  /** Everything, for the page and for `--verbose`. Empty if the summary says it all. A `folded` section starts closed. */
  sections: { title: string; blocks: Blocks; folded?: boolean }[];
}

/** A document that can also be written as a page, with files of its tables and figures. */
export interface Page extends Document {
  /** The command that made it. */
  kind: string;
  title: string;
  subtitle: string;
  /** Marks each table and figure that does not say otherwise. */
  synthetic?: boolean;
}

/** The blocks that have something to show. */
export function blocksIn(blocks: Blocks): Block[] {
  if (!blocks) return [];
  if (isList(blocks)) return blocks.flatMap(blocksIn);
  return ("list" in blocks && blocks.list.length === 0) || ("entries" in blocks && blocks.entries.length === 0)
    ? []
    : [blocks];
}

const isList = (blocks: Blocks): blocks is readonly Blocks[] => Array.isArray(blocks);

export interface ColumnOptions {
  /** The metrics of the table to quote, by their JSON names. By default those that papers report for that kind of set. */
  columns?: readonly MetricName[];
}

export function checkColumns(options: ColumnOptions): MetricName[] | undefined {
  return parseFlags(z.object({ columns: columnsSchema }), options).columns;
}

export interface PageOptions {
  /** The words of the command that gives this result, for the page to show. */
  command?: readonly string[];
}

export function commandBlocks({ command }: PageOptions, intro = "This command made the page:"): Blocks {
  if (!command) return null;
  const words = publicCommand(command);
  const note = cutPathsNote(words);
  return [{ paragraph: intro }, { code: shellCommand(words), isCommand: true }, note !== "" && { paragraph: note }];
}
