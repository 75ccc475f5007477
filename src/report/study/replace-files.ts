import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { FORMAT_VERSION, formatVersion } from "../../records/stored-json.js";
import { studyFiles } from "../../records/study-record.js";
import { atomicWrite, atomicWriteJson, readJson } from "../../support/files.js";

const listSchema = z.object({ formatVersion, files: z.array(z.string().regex(/^(figures|tables)\/\w[\w.-]*$/)) });

/**
 * Replaces the figures and tables of a study's last report, by their paths in its folder. A list says which those
 * were, so that files that the user keeps beside them stay.
 */
export async function replaceFiles(folder: string, files: ReadonlyMap<string, string>): Promise<void> {
  const list = studyFiles(folder).reportFiles;
  const earlier = existsSync(list) ? (await readJson(list, listSchema)).files : [];
  for (const path of earlier) if (!files.has(path)) await rm(join(folder, path), { force: true });
  await atomicWriteJson(list, { formatVersion: FORMAT_VERSION, files: [...files.keys()] });
  for (const [path, text] of files) await atomicWrite(join(folder, path), text);
}
