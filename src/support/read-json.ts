import { readFile } from "node:fs/promises";
import { z } from "zod";
import { InputError, messageOf } from "./errors.js";

/** Reads a JSON file, naming the file and the cause when it does not fit its schema. */
export async function readJson<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema>> {
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(await readFile(path))));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new InputError(`Cannot read ${path}: ${cause}`);
  }
}
