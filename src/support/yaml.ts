import { readFile } from "node:fs/promises";
import { InputError, messageOf } from "./errors.js";

/** The value that a YAML file holds, unchecked. */
export async function readYaml(path: string): Promise<unknown> {
  const { parse } = await import("yaml");
  try {
    return parse(await readFile(path, "utf8"));
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}
