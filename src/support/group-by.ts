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

/** A map's value for a key, which is made and put there when it is first asked for. */
export function remembered<Key, Value>(
  map: Pick<Map<Key, Value>, "has" | "get"> & { set(key: Key, value: Value): unknown },
  key: Key,
  make: (key: Key) => Value,
): Value {
  if (!map.has(key)) map.set(key, make(key));
  return map.get(key) as Value;
}

export function recordOf<Key extends string, Value>(
  keys: readonly Key[],
  value: (key: Key) => Value,
): Record<Key, Value> {
  return Object.fromEntries(keys.map((key) => [key, value(key)])) as Record<Key, Value>;
}

export function mapValues<From, To>(
  record: Record<string, From>,
  map: (value: From, key: string) => To,
): Record<string, To> {
  return recordOf(Object.keys(record), (key) => map(record[key], key));
}
