import { readFile } from "node:fs/promises";
import { z } from "zod";
import { InputError, messageOf } from "../support/errors.js";

/** The version of every stored format. */
export const FORMAT_VERSION = 1;

export const formatVersion = z.literal(FORMAT_VERSION, {
  error: `this release reads format version ${FORMAT_VERSION}; a later one may have written the file`,
});

/** Reads a stored record, naming the file and the cause when it does not fit its schema. */
export async function readRecord<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema>> {
  try {
    return schema.parse(JSON.parse(await readFile(path, "utf8")));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new InputError(`Cannot read ${path}: ${cause}`);
  }
}
