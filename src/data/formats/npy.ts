import { access, constants, stat } from "node:fs/promises";
import { halfValue, readBytes } from "../../support/bytes.js";
import { InputError } from "../../support/errors.js";
import type { SourceRecord } from "./source-record.js";

const MAGIC = "\x93NUMPY";
/** NumPy refuses a longer header too. */
const MAX_HEADER_BYTES = 10_000;
const BLOCK_ROWS = 1 << 16;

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

/**
 * Opens a NumPy array of shape [n], [n, 1] or [n, 2], whose records are lists of numbers.
 * Null for any other file, for one that cannot be read, and for a pipe, which it leaves unread.
 */
export async function openNpy(path: string): Promise<AsyncIterable<SourceRecord> | null> {
  const stats = await access(path, constants.R_OK).then(
    () => stat(path),
    () => null,
  );
  const head = stats?.isFile() ? readBytes(path, { start: 0, length: MAX_HEADER_BYTES }) : null;
  if (!stats || head?.toString("latin1", 0, MAGIC.length) !== MAGIC) return null;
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
  const size = Number(code[1]);
  if (stats.size !== start + rowCount * width * size) throw damaged;
  const byColumn = /'fortran_order':\s*True/.test(header);

  function numbers(from: number, count: number): number[] {
    const bytes = readBytes(path, { start: start + from * size, length: count * size });
    const view = new DataView(bytes.buffer, 0, bytes.length);
    return Array.from({ length: count }, (_, i) => NUMBER_TYPES[code](view, i * size, order !== ">"));
  }

  async function* records(): AsyncGenerator<SourceRecord> {
    for (let first = 0; first < rowCount; first += BLOCK_ROWS) {
      const count = Math.min(BLOCK_ROWS, rowCount - first);
      const block = numbers(byColumn ? first : first * width, byColumn ? count : count * width);
      const second = byColumn && width === 2 ? numbers(rowCount + first, count) : null;
      for (let i = 0; i < count; i++) {
        yield { value: second ? [block[i], second[i]] : block.slice(i * width, (i + 1) * width), line: first + i + 1 };
      }
    }
  }
  return records();
}
