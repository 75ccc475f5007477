import { existsSync } from "node:fs";
import { join } from "node:path";
import { filesAt, hasBytes, readStored, resolveCommit } from "../git/revision.js";
import { LARGEST_SOURCE, languageOfFile, sourceText } from "../languages/languages.js";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import type { Source } from "./parse-all.js";
import { type SourceTree, soughtLanguage } from "./source-tree.js";

export type Changes = Awaited<ReturnType<typeof changesSince>>;

/** Compares the files on disk with those of a commit. */
export async function changesSince(ref: string, tree: SourceTree, onProgress?: OnProgress) {
  const { root, isRepository, files } = tree;
  if (!isRepository) throw new InputError(`--since needs a git repository, and ${root} is in none.`);
  const commit = await resolveCommit(root, ref);
  const others = new Set(files.map(({ file }) => file));
  const isWanted = (file: string) => soughtLanguage(file, tree) !== null || others.has(file);
  const stored = await filesAt(root, commit, { isWanted, onProgress });

  /** The commit's versions of the touched files, and its files that are gone. */
  async function earlier(touched: readonly Pick<Source, "file" | "language">[]): Promise<Source[]> {
    const gone = [...stored.keys()].filter((file) => !existsSync(join(root, file)));
    const languages = new Map(gone.map((file) => [file, languageOfFile(file)?.name]));
    for (const { file, language } of touched) languages.set(file, language);
    return [...(await readStored([...stored].filter(([file]) => languages.has(file))))].flatMap(([file, bytes]) => {
      const language = languages.get(file);
      return language && bytes.length <= LARGEST_SOURCE ? { file, language, text: sourceText(bytes) } : [];
    });
  }
  return { ref, commit, earlier, isUntouched: (file: string, bytes: Buffer) => hasBytes(stored.get(file), bytes) };
}
