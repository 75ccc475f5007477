import type { FoundFunction } from "../languages/c/find-functions.js";
import type { UnparsedFile } from "../records/scan.js";
import { hashOf } from "../support/hash.js";
import type { OnProgress } from "../support/progress.js";
import type { Changes } from "./changes.js";
import { parseSource, readSource } from "./read-source.js";
import type { SourceTree } from "./source-tree.js";

export interface SourceFunction extends FoundFunction {
  file: string;
  fingerprint: string;
}

interface Collected {
  functions: SourceFunction[];
  unparsed: UnparsedFile[];
}

/** The functions of a tree's files, or only the changed ones. */
export async function collectFunctions(
  tree: SourceTree,
  changes: Changes | null,
  onProgress?: OnProgress,
): Promise<Collected> {
  const byFile: SourceFunction[][] = [];
  const unparsed = [...tree.unparsed];
  const report = (done: number) =>
    onProgress?.({ type: "progress", task: "Parsing", done, total: tree.files.length, unit: "files" });
  for (const [done, { file, location }] of tree.files.entries()) {
    report(done);
    const bytes = await readSource(location);
    if (!Buffer.isBuffer(bytes)) unparsed.push({ file, ...bytes });
    else if (!changes?.isUntouched(file, bytes)) {
      const { functions, fault } = await parseSource(bytes);
      if (fault) unparsed.push({ file, ...fault });
      const identified = identify(file, functions);
      byFile.push(changes ? await changes.newIn(file, identified) : identified);
    }
  }
  report(tree.files.length);
  const functions = changes ? await changes.withoutMoved(byFile.flat()) : byFile.flat();
  return { functions, unparsed: unparsed.sort((a, b) => (a.file < b.file ? -1 : 1)) };
}

/** Overloads and the branches of an `#if` share a name, so they are numbered. */
function identify(file: string, functions: readonly FoundFunction[]): SourceFunction[] {
  const counts = new Map<string, number>();
  return functions.map((found) => {
    const count = (counts.get(found.name) ?? 0) + 1;
    counts.set(found.name, count);
    return { file, ...found, fingerprint: `${hashOf([file, found.name]).slice(0, 16)}:${count}` };
  });
}
