/** Groups items by a key, in the order in which the keys first appear. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Groups items by a key, leaving out those whose key is null. */
export function groupKnown<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key | null): Map<Key | null, T[]> {
  const groups = groupBy(items, keyOf);
  groups.delete(null);
  return groups;
}
