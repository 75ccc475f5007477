import { stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { InputError } from "../support/errors.js";
import { splitByName } from "./file-names.js";
import { type FoundFile, findFiles } from "./find-files.js";
import { type ReadOptions, readDataParts } from "./read-file.js";
import { type Dataset, SPLIT_NAMES } from "./row.js";
import { warnOfMisreading } from "./rows/misreadings.js";
import { isSampleName, sampleDataset } from "./sample/sample-dataset.js";

/**
 * Reads a folder of splits, one file, `primevul` from the hub, or the built-in samples. A path that
 * exists wins over those names. With `paired`, only the paired files are read. Splits may be missing.
 */
export async function loadDataset(source: string, options: ReadOptions = {}): Promise<Dataset> {
  const paired = Boolean(options.paired || options.pairBy);
  const found = await stat(source).catch(() => null);
  if (!found && isSampleName(source)) {
    if (options.where || options.pairBy) {
      throw new InputError("--where and --pair-by need a file. `vulnassay example` writes the sample as files.");
    }
    const sample = sampleDataset({
      long: source === "sample-long",
      context: source === "sample-context",
      metadata: options.metadata,
    });
    return paired ? pairedOnly(sample) : sample;
  }
  if (!found && source === "primevul") {
    const { downloadPrimevul } = await import("./download-primevul.js");
    return readSplits(source, await downloadPrimevul(paired, options.onProgress), options);
  }
  const files: FoundFile[] = found?.isDirectory()
    ? await findFiles(source, paired, options.onProgress)
    : [{ split: splitByName(source) ?? "all", path: source, parts: [source] }];
  return readSplits(basename(resolve(source)), files, options);
}

async function readSplits(name: string, files: FoundFile[], options: ReadOptions): Promise<Dataset> {
  const splits: Dataset["splits"] = {};
  for (const splitName of [...SPLIT_NAMES, "all"] as const) {
    for (const { path, parts } of files.filter(({ split }) => split === splitName)) {
      const file = await readDataParts(path, parts, options);
      const rival = splits[splitName]?.paired;
      if (file.paired && rival) {
        throw new InputError(`${rival.path} and ${path} both hold the ${splitName} pairs. Keep one in the folder.`);
      }
      splits[splitName] = { ...splits[splitName], [file.paired ? "paired" : "full"]: file };
    }
  }
  const read = Object.values(splits).flatMap((split) => Object.values(split));
  warnOfMisreading(name, read, options.onProgress);
  return { name, synthetic: false, splits };
}

function pairedOnly(dataset: Dataset): Dataset {
  const splits = Object.entries(dataset.splits).map(([name, { paired }]) => [name, { paired }]);
  return { ...dataset, splits: Object.fromEntries(splits) };
}
