/** The groups of rows that a bootstrap draws whole, since rows within one are not independent. */
export interface Units {
  kind: "commit" | "pair" | "row";
  count: number;
  ofRow: Int32Array;
  /** How many units hold a row of the class that fewer of them hold: the real size of the sample. */
  ofRarerClass: number;
}

interface GroupedRows {
  label: readonly number[];
  pair: readonly (number | null)[];
  commit: readonly (string | null)[];
}

/** Whole commits where known, else pairs, else rows. A pair whose halves name two commits joins them. */
export function resamplingUnits({ label, pair, commit }: GroupedRows): Units {
  const parent = Int32Array.from(label.keys());
  const root = (start: number) => {
    let row = start;
    for (; parent[row] !== row; row = parent[row]) parent[row] = parent[parent[row]];
    return row;
  };
  const join = (keys: readonly (string | number | null)[]) => {
    const firstRows = new Map<string | number, number>();
    keys.forEach((key, row) => {
      if (key === null) return;
      const first = firstRows.get(key);
      if (first === undefined) firstRows.set(key, row);
      else parent[root(row)] = root(first);
    });
  };
  // One value in a whole file is a placeholder, and would leave nothing to resample.
  const byCommit = new Set(commit.filter((id) => id !== null)).size > 1;
  if (byCommit) join(commit);
  join(pair);

  const numbers = new Map<number, number>();
  const ofRow = Int32Array.from(label.keys(), (row) => {
    if (!numbers.has(root(row))) numbers.set(root(row), numbers.size);
    return numbers.get(root(row)) as number;
  });
  const holding = (wanted: number) => new Set(ofRow.filter((_, row) => label[row] === wanted)).size;
  return {
    kind: byCommit ? "commit" : pair.some((id) => id !== null) ? "pair" : "row",
    count: numbers.size,
    ofRow,
    ofRarerClass: Math.min(holding(0), holding(1)),
  };
}
