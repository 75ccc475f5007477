/** Compressed sparse rows: row r has the entries from `offsets[r]` up to `offsets[r + 1]`. */
export interface SparseMatrix {
  width: number;
  offsets: Int32Array;
  columns: Int32Array;
  values: Float64Array;
}

/** An empty matrix with room for some entries, which another thread can read without a copy. */
export function sharedMatrix(rows: number, width: number, entries: number): SparseMatrix {
  return {
    width,
    offsets: new Int32Array(new SharedArrayBuffer(4 * (rows + 1))),
    columns: new Int32Array(new SharedArrayBuffer(4 * entries)),
    values: new Float64Array(new SharedArrayBuffer(8 * entries)),
  };
}

export function rowCount(matrix: SparseMatrix): number {
  return matrix.offsets.length - 1;
}

// A fit spends its time in these two loops, and V8 runs them a third faster with four entries to a turn.

export function dotRow({ offsets, columns, values }: SparseMatrix, row: number, vector: Float64Array): number {
  const end = offsets[row + 1];
  let sum = 0;
  let at = offsets[row];
  for (; at + 3 < end; at += 4) {
    sum += values[at] * vector[columns[at]];
    sum += values[at + 1] * vector[columns[at + 1]];
    sum += values[at + 2] * vector[columns[at + 2]];
    sum += values[at + 3] * vector[columns[at + 3]];
  }
  for (; at < end; at++) sum += values[at] * vector[columns[at]];
  return sum;
}

/** target += scale · the row. */
export function addRow({ offsets, columns, values }: SparseMatrix, row: number, scale: number, target: Float64Array) {
  const end = offsets[row + 1];
  let at = offsets[row];
  for (; at + 3 < end; at += 4) {
    target[columns[at]] += scale * values[at];
    target[columns[at + 1]] += scale * values[at + 1];
    target[columns[at + 2]] += scale * values[at + 2];
    target[columns[at + 3]] += scale * values[at + 3];
  }
  for (; at < end; at++) target[columns[at]] += scale * values[at];
}
