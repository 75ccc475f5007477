import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { shellWord } from "../support/text.js";
import { labelOf } from "./field-values.js";
import { isDataName, pairedByName, partsPattern, splitByName } from "./file-names.js";
import { hashContents, unreadable } from "./formats/open-bytes.js";
import { firstFew } from "./formats/source-record.js";
import type { SplitName } from "./row.js";

/** One data file, or the parts that make one. */
export interface FoundFile {
  split: SplitName | "all";
  path: string;
  parts: string[];
}

/**
 * Finds each split's full and paired file in a folder, by name. With `paired`, only paired files count, if any exist.
 */
export async function findFiles(folder: string, paired: boolean, onProgress?: OnProgress): Promise<FoundFile[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    throw unreadable(folder, error);
  });
  const all = entries.filter((entry) => !entry.isDirectory() && isDataName(entry.name)).map((entry) => entry.name);
  if (all.length === 0) {
    refuseFoldersOfCode(
      folder,
      entries.filter((entry) => entry.isDirectory()).map(({ name }) => name),
    );
    throw new InputError(
      `${folder} holds no data file. It needs JSONL, JSON, CSV, TSV or Parquet files named for their splits, ` +
        "such as train.jsonl, valid.jsonl and test.jsonl. Subfolders are not searched.",
    );
  }
  const candidates = paired && all.some(pairedByName) ? all.filter(pairedByName) : all;
  const named = candidates.filter(splitByName);
  const others = candidates.filter((name) => !splitByName(name));
  if (named.length > 0 && others.length > 0) {
    const message = `${folder}: not read, since the name gives no single split: ${firstFew(others)}`;
    onProgress?.({ type: "note", message });
  }
  const files = groupParts(folder, await withoutTwins(folder, (named.length > 0 ? named : others).sort()));
  for (const file of files) refuseRivals(folder, file, files);
  return files;
}

/** Refuses a dataset with a folder of source files for each class, and gives a command that converts it. */
function refuseFoldersOfCode(folder: string, subfolders: string[]): void {
  if (![0, 1].every((label) => subfolders.some((name) => labelOf(name) === label))) return;
  const script =
    "import json, pathlib, sys; d = pathlib.Path(sys.argv[1]); open(sys.argv[2], 'x').writelines(json.dumps(" +
    "{'func': f.read_bytes().decode(), 'label': f.relative_to(d).parts[0], 'file': str(f)}) + chr(10) for f in sorted(d.glob('*/**/[!.]*')) if f.is_file())";
  const file = `${resolve(folder)}.jsonl`;
  throw new InputError(
    `${folder} has a folder of source files for each class. Make each file a row, and name ${file} instead:\n` +
      `  python3 -c "${script}" ${shellWord(folder)} ${shellWord(file)}`,
  );
}

/** Drops `x.gz` where `x` is its unpacked copy. */
async function withoutTwins(folder: string, names: string[]): Promise<string[]> {
  const twins = names.filter((name) => name.endsWith(".gz") && names.includes(name.slice(0, -3)));
  for (const twin of twins) {
    const [packed, plain] = [join(folder, twin), join(folder, twin.slice(0, -3))];
    if ((await hashContents(packed)) !== (await hashContents(plain))) {
      throw new InputError(`${plain} and ${packed} differ. Move the one that you don't want out of the folder.`);
    }
  }
  return names.filter((name) => !twins.includes(name));
}

function groupParts(folder: string, names: string[]): FoundFile[] {
  const patternOf = (name: string) => partsPattern(name)?.pattern ?? name;
  return [...new Set(names.map(patternOf))].map((pattern) => {
    const members = names.filter((name) => patternOf(name) === pattern);
    const expected = partsPattern(members[0])?.count ?? 1;
    if (members.length !== expected) {
      throw new InputError(`${folder} has ${members.length} of the ${expected} files ${pattern}. Fetch the rest.`);
    }
    const parts = members.map((name) => join(folder, name));
    return { split: splitByName(pattern) ?? "all", path: expected === 1 ? parts[0] : join(folder, pattern), parts };
  });
}

function refuseRivals(folder: string, file: FoundFile, files: FoundFile[]): void {
  const rivals = files.filter(
    ({ split, path }) => split === file.split && pairedByName(path) === pairedByName(file.path),
  );
  if (rivals.length === 1) return;
  const paths = firstFew(rivals.map(({ path }) => path));
  throw new InputError(
    file.split === "all"
      ? `No file in ${folder} has train, valid or test in its name: ${paths}. Name one file, or rename them.`
      : `Several files could be the ${file.split} split: ${paths}. Keep one in the folder, or rename the others.`,
  );
}
