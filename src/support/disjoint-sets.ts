import { groupBy } from "./group-by.js";

/** Union–find, in which a group's root is its least member. */
export class DisjointSets {
  private readonly parents: Int32Array;

  constructor(size: number) {
    this.parents = new Int32Array(size).map((_, id) => id);
  }

  root(id: number): number {
    const { parents } = this;
    let at = id;
    while (parents[at] !== at) {
      parents[at] = parents[parents[at]];
      at = parents[at];
    }
    return at;
  }

  join(a: number, b: number): void {
    const roots = [this.root(a), this.root(b)];
    this.parents[Math.max(...roots)] = Math.min(...roots);
  }

  /** The groups of two or more, each in ascending order. */
  groups(): number[][] {
    const joined = groupBy(
      [...this.parents.keys()].filter((id) => this.parents[id] !== id),
      (id) => this.root(id),
    );
    return [...joined].sort(([a], [b]) => a - b).map(([root, members]) => [root, ...members]);
  }
}
