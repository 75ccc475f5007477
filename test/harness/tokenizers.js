import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fixture, scratch } from "./files.js";

/** Small tokenizers in each way that they are stored (`variants`), with transformers' ids for `texts`. */
export const SMALL = JSON.parse(readFileSync(fixture("token-ids", "small.json"), "utf8"));

export function smallTokenizerFolder(variant) {
  const { vocabulary, settings } = SMALL.variants[variant];
  const folder = scratch();
  for (const name of vocabulary) writeFileSync(join(folder, basename(name)), SMALL.files[name]);
  for (const [name, value] of Object.entries(settings)) writeFileSync(join(folder, name), JSON.stringify(value));
  return folder;
}

export async function idsOf(tokenizer, texts, limit) {
  return (await tokenizer.encode(texts, limit)).map((ids) => [...ids]);
}

export function tableRows({ ids, offsets }) {
  return Array.from(offsets.subarray(1), (end, row) => [...ids.subarray(offsets[row], end)]);
}
