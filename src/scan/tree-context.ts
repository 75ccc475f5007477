import { type ContextLimits, chooseContext } from "../context/choose-context.js";
import { accountFor, itemsOf, type Outcome } from "../context/outcomes.js";
import { Relations } from "../context/relations.js";
import { parseFile } from "../context/revisions.js";
import { SourceIndex, textOf } from "../context/source-index.js";
import { c } from "../languages/c/c.js";
import { sourceText } from "../languages/languages.js";
import { isC } from "../languages/row-texts.js";
import type { OnProgress } from "../support/progress.js";
import type { Changes } from "./changes.js";
import type { Source, SourceFunction } from "./parse-all.js";
import { listSources, readSource, type SourceTree } from "./source-tree.js";

interface Options extends Required<ContextLimits> {
  useIgnoreFiles: boolean;
  onProgress?: OnProgress;
}

/** The C and C++ files of the whole repository, as `context` indexes them. Outside one, only what is scanned. */
async function filesAround(tree: SourceTree, { useIgnoreFiles }: Options): Promise<Map<string, Buffer>> {
  const whole = tree.isRepository && (await listSources(tree.root, { languages: [c], useIgnoreFiles, exclude: [] }));
  const others = whole ? whole.files.filter(({ file }) => !tree.isExcluded(file)) : [];
  const files = [...others, ...tree.files.filter(({ language }) => language === c)];
  return new Map(files.map(({ file, location }) => [file, location]));
}

/** The context of `now` in the files on disk, and that of `before` in the commit that `changes` compares them with. */
export async function contextsInTree(
  tree: SourceTree,
  changes: Changes | null,
  { now, before }: Record<"now" | "before", readonly SourceFunction[]>,
  options: Options,
) {
  const { onProgress } = options;
  const [index, unparsed] = [new SourceIndex(), new Set<string>()];
  const enter = async (file: string, text: string | null) => {
    const parsed = text === null ? null : await parseFile(text);
    if (!parsed) unparsed.add(file);
    index.set(file, parsed);
  };
  const outcomesOf = (functions: readonly SourceFunction[]) => {
    const relations = new Relations(index);
    return functions.map((found): Outcome => {
      if (!isC(found)) return "other-language";
      const own = index.files.get(found.file)?.definitions.find((definition) => textOf(definition) === found.text);
      return own ? chooseContext(relations, own, options) : "not-found";
    });
  };

  const files = now.some(isC) ? await filesAround(tree, options) : new Map<string, Buffer>();
  const touched: Pick<Source, "file" | "language">[] = [];
  for (const [place, [file, location]] of [...files].entries()) {
    const bytes = readSource(location);
    await enter(file, Buffer.isBuffer(bytes) ? sourceText(bytes) : null);
    if (!Buffer.isBuffer(bytes) || !changes?.isUntouched(file, bytes)) touched.push({ file, language: c.name });
    onProgress?.({ type: "progress", task: "Indexing", done: place + 1, total: files.size, unit: "files" });
  }
  const outcomes = outcomesOf(now);
  if (changes && before.some(isC)) {
    for (const { file } of touched) index.set(file, null);
    for (const source of await changes.earlier(touched))
      if (isC(source) && !tree.isExcluded(source.file)) await enter(source.file, source.text);
  }
  const contexts = [...outcomes, ...outcomesOf(before)].map(itemsOf);
  return { contexts, counts: accountFor(outcomes, options, unparsed) };
}
