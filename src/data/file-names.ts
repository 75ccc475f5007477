import { basename } from "node:path";
import { type Label, SPLIT_NAMES, type SplitName } from "./row.js";

const DATA_EXTENSION = /\.(jsonl|ndjson|json|csv|tsv|parquet)(\.gz)?$/i;
const NOT_DATA = /^(pred(iction)?s?|logits|results?|metrics|manifest|metadata|infos?|ids)$/;
const SPLIT_WORDS: Record<SplitName, RegExp> = {
  train: /^train(ing)?(set|data|split)?$/,
  valid: /^(val|valid|validate|validation|dev)(set|data|split)?$/,
  test: /^test(ing)?(set|data|split)?$/,
};

/** Only whole words count, so that `latest` is no test split and `devign` no validation split. */
function wordsOf(path: string): string[] {
  return basename(path)
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^\p{L}]+/u);
}

/** Whether a file in a folder may be a dataset: not hidden, and not predictions or notes that lie beside one. */
export function isDataName(name: string): boolean {
  return DATA_EXTENSION.test(name) && !/^[.~]/.test(name) && !wordsOf(name).some((word) => NOT_DATA.test(word));
}

/** The split that a file's name gives, or null if it names none or several. */
export function splitByName(path: string): SplitName | null {
  const words = wordsOf(path);
  const named = SPLIT_NAMES.filter((split) => words.some((word) => SPLIT_WORDS[split].test(word)));
  return named.length === 1 ? named[0] : null;
}

export function pairedByName(path: string): boolean {
  return wordsOf(path).some((word, i, words) => /^pair(ed|s)$/.test(word) && !/^(un|no[nt]?)$/.test(words[i - 1]));
}

/** Advice on having a paired file read as single functions: drop the flag, rename the file, or both. */
export function howToUnpair(path: string, byFlag = false): string {
  const word = pairedByName(path) && wordsOf(path).findLast((word) => /^pair(ed|s)$/.test(word));
  return [byFlag && "leave out --paired", word && `take "${word}" out of its name`].filter(Boolean).join(" and ");
}

/** ReVeal has no label column: it comes as `vulnerables.json` and `non-vulnerables.json`. */
export function labelByName(path: string): Label | null {
  const match = /^(non[-_])?vulnerables\./i.exec(basename(path));
  return match && (match[1] ? 0 : 1);
}

const SHARD = /-\d+-of-(\d+)(-[0-9a-f]+)?(?=\.)/;

/** A pattern that the parts of one data file share: the hub's numbered shards, or ReVeal's two files. */
export function partsPattern(name: string): { pattern: string; count: number } | null {
  if (labelByName(name) !== null) return { pattern: name.replace(/^(non[-_])?/i, "*"), count: 2 };
  const shard = SHARD.exec(name);
  return shard && { pattern: name.replace(SHARD, "-*-of-$1"), count: Number(shard[1]) };
}
