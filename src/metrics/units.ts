import { DisjointSets } from "../support/disjoint-sets.js";
import { groupKnown } from "../support/group-by.js";
import { commitKeys } from "./commit-keys.js";

/** The groups of rows that a bootstrap draws whole, since rows within one are not independent. */
export interface Units {
  kind: "commit" | "pair" | "row";
  count: number;
  ofRow: Int32Array;
  /** How many units hold a row of the class that fewer of them hold: the real size of the sample. */
  ofRarerClass: number;
  /** For each label, the weight of one more unit, measured in rows. */
  weightInRows: number[];
}

interface GroupedRows {
  label: readonly number[];
  pair: readonly (number | null)[];
  commit: readonly (string | null)[];
}

/** Whole commits where known, else pairs, else rows. A pair whose halves name two commits joins them. */
export function resamplingUnits({ label, pair, commit }: GroupedRows): Units {
  const sets = new DisjointSets(label.length);
  const join = (keys: readonly (string | number | null)[]) => {
    for (const [first, ...others] of groupKnown(keys.keys(), (row) => keys[row]).values())
      for (const row of others) sets.join(first, row);
  };
  const keyOf = commitKeys(commit);
  const commits = commit.map((id) => id && keyOf(id));
  // One value in a whole file is a placeholder, and would leave nothing to resample.
  const byCommit = new Set(commits.filter((id) => id !== null)).size > 1;
  if (byCommit) join(commits);
  join(pair);

  const kind = byCommit ? "commit" : pair.some((id) => id !== null) ? "pair" : "row";
  const roots = Int32Array.from(label.keys(), (row) => sets.root(row));
  return unitsOf(kind, roots, label);
}

/** Builds units from a key for each row. Rows with the same key form one unit. */
export function unitsOf(kind: Units["kind"], keys: Int32Array, labels: ArrayLike<number>): Units {
  const numbers = new Map([...new Set(keys)].map((key, number) => [key, number]));
  const ofRow = keys.map((key) => numbers.get(key) as number);
  const classes = [0, 1].map((label) => ofRow.filter((_, row) => labels[row] === label));
  const sizes = classes.map((own) => ({ rows: own.length, units: new Set(own).size }));
  const present = sizes.filter(({ rows }) => rows > 0).sort((a, b) => a.rows - b.rows);
  const [smaller = { rows: 0, units: 0 }] = present;
  const ofRarerClass = Math.min(smaller.units, ...present.map(({ units }) => units));
  // A unit's rows are neither identical nor independent, so its weight is the geometric mean of those two cases.
  const weightInRows = sizes.map((size) => Math.max(rowsPerUnit(smaller), Math.sqrt(rowsPerUnit(size))));
  return { kind, count: numbers.size, ofRow, ofRarerClass, weightInRows };
}

function rowsPerUnit({ rows, units }: { rows: number; units: number }): number {
  return (rows + 1) / (units + 1);
}
