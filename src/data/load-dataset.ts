import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { type ReadOptions, readDataFile } from "./read-file.js";
import { type Dataset, SPLIT_NAMES } from "./row.js";

export async function loadDataset(source: string, options: ReadOptions = {}): Promise<Dataset> {
  const paths = (await stat(source)).isDirectory()
    ? (await readdir(source)).map((name) => join(source, name))
    : [source];
  const splits: Dataset["splits"] = {};
  for (const path of paths.filter((path) => /\.jsonl(\.gz)?$/.test(path))) {
    if (options.paired && !basename(path).includes("paired")) continue;
    const file = await readDataFile(path, options);
    const split = SPLIT_NAMES.find((name) => basename(path).includes(name)) ?? "all";
    splits[split] = { ...splits[split], [file.paired ? "paired" : "full"]: file };
  }
  return { name: basename(source), synthetic: false, splits };
}
