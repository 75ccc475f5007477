import { z } from "zod";
import { type Definition, RELATIONS } from "../context.js";
import { hasValue } from "../field-values.js";
import { quoted, RecordFault } from "../formats/source-record.js";
import { unpacked } from "../table/columns.js";

/** Parquet gives a whole number as a bigint. */
const line = z.coerce.number().int();
const itemsSchema = z.array(
  z.object({ relation: z.enum(RELATIONS), name: z.string(), file: z.string(), line, text: z.string() }),
);

/** A list that is cut short, or that Python printed. It is refused, since as text it would reveal files and lines. */
const BROKEN_LIST = /^\s*\[\s*\{/;
const bareText = z
  .string()
  .refine((text) => !BROKEN_LIST.test(text))
  .transform((text) => ({ text }));
const textsSchema = z.preprocess((value) => [value].flat(), z.array(bareText.or(z.object({ text: z.string() }))));

/**
 * The context in a cell: a list as `vulnassay context` writes it, or that list as JSON text. Datasets keep many things
 * under the name `context`, some of which tell the label, so other text counts only in a column that the user named.
 */
export function contextIn(cell: unknown, namedColumn?: string): Definition[] | undefined {
  const value = unpacked(cell);
  if (!Array.isArray(value) && !hasValue(value)) return undefined;
  const { data: items } = itemsSchema.safeParse(value);
  if (items || namedColumn === undefined) return items;
  const { data: texts } = textsSchema.safeParse(value);
  if (texts) return texts;
  throw new RecordFault(
    `the context ${quoted(namedColumn)} is ${quoted(cell)}. It must be text, or a JSON list of texts or of objects with a "text"`,
  );
}
