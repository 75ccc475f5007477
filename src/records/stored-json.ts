import { z } from "zod";
import { codeOf, DamageError } from "../support/errors.js";
import { readJson } from "../support/files.js";
import { hashFile } from "../support/hash.js";

/** The version of every stored format. */
export const FORMAT_VERSION = 1;

export const formatVersion = z.literal(FORMAT_VERSION, {
  error: `this release reads format version ${FORMAT_VERSION}; a later one may have written the file`,
});

/**
 * Reads JSON that vulnassay wrote. It needs no checksum, since JSON that is cut short or holds a zeroed byte does not
 * parse. JSON that parses and does not fit is not taken for damaged: a later release may have written it.
 */
export function readStored<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema>> {
  return readJson(path, schema).catch((error: Error) => {
    if (error.cause instanceof SyntaxError) throw new DamageError(path, "it is not whole JSON");
    throw codeOf(error.cause) === "ENOENT" ? new DamageError(path, "it is missing") : error;
  });
}

/** SHA-256 of files, by their paths from the record's folder. Records of earlier releases have none. */
export const checksumsSchema = z.record(z.string(), z.string()).optional();

/** Refuses a file that is there and does not have the checksum that was recorded, if one was. */
export async function verifyFile(path: string, checksum: string | undefined, remedy?: string): Promise<void> {
  if (checksum === undefined) return;
  const found = await hashFile(path).catch((error: unknown) => {
    if (codeOf(error) !== "ENOENT") throw error;
  });
  if (found && found !== checksum) throw new DamageError(path, "its checksum has changed", remedy);
}
