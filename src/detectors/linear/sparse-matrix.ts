/** Compressed sparse rows: row r has the entries from `offsets[r]` up to `offsets[r + 1]`. */
export interface SparseMatrix {
  width: number;
  offsets: Uint32Array;
  columns: Int32Array;
  values: Float64Array;
}

/** Builds a matrix entry by entry, one row after another. */
export class SparseBuilder {
  private readonly offsets = [0];
  private columns = new Int32Array(1024);
  private values = new Float64Array(1024);
  private size = 0;

  add(column: number, value: number): void {
    if (this.size === this.columns.length) this.grow();
    this.columns[this.size] = column;
    this.values[this.size++] = value;
  }

  endRow(): void {
    this.offsets.push(this.size);
  }

  build(width: number): SparseMatrix {
    const [columns, values] = [this.columns.subarray(0, this.size), this.values.subarray(0, this.size)];
    return { width, offsets: Uint32Array.from(this.offsets), columns, values };
  }

  private grow(): void {
    const { columns, values } = this;
    this.columns = new Int32Array(2 * this.size);
    this.columns.set(columns);
    this.values = new Float64Array(2 * this.size);
    this.values.set(values);
  }
}

export function rowCount(matrix: SparseMatrix): number {
  return matrix.offsets.length - 1;
}

export function dotRow({ offsets, columns, values }: SparseMatrix, row: number, vector: Float64Array): number {
  let sum = 0;
  for (let at = offsets[row], end = offsets[row + 1]; at < end; at++) sum += values[at] * vector[columns[at]];
  return sum;
}

/** target += scale · the row. */
export function addRow({ offsets, columns, values }: SparseMatrix, row: number, scale: number, target: Float64Array) {
  for (let at = offsets[row], end = offsets[row + 1]; at < end; at++) target[columns[at]] += scale * values[at];
}
