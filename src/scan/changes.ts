import { existsSync } from "node:fs";
import { join } from "node:path";
import { diffArrays } from "diff";
import { filesAt, resolveCommit, type StoredFile } from "../git/revision.js";
import type { FoundFunction, Language } from "../languages/language.js";
import { LARGEST_SOURCE, languageOfFile, parseSource } from "../languages/languages.js";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import type { SourceTree } from "./source-tree.js";
import { soughtLanguage } from "./source-tree.js";

/** A diff takes time in the square of its changed lines. Past this many, every line counts as changed. */
const LONGEST_DIFF = 5000;

const linesOfFile = (bytes?: Buffer | null) => new TextDecoder().decode(bytes ?? undefined).split(/\r\n?|\n/);

/** A multiset of functions' texts. */
class Texts {
  private readonly counts = new Map<string, number>();

  add(text: string): void {
    this.counts.set(text, (this.counts.get(text) ?? 0) + 1);
  }

  /** Removes one copy, if there is one. */
  take(text: string): boolean {
    const count = this.counts.get(text) ?? 0;
    if (count > 0) this.counts.set(text, count - 1);
    return count > 0;
  }

  *[Symbol.iterator](): Generator<string> {
    for (const [text, count] of this.counts) for (let copy = 0; copy < count; copy++) yield text;
  }
}

async function textsIn(stored: StoredFile | undefined, language: Language): Promise<Texts> {
  const texts = new Texts();
  const bytes = await stored?.read();
  if (bytes && bytes.length <= LARGEST_SOURCE)
    for (const { text } of (await parseSource(bytes, language)).functions) texts.add(text);
  return texts;
}

/** Compares the files on disk with a commit, function by function. A function that only moved has not changed. */
export class Changes {
  /** Functions that the commit has in a file which no longer holds them. */
  private readonly departed = new Texts();
  /** The files of the commit that are no longer on disk. */
  private readonly gone: [string, StoredFile][];
  /** Their lines, which every new file is compared with. */
  private readonly goneLines = new Map<StoredFile, { all: string[]; known: Set<string> }>();

  private constructor(
    readonly ref: string,
    readonly commit: string,
    root: string,
    private readonly stored: Map<string, StoredFile>,
  ) {
    this.gone = [...stored].filter(([file]) => !existsSync(join(root, file)));
  }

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
    return this.stored.get(file)?.equals(bytes) ?? false;
  }

  /** Those of a file's functions that it did not hold at the commit. */
  async newIn<Found extends FoundFunction>(
    file: string,
    language: Language,
    functions: readonly Found[],
  ): Promise<Found[]> {
    const before = await textsIn(this.stored.get(file), language);
    const added = functions.filter(({ text }) => !before.take(text));
    for (const text of before) this.departed.add(text);
    return added;
  }

  /** The lines that a diff of the file adds, and those that follow one that it removes, each in rising order. */
  async linesIn(file: string, bytes: Buffer): Promise<Record<"added" | "afterRemoval", number[]>> {
    const after = linesOfFile(bytes);
    const before = this.stored.has(file)
      ? linesOfFile(await this.stored.get(file)?.read())
      : await this.beforeRenaming(after);
    const changed: Record<"added" | "afterRemoval", number[]> = { added: [], afterRemoval: [] };
    let line = 1;
    for (const { added, removed, count } of diffArrays(before, after, { maxEditLength: LONGEST_DIFF }) ?? [
      { added: true, removed: false, count: after.length },
    ]) {
      if (removed) changed.afterRemoval.push(line);
      else for (const end = line + count; line < end; line++) if (added) changed.added.push(line);
    }
    return changed;
  }

  /** As in git, a new file is a renamed one if half its lines are those of a file that is gone. */
  private async beforeRenaming(lines: readonly string[]): Promise<string[]> {
    let best = { shared: lines.length / 2, lines: [] as string[] };
    for (const [, stored] of this.gone) {
      const { all, known } = this.goneLines.get(stored) ?? (await this.readGone(stored));
      const shared = lines.filter((line) => known.has(line)).length;
      if (shared > best.shared) best = { shared, lines: all };
    }
    return best.lines;
  }

  private async readGone(stored: StoredFile) {
    const all = linesOfFile(await stored.read());
    const lines = { all, known: new Set(all) };
    this.goneLines.set(stored, lines);
    return lines;
  }

  /** Leaves out the functions that came from another file. Call it once, after `newIn` has seen every file. */
  async withoutMoved<Found extends FoundFunction>(functions: readonly Found[]): Promise<Found[]> {
    if (functions.length === 0) return [];
    for (const [file, stored] of this.gone) {
      const language = languageOfFile(file);
      if (language) for (const text of await textsIn(stored, language)) this.departed.add(text);
    }
    return functions.filter(({ text }) => !this.departed.take(text));
  }
}
