/** The array if it has `length` places, and otherwise a copy whose length is the next power of two. */
export function withRoom(values: Int32Array, length: number): Int32Array {
  if (values.length >= length) return values;
  const larger = new Int32Array(2 ** Math.ceil(Math.log2(length)));
  larger.set(values);
  return larger;
}
