import { buffer } from "node:stream/consumers";
import { halfValue } from "../../support/bytes.js";
import { InputError } from "../../support/errors.js";
import { checkRows } from "./limits.js";
import type { Bytes } from "./open-bytes.js";
import type { SourceRecord } from "./source-record.js";

export const NPY_MAGIC = "\x93NUMPY";
const BATCH_ROWS = 1 << 16;

type ReadNumber = (view: DataView, at: number, littleEndian: boolean) => number;

/** By NumPy's type code: a letter for the kind, then the size in bytes. */
const NUMBER_TYPES: Record<string, ReadNumber> = {
  b1: (view, at) => view.getUint8(at),
  u1: (view, at) => view.getUint8(at),
  i1: (view, at) => view.getInt8(at),
  u2: (view, at, little) => view.getUint16(at, little),
  i2: (view, at, little) => view.getInt16(at, little),
  u4: (view, at, little) => view.getUint32(at, little),
  i4: (view, at, little) => view.getInt32(at, little),
  u8: (view, at, little) => Number(view.getBigUint64(at, little)),
  i8: (view, at, little) => Number(view.getBigInt64(at, little)),
  f2: (view, at, little) => halfValue(view.getUint16(at, little)),
  f4: (view, at, little) => view.getFloat32(at, little),
  f8: (view, at, little) => view.getFloat64(at, little),
};

/** The rows of a NumPy array of shape [n], [n, 1] or [n, 2], each as a list of numbers. */
export async function* npyRecords(path: string, { head, chunks }: Bytes): AsyncGenerator<SourceRecord[]> {
  const damaged = new InputError(`${path} is cut off or damaged. Save the array again, with one call of numpy.save.`);
  if (head.length < 12) throw damaged;
  // From version 2 on, the header's length takes four bytes.
  const start = head[6] === 1 ? 10 + head.readUInt16LE(8) : 12 + head.readUInt32LE(8);
  const header = head.toString("latin1", 0, start);
  const [, order, code = ""] = /'descr':\s*'([<>|])(\w+)'/.exec(header) ?? [];
  const dimensions = /'shape':\s*\(([\d\s,L]*)\)/.exec(header);
  if (!dimensions) throw damaged;
  const shape = (dimensions[1].match(/\d+/g) ?? []).map(Number);
  if (!Object.hasOwn(NUMBER_TYPES, code)) {
    const found = code === "O" ? "pickled Python objects, which are never loaded" : "values that are not plain numbers";
    throw new InputError(`${path} holds ${found}. Save it with numpy.save(path, numpy.asarray(scores, dtype=float)).`);
  }
  const [rowCount, width = 1] = shape;
  if (shape.length < 1 || shape.length > 2 || width < 1 || width > 2) {
    throw new InputError(
      `${path} has the shape (${shape.join(", ")}). Save one value for each row, or two: benign's, then vulnerable's.`,
    );
  }
  checkRows(path, rowCount);
  const [size, bytes] = [Number(code[1]), await buffer(chunks)];
  if (bytes.length !== start + rowCount * width * size) throw damaged;
  const view = new DataView(bytes.buffer, bytes.byteOffset + start);
  const byColumn = /'fortran_order':\s*True/.test(header);
  const recordOf = (row: number) => {
    const places = Array.from({ length: width }, (_, at) => (byColumn ? at * rowCount + row : row * width + at));
    return { value: places.map((place) => NUMBER_TYPES[code](view, place * size, order !== ">")), line: row + 1 };
  };
  for (let first = 0; first < rowCount; first += BATCH_ROWS) {
    yield Array.from({ length: Math.min(BATCH_ROWS, rowCount - first) }, (_, at) => recordOf(first + at));
  }
}
