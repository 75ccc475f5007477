import { existsSync } from "node:fs";
import { z } from "zod";
import { readJson } from "../support/read-json.js";
import { pairExcerptSchema } from "./excerpt.js";
import { formatVersion } from "./stored-json.js";
import { studyFiles } from "./study-record.js";

/** The text of a pair that a run got wrong, as that run read it. */
const storedPairSchema = z.object({
  run: z.string(),
  /** Of the scored file, in which `vulnerable` is the position of the pair's vulnerable row. */
  sha256: z.string(),
  vulnerable: z.int(),
  excerpt: pairExcerptSchema,
});
export type StoredPair = z.infer<typeof storedPairSchema>;

const wrongPairsSchema = z.object({ formatVersion, pairs: z.array(storedPairSchema) });

export async function readStoredPairs(folder: string): Promise<StoredPair[]> {
  const path = studyFiles(folder).wrongPairs;
  return existsSync(path) ? (await readJson(path, wrongPairsSchema)).pairs : [];
}
