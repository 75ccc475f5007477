import { existsSync } from "node:fs";
import { join } from "node:path";
import { filesAt, hasBytes, readStored, resolveCommit, type StoredFile } from "../git/revision.js";
import type { FoundFunction } from "../languages/language.js";
import { LARGEST_SOURCE, languageOfFile, sourceText } from "../languages/languages.js";
import { InputError } from "../support/errors.js";
import { groupBy } from "../support/group-by.js";
import type { OnProgress } from "../support/progress.js";
import { renameFinder, withChangedLines } from "./changed-lines.js";
import { parseAll, type Source } from "./parse-all.js";
import { type SourceTree, soughtLanguage } from "./source-tree.js";

/** Makes a test of whether a function is new, which is false once for each of `known` that has its text. */
function newBeside(known: readonly FoundFunction[]) {
  const left = groupBy(known, ({ text }) => text);
  return { isNew: ({ text }: FoundFunction) => !left.get(text)?.pop(), left };
}

/** Compares the files on disk with a commit, function by function. A function that only moved has not changed. */
export class Changes {
  private constructor(
    readonly ref: string,
    readonly commit: string,
    private readonly root: string,
    private readonly stored: Map<string, StoredFile>,
  ) {}

  static async since(
    ref: string,
    { root, isRepository, files, languages }: SourceTree,
    onProgress?: OnProgress,
  ): Promise<Changes> {
    if (!isRepository) throw new InputError(`--since needs a git repository, and ${root} is in none.`);
    const commit = await resolveCommit(root, ref);
    const others = new Set(files.map(({ file }) => file));
    const isWanted = (file: string) => soughtLanguage(file, { languages }) !== null || others.has(file);
    return new Changes(ref, commit, root, await filesAt(root, commit, { isWanted, onProgress }));
  }

  isUntouched(file: string, bytes: Buffer): boolean {
    const stored = this.stored.get(file);
    return stored !== undefined && hasBytes(stored, bytes);
  }

  /** The functions of all the touched files that the commit does not have, each with the lines that changed. */
  async newIn<Found extends FoundFunction>(touched: readonly (Source & { functions: Found[] })[], threads?: number) {
    if (touched.every(({ functions }) => functions.length === 0)) return [];
    const gone = [...this.stored.keys()].filter((file) => !existsSync(join(this.root, file)));
    const languages = new Map(gone.map((file) => [file, languageOfFile(file)?.name]));
    for (const { file, language } of touched) languages.set(file, language);
    const before = await readStored([...this.stored].filter(([file]) => languages.has(file)));
    const textBefore = (file: string) => sourceText(before.get(file) as Buffer);
    function* oldSources() {
      for (const [file, { length }] of before) {
        const language = languages.get(file);
        if (language && length <= LARGEST_SOURCE) yield { file, language, text: textBefore(file) };
      }
    }

    const added = new Map(touched.map(({ file, functions }) => [file, functions]));
    // These are in no file that held them, so another file may have them now.
    const departed: FoundFunction[][] = [];
    for await (const { file, functions } of parseAll(oldSources(), threads)) {
      const { isNew, left } = newBeside(functions);
      added.set(file, added.get(file)?.filter(isNew) ?? []);
      departed.push([...left.values()].flat());
    }
    const { isNew } = newBeside(departed.flat());
    const beforeRenaming = renameFinder(gone.map(textBefore));
    return touched.flatMap(({ file, text }) => {
      const functions = added.get(file)?.filter(isNew) ?? [];
      if (functions.length === 0) return [];
      const after = text.split("\n");
      return withChangedLines(
        functions,
        before.has(file) ? textBefore(file).split("\n") : beforeRenaming(after),
        after,
      );
    });
  }
}
