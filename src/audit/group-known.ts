import { groupBy } from "../support/group-by.js";

/** Groups items by a key, leaving out those whose key is null. */
export function groupKnown<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key | null): Map<Key | null, T[]> {
  const groups = groupBy(items, keyOf);
  groups.delete(null);
  return groups;
}
