import { posix } from "node:path";
import { remembered } from "../support/group-by.js";
import { baseName, type IndexedFile, type SourceIndex } from "./source-index.js";

/** The items with the highest score. */
export function best<Item>(items: readonly Item[], scoreOf: (item: Item) => number): Item[] {
  const scores = items.map(scoreOf);
  const top = scores.reduce((a, b) => Math.max(a, b), -Infinity);
  return items.filter((_, at) => scores[at] === top);
}

/** How many folders two files share, from the root, and a half more if they lie side by side. */
export function nearness(a: IndexedFile, b: IndexedFile): number {
  let shared = 0;
  for (let at = 0; at < a.path.length && a.path[at] === b.path[at]; at++) if (a.path[at] === "/") shared++;
  return shared + Number(posix.dirname(a.path) === posix.dirname(b.path)) / 2;
}

export const byPath = (a: IndexedFile, b: IndexedFile) => Number(a.path > b.path) - Number(a.path < b.path);

/** Which files a compiler would read together, in the revision that the index holds now. */
export class Includes {
  private readonly direct = new Map<IndexedFile, IndexedFile[]>();
  private readonly below = new Map<IndexedFile, Set<IndexedFile>>();
  private readonly around = new Map<IndexedFile, Set<IndexedFile>>();

  constructor(private readonly index: SourceIndex) {}

  /** A file and all that it includes, however deeply. */
  seenBy(file: IndexedFile): Set<IndexedFile> {
    return remembered(this.below, file, () => this.closure([file]));
  }

  /** All that the nearest files which include this one see. A header may count on what they included before it. */
  seenAround(file: IndexedFile): Set<IndexedFile> {
    return remembered(this.around, file, () => {
      const includers = this.index.including
        .get(baseName(file.path))
        .filter((other) => (file.isTest || !other.isTest) && this.includedBy(other).includes(file));
      return this.closure(best(includers, (other) => nearness(file, other)));
    });
  }

  private closure(files: readonly IndexedFile[]): Set<IndexedFile> {
    const seen = new Set(files);
    for (const file of seen) for (const included of this.includedBy(file)) seen.add(included);
    return seen;
  }

  /** The build's search path is unknown. So a path leads from the file's folder, or else to the nearest that ends in it. */
  private includedBy(file: IndexedFile): IndexedFile[] {
    return remembered(this.direct, file, () =>
      file.includes.flatMap((path) => {
        const beside = this.index.files.get(posix.join(file.path, "..", path));
        if (beside) return beside;
        const ending = `/${path.replace(/^(?:\.\.?\/)+/, "")}`;
        const fitting = this.index.named
          .get(baseName(path))
          .filter((other) => `/${other.path}`.endsWith(ending) && (file.isTest || !other.isTest));
        return best(fitting, (other) => nearness(file, other));
      }),
    );
  }
}
