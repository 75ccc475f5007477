import { isCppFile } from "../languages/function-files.js";
import type { FoundFunction } from "../languages/language.js";
import { sourceText } from "../languages/languages.js";
import type { UnparsedFile } from "../records/scan.js";
import { hashOf } from "../support/hash.js";
import type { ThreadOptions } from "../support/pool.js";
import type { OnProgress } from "../support/progress.js";
import type { Changes } from "./changes.js";
import { parseAll } from "./parse-all.js";
import { readSource, type SourceTree } from "./source-tree.js";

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

/** The functions of a tree's files, or only the changed ones. */
export async function collectFunctions(
  tree: SourceTree,
  changes: Changes | null,
  { onProgress, threads }: ThreadOptions & { onProgress?: OnProgress } = {},
): Promise<{ functions: SourceFunction[]; unparsed: UnparsedFile[] }> {
  const unparsed = [...tree.unparsed];
  const report = (done: number) =>
    onProgress?.({ type: "progress", task: "Parsing", done, total: tree.files.length, unit: "files" });
  function* sources() {
    for (const [place, { file, location, language }] of tree.files.entries()) {
      const bytes = readSource(location);
      if (!Buffer.isBuffer(bytes)) unparsed.push({ file, ...bytes });
      else if (!changes?.isUntouched(file, bytes))
        yield { place, file, path: String(location), text: sourceText(bytes), language: language.name };
    }
  }
  const parsed = [];
  for await (const { place, file, path, text, language, functions, fault } of parseAll(sources(), threads)) {
    report(place);
    if (fault) unparsed.push({ file, ...fault });
    const isCpp =
      language === "c" && functions.length > 0 && isCppFile(file, [text, ...functions.map((found) => found.text)]);
    const source = { path, text, language: isCpp ? "cpp" : language };
    const identified = identify({ file, language, source }, functions);
    parsed.push({ file, language, text: functions.length > 0 ? text : "", functions: identified });
  }
  report(tree.files.length);
  const functions = changes ? await changes.newIn(parsed, threads) : parsed.flatMap((file) => file.functions);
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
    const fingerprint = `${hashOf([home.file, found.name]).slice(0, 16)}:${count}`;
    return Object.assign({}, home, found, { fingerprint });
  });
}
