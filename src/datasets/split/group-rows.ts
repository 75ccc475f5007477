import { sameCode } from "../../audit/checks/check.js";
import { nearDuplicate } from "../../audit/checks/near-duplicate.js";
import type { Corpus, Entry } from "../../audit/corpus.js";
import { groupBy } from "../../support/group-by.js";

/** Functions that go to one split together. */
export type Group = Entry[];

export type Field = "commit" | "project" | "date";

/** What an entry's rows hold in a field. The full and the paired file need not agree. */
export function valuesOf({ places }: Entry, field: Field): string[] {
  return places.flatMap(({ row }) => row[field] ?? []);
}

/** A partition of the entries in which each pair is whole, and so is each value of `fields`, whatever its case. */
export class Groups {
  private readonly groupOf: Map<Entry, Group>;

  constructor(
    private readonly corpus: Corpus,
    fields: readonly Field[],
  ) {
    this.groupOf = new Map(corpus.entries.map((entry) => [entry, [entry]]));
    for (const { vulnerable, fixed } of corpus.pairs) this.join([vulnerable, fixed]);
    for (const field of fields) {
      const named = corpus.entries.flatMap((entry) => valuesOf(entry, field).map((value) => ({ entry, value })));
      for (const alike of groupBy(named, ({ value }) => value.toLowerCase()).values()) {
        this.join(alike.map(({ entry }) => entry));
      }
    }
  }

  /**
   * Also joins copies and near-copies, the largest sets first, where that makes no group of more than `limit` rows.
   * Without a limit, chains of them join most of a dataset. The entries must all be of one part.
   */
  joinCopies(entries: Entry[], limit: number): void {
    const near = nearDuplicate.find({ ...this.corpus, entries }).map((flag) => flag.entries);
    for (const copies of [...near, ...sameCode(entries)].sort((a, b) => b.length - a.length)) this.join(copies, limit);
  }

  list(): Group[] {
    return [...new Set(this.groupOf.values())];
  }

  private join(entries: readonly Entry[], limit = Number.POSITIVE_INFINITY): void {
    const groups = [...new Set(entries.map((entry) => this.groupOf.get(entry) ?? []))];
    if (groups.reduce((rows, group) => rows + group.length, 0) > limit) return;
    const [largest, ...others] = groups.sort((a, b) => b.length - a.length);
    for (const entry of others.flat()) {
      largest.push(entry);
      this.groupOf.set(entry, largest);
    }
  }
}
