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
    else this.sets.set(key, new Set([value]));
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
  readonly mentioning = new Lookup<IndexedFile>();
  /** Both by the last part of a path. */
  readonly named = new Lookup<IndexedFile>();
  readonly including = new Lookup<IndexedFile>();

  /** Without a source, it removes the file. */
  set(path: string, source: ParsedSource | null): void {
    const old = this.files.get(path);
    if (old) this.enter(old, "delete");
    this.files.delete(path);
    if (!source) return;
    const file: IndexedFile = { ...source, path, isTest: isTestPath(path), definitions: [] };
    file.definitions = source.definitions.map((defined) => ({ ...defined, file }));
    this.files.set(path, file);
    this.enter(file, "add");
  }

  private enter(file: IndexedFile, action: "add" | "delete"): void {
    this.named[action](baseName(file.path), file);
    for (const include of file.includes) this.including[action](baseName(include), file);
    for (const word of file.words) this.mentioning[action](word, file);
    for (const definition of file.definitions)
      for (const key of definition.keys) this.defining[action](key, definition);
  }
}
