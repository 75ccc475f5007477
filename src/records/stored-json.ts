import { existsSync } from "node:fs";
import { basename } from "node:path";
import { z } from "zod";
import { codeOf, DamageError } from "../support/errors.js";
import { readJson } from "../support/files.js";
import { hashFile, hashOf } from "../support/hash.js";

/** The version of every stored format. */
export const FORMAT_VERSION = 2;

/** Where a file has changed since an earlier version, `migrate.ts` brings it up to date. */
export const formatVersion = z
  .int()
  .min(1)
  .max(
    FORMAT_VERSION,
    `this release reads format versions up to ${FORMAT_VERSION}; a later one may have written the file`,
  );

/**
 * Reads JSON that vulnassay wrote. It needs no checksum, since JSON that is cut short or holds a zeroed byte does not
 * parse. JSON that parses but does not fit the schema is not called damaged, since a later release may have written it.
 */
export function readStored<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema>> {
  return readJson(path, schema).catch((error: Error) => {
    if (error.cause instanceof SyntaxError) throw new DamageError(path, "it is not whole JSON");
    throw codeOf(error.cause) === "ENOENT" ? new DamageError(path, "it is missing") : error;
  });
}

/** SHA-256 of files, by their paths from the record's folder. */
export const checksumsSchema = z.record(z.string(), z.string());

/** A file's SHA-256. For an adapter's config it ignores the base model's path, which may move and is hashed apart. */
export async function checksumOf(path: string): Promise<string> {
  if (basename(path) !== "adapter_config.json") return hashFile(path);
  return hashOf({ ...(await readStored(path, z.looseObject({}))), base_model_name_or_path: undefined });
}

/** Refuses a file that is missing, or does not have the checksum that was recorded. */
export async function verifyFile(path: string, checksum: string, remedy?: string): Promise<void> {
  if (!existsSync(path)) throw new DamageError(path, "it is missing", remedy);
  if ((await checksumOf(path)) !== checksum) throw new DamageError(path, "its checksum has changed", remedy);
}
