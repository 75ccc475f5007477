import { type ChangedFile, changedFiles } from "../git/history.js";
import type { ObjectStore } from "../git/object-store.js";
import { c } from "../languages/c/c.js";
import { readSymbols } from "../languages/c/definitions.js";
import { LARGEST_SOURCE, sourceText } from "../languages/languages.js";
import { Relations } from "./relations.js";
import { type ParsedSource, SourceIndex } from "./source-index.js";

/** Null for a text that is binary, too large or too slow to parse. */
export async function parseFile(text: string): Promise<ParsedSource | null> {
  const symbols = text.length > LARGEST_SOURCE || text.includes("\0") ? null : await readSymbols(text);
  return symbols && { ...symbols, text };
}

/**
 * Yields the relations in each tree, or null where the repository lacks some of it. Each holds until the next is asked
 * for. A blob is parsed once and kept only until its last use, so trees in order of date need about one tree's memory.
 */
export async function* revisionsOf(
  store: ObjectStore,
  trees: readonly string[],
  onUnparsed: (path: string) => void,
): AsyncGenerator<Relations | null> {
  const steps: (ChangedFile[] | undefined)[] = [];
  const lastUse = new Map<string | undefined, ChangedFile>();
  let reached: string | undefined;
  for (const tree of trees) {
    const changed = (await changedFiles(store, reached, tree))?.filter(({ path }) => c.fileName.test(path));
    for (const file of changed ?? []) lastUse.set(file.after, file);
    if (changed) reached = tree;
    steps.push(changed);
  }

  const index = new SourceIndex();
  const kept = new Map<string, ParsedSource | null | "missing">();
  const lacking = new Set<string>();
  for (const step of steps) {
    const ids = [...new Set(step?.flatMap(({ after }) => after ?? []))].filter((id) => !kept.has(id));
    let next = 0;
    for await (const blob of store.readAll(ids))
      kept.set(ids[next++], typeof blob === "string" ? "missing" : await parseFile(sourceText(blob.bytes)));
    for (const file of step ?? []) {
      const { path, after: id } = file;
      const source = id === undefined ? null : (kept.get(id) ?? null);
      if (id !== undefined && lastUse.get(id) === file) kept.delete(id);
      if (id !== undefined && source === null) onUnparsed(path);
      lacking[source === "missing" ? "add" : "delete"](path);
      index.set(path, source === "missing" ? null : source);
    }
    yield step && lacking.size === 0 ? new Relations(index) : null;
  }
}
