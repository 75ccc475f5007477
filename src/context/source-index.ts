import type { Defined, FileSymbols } from "../languages/c/definitions.js";
import { isTestPath } from "../languages/test-paths.js";

export interface ParsedSource extends FileSymbols {
  text: string;
}

export interface IndexedFile extends ParsedSource {
  path: string;
  isTest: boolean;
  definitions: Definition[];
}

export interface Definition extends Defined {
  file: IndexedFile;
}

export const textOf = ({ file, start, end }: Definition) => file.text.slice(start, end);
export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** A set of values for each key. */
class Lookup<Value> {
  private readonly sets = new Map<string, Set<Value>>();

  get(key: string): Value[] {
    return [...(this.sets.get(key) ?? [])];
  }

  add(key: string, value: Value): void {
    const values = this.sets.get(key);
    if (values) values.add(value);
    // A key is a slice, which would keep its whole file in memory.
    else this.sets.set(structuredClone(key), new Set([value]));
  }

  delete(key: string, value: Value): void {
    const values = this.sets.get(key);
    if (values?.delete(value) && values.size === 0) this.sets.delete(key);
  }
}

/**
 * The C and C++ files of one revision. It becomes another revision's by setting the files that differ, so the order in
 * which a lookup gives its values means nothing.
 */
export class SourceIndex {
  readonly files = new Map<string, IndexedFile>();
  readonly defining = new Lookup<Definition>();
  /** Paths, which outlast a version of a file, so that an edit costs only the words that it changes. */
  private readonly mentions = new Lookup<string>();
  /** Both by the last part of a path. */
  readonly named = new Lookup<IndexedFile>();
  readonly including = new Lookup<IndexedFile>();

  /** Without a source, it removes the file. */
  set(path: string, source: ParsedSource | null): void {
    const old = this.files.get(path);
    if (old) this.enter(old, "delete");
    this.files.delete(path);
    for (const word of old?.words ?? []) if (!source?.words.has(word)) this.mentions.delete(word, path);
    for (const word of source?.words ?? []) if (!old?.words.has(word)) this.mentions.add(word, path);
    if (!source) return;
    const file: IndexedFile = { ...source, path, isTest: isTestPath(path), definitions: [] };
    file.definitions = source.definitions.map((defined) => ({ ...defined, file }));
    this.files.set(path, file);
    this.enter(file, "add");
  }

  mentioning(word: string): IndexedFile[] {
    return this.mentions.get(word).map((path) => this.files.get(path) as IndexedFile);
  }

  private enter(file: IndexedFile, action: "add" | "delete"): void {
    this.named[action](baseName(file.path), file);
    for (const include of file.includes) this.including[action](baseName(include), file);
    for (const definition of file.definitions)
      for (const key of definition.keys) this.defining[action](key, definition);
  }
}
