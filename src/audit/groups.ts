import { commitKeys } from "../metrics/commit-keys.js";
import { groupBy } from "../support/group-by.js";
import type { Entry } from "./corpus.js";

/** Functions that belong together. */
export type Group = Entry[];

type Field = "commit" | "project" | "date";

/** What an entry's rows hold in a field. The full and the paired file need not agree. */
export function valuesOf({ places }: Entry, field: Field): string[] {
  return places.flatMap(({ row }) => row[field] ?? []);
}

/** A partition of some entries, which starts with each pair whole. */
export class Groups {
  private readonly groupOf: Map<Entry, Group>;

  constructor(entries: readonly Entry[]) {
    this.groupOf = new Map(entries.map((entry) => [entry, [entry]]));
    for (const entry of entries) if (entry.partner) this.join([entry, entry.partner]);
  }

  /** Joins the entries that share a commit, or a project whatever its case. */
  joinBy(field: "commit" | "project", entries: Iterable<Entry> = this.groupOf.keys(), limit?: number): void {
    const named = [...entries].flatMap((entry) => valuesOf(entry, field).map((value) => ({ entry, value })));
    const keyOf =
      field === "commit" ? commitKeys(named.map(({ value }) => value)) : (name: string) => name.toLowerCase();
    for (const alike of groupBy(named, ({ value }) => keyOf(value)).values()) {
      this.join(
        alike.map(({ entry }) => entry),
        limit,
      );
    }
  }

  /** Joins the groups of those entries that it has, unless that makes one of more than `limit`. */
  join(entries: readonly Entry[], limit = Number.POSITIVE_INFINITY): void {
    const groups = [...new Set(entries.map((entry) => this.groupOf.get(entry)))].filter((group) => group !== undefined);
    if (groups.reduce((rows, group) => rows + group.length, 0) > limit) return;
    const [largest, ...others] = groups.sort((a, b) => b.length - a.length);
    for (const entry of others.flat()) {
      largest.push(entry);
      this.groupOf.set(entry, largest);
    }
  }

  list(): Group[] {
    return [...new Set(this.groupOf.values())];
  }
}
