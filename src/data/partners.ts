/** For each row, the index of the other half of its pair. Null for a row in no pair, or whose other half is absent. */
export function partnersOf(pairs: readonly (number | null)[]): (number | null)[] {
  const partners: (number | null)[] = pairs.map(() => null);
  const firstHalves = new Map<number, number>();
  for (const [place, pair] of pairs.entries()) {
    if (pair === null) continue;
    const first = firstHalves.get(pair);
    if (first === undefined) firstHalves.set(pair, place);
    else [partners[first], partners[place]] = [place, first];
  }
  return partners;
}

/** The indexes of both halves of each pair, the earlier half first. */
export function halvesOf(rows: readonly { pair: number | null }[]): [number, number][] {
  return partnersOf(rows.map(({ pair }) => pair)).flatMap((partner, place) =>
    partner !== null && partner > place ? [[place, partner]] : [],
  );
}
