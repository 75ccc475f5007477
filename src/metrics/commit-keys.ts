/** Git shortens a hash to no fewer digits, unless it is told to. */
const SHORTEST_HASH = 7;

/** Digits alone are a serial number, unless they are as many as a full hash has. */
const HASH = /^(?=.*[a-f])[0-9a-f]+$|^\d{40}$/;

/**
 * Maps all spellings of a commit to one key: upper or lower case, full or abbreviated. A short hash that fits two full
 * ones joins them, since its rows may belong to either.
 */
export function commitKeys(ids: Iterable<string | null>): (id: string) => string {
  const folded = (id: string) => (/^[0-9a-f]+$/i.test(id) ? id.toLowerCase() : id);
  const known = new Set(Array.from(ids, (id) => folded(id ?? "")));
  const keys = new Map<string, string>();
  for (const hash of [...known].filter((id) => HASH.test(id))) {
    let shortest: string | undefined;
    for (let length = SHORTEST_HASH; length <= hash.length; length++) {
      const start = hash.slice(0, length);
      if (!known.has(start)) continue;
      shortest ??= start;
      keys.set(start, shortest);
    }
  }
  return (id) => keys.get(folded(id)) ?? folded(id);
}
