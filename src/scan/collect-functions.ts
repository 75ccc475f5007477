import { c } from "../languages/c/c.js";
import { isCppFile } from "../languages/function-files.js";
import type { FoundFunction } from "../languages/language.js";
import { parseSource, sourceText } from "../languages/languages.js";
import type { UnparsedFile } from "../records/scan.js";
import { hashOf } from "../support/hash.js";
import type { OnProgress } from "../support/progress.js";
import type { Changes } from "./changes.js";
import type { SourceTree } from "./source-tree.js";
import { readSource } from "./source-tree.js";

/** A file that holds functions. */
export interface SourceText {
  path: string;
  text: string;
  /** As a detector is told it, so `cpp` for C++. */
  language: string;
}

export interface SourceFunction extends FoundFunction {
  source: SourceText;
  file: string;
  language: string;
  fingerprint: string;
  /** Of a function that changed: its lines that the diff adds, or without any those that follow a removal. */
  changedLines?: number[];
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
  for (const [done, { file, location, language }] of tree.files.entries()) {
    report(done);
    const bytes = await readSource(location);
    if (!Buffer.isBuffer(bytes)) unparsed.push({ file, ...bytes });
    else if (!changes?.isUntouched(file, bytes)) {
      const { functions, fault } = await parseSource(bytes, language);
      if (fault) unparsed.push({ file, ...fault });
      const text = sourceText(bytes);
      const isCpp = language === c && isCppFile(file, [text, ...functions.map((found) => found.text)]);
      const source = { path: String(location), text, language: isCpp ? "cpp" : language.name };
      const identified = identify({ file, language: language.name, source }, functions);
      byFile.push(
        changes ? await withChangedLines(await changes.newIn(file, language, identified), bytes, changes) : identified,
      );
    }
  }
  report(tree.files.length);
  const functions = changes ? await changes.withoutMoved(byFile.flat()) : byFile.flat();
  return { functions, unparsed: unparsed.sort((a, b) => (a.file < b.file ? -1 : 1)) };
}

/** Overloads and the branches of an `#if` share a name, so they are numbered. */
function identify(
  home: Pick<SourceFunction, "file" | "language" | "source">,
  functions: readonly FoundFunction[],
): SourceFunction[] {
  const counts = new Map<string, number>();
  return functions.map((found) => {
    const count = (counts.get(found.name) ?? 0) + 1;
    counts.set(found.name, count);
    return { ...home, ...found, fingerprint: `${hashOf([home.file, found.name]).slice(0, 16)}:${count}` };
  });
}

async function withChangedLines(
  functions: SourceFunction[],
  bytes: Buffer,
  changes: Changes,
): Promise<SourceFunction[]> {
  if (functions.length === 0) return [];
  const { added, afterRemoval } = await changes.linesIn(functions[0].file, bytes);
  return functions.map((found) => {
    const within = [added, afterRemoval].map((lines) =>
      lines.filter((line) => line >= found.line && line <= found.endLine),
    );
    return { ...found, changedLines: within.find(({ length }) => length > 0) ?? [] };
  });
}
