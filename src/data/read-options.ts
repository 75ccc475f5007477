import { z } from "zod";
import type { OnProgress } from "../support/progress.js";
import { flagName } from "../support/text.js";
import { type ColumnChoices, ROLE_HELP } from "./roles.js";
import { conditionsOf } from "./table/where.js";

/** The choices that decide which rows a data file gives. They are part of a run's identity, and each is also a flag. */
export interface Reading {
  /** Column names, numbers from 1 or dotted paths, for a layout that is not known. */
  columns?: ColumnChoices;
  /** The language of every row, whatever a column says. */
  language?: string;
  /** Keeps only the rows that meet `COLUMN=VALUE` or `COLUMN!=VALUE`. */
  where?: string | readonly string[];
  /** Pairs the one vulnerable and the one benign row that share a value of this column, and leaves out the rest. */
  pairBy?: string;
  /** More labels that mean vulnerable. They win over the built-in ones. */
  vulnerableLabels?: readonly string[];
  /** More labels that mean benign. */
  benignLabels?: readonly string[];
  /** The dotted path to the rows, in a file that is one JSON object. */
  jsonRows?: string;
}

export interface ReadOptions extends Reading {
  /** Read the data as pairs even if its name does not say so. False is the same as leaving it out. */
  paired?: boolean;
  /** Further columns, whose cells each row keeps in its `metadata`. */
  metadata?: readonly string[];
  onProgress?: OnProgress;
}

/** Text from a configuration file, in which YAML reads `2` and `true` as a number and a boolean. */
export const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
export const words = z.preprocess((value) => [value].flat(), z.array(word));

/** A `Reading` as a file holds it. */
export const readingSchema = z.object({
  columns: z.partialRecord(z.enum(Object.keys(ROLE_HELP) as (keyof ColumnChoices)[]), word).optional(),
  language: z.string().optional(),
  where: words.optional(),
  pairBy: word.optional(),
  vulnerableLabels: words.optional(),
  benignLabels: words.optional(),
  jsonRows: word.optional(),
}) satisfies z.ZodType<Reading>;

/** Splits options into those that say how to read the data, and the rest. */
export function splitReading<Options extends Reading>(options: Options): [Reading, Omit<Options, keyof Reading>] {
  const { columns, language, where, pairBy, vulnerableLabels, benignLabels, jsonRows, ...rest } = options;
  return [{ columns, language, where, pairBy, vulnerableLabels, benignLabels, jsonRows }, rest];
}

/** The flags that read a file in the same way. */
export function readingFlags(options: Reading): string[] {
  const [{ columns = {}, where = [], ...rest }] = splitReading(options);
  return [
    ...Object.entries(columns).flatMap(([role, name]) => (name ? [`--${role}-column`, name] : [])),
    ...[where].flat().flatMap((condition) => ["--where", condition]),
    ...Object.entries(rest).flatMap(([name, value]) => (value ? [`--${flagName(name)}`, String(value)] : [])),
  ];
}

/** Every column that the options name. */
export function columnsAsked({ columns = {}, metadata = [], where, pairBy }: ReadOptions): string[] {
  const filtered = conditionsOf(where).map(({ column }) => column);
  return [...Object.values(columns), ...metadata, ...filtered, pairBy].flatMap((name) => name || []);
}
