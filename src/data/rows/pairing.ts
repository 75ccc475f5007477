import { InputError } from "../../support/errors.js";
import { groupBy } from "../../support/group-by.js";
import type { Row } from "../row.js";

const PAIR_RULE = "A paired file holds a vulnerable function and its fix on each two adjacent rows";

/** Refuses adjacent rows that cannot be the halves of a pair. `howToUnpair` is the advice for a file without pairs. */
export function checkAdjacentPairs(rows: readonly Row[], placeOf: (row: Row) => string, howToUnpair: string): void {
  const advice = `${PAIR_RULE}. If a column tells the pairs, name it with --pair-by. If there are none, ${howToUnpair}.`;
  for (let at = 0; at < rows.length; at += 2) {
    const [first, second] = [rows[at], rows[at + 1]];
    if (!second) throw new InputError(`${placeOf(first)}: this last row has no partner. ${advice}`);
    if (first.label === null || first.label !== second.label) continue;
    const label = first.label ? "vulnerable" : "benign";
    throw new InputError(`${placeOf(second)}: this row and its partner above are both ${label}. ${advice}`);
  }
}

/** Gives a pair's number to the one vulnerable and the one benign row that share a key, and to no other row. */
export function pairByKey(rows: readonly Row[], keyOf: (row: Row) => string | null): void {
  for (const [key, group] of groupBy(rows, keyOf)) {
    const isPair =
      key !== null && group.length === 2 && [0, 1].every((label) => group.some((row) => row.label === label));
    for (const row of group) row.pair = isPair ? group[0].position : null;
  }
}

/** The rows whose partner is among them too. */
export function wholePairs(rows: readonly Row[]): Row[] {
  const pairs = groupBy(rows, ({ pair }) => pair);
  return rows.filter(({ pair }) => pair !== null && pairs.get(pair)?.length === 2);
}

/** Copies rows, and numbers their positions and pairs from 0 again. A row without an id gets its old position as id. */
export function renumbered<R extends Row>(rows: readonly R[]): R[] {
  const pairs = new Map([...new Set(rows.map(({ pair }) => pair))].map((pair, number) => [pair, number]));
  return rows.map((row, position) => ({
    ...row,
    idx: row.idx ?? String(row.position),
    position,
    pair: row.pair === null ? null : (pairs.get(row.pair) ?? null),
  }));
}
