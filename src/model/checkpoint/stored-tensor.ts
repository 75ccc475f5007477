import type { Precision } from "../../records/run-settings.js";
import { type ByteRange, halfValue, readBytes } from "../../support/bytes.js";
import { InputError } from "../../support/errors.js";

/** A tensor in a checkpoint. Nothing is read until `read` is called. */
export interface StoredTensor {
  shape: number[];
  /** The values as contiguous float32, whatever their stored type and layout. */
  read(): Float32Array;
  /** Set when its values are contiguous floats: their type, and their bytes in pieces that reuse one buffer. */
  asStored?: { type: Precision; pieces(): Iterable<Uint8Array> };
}

const PIECE_BYTES = 1 << 22;
let piece: ArrayBuffer | undefined;

/** What is wrong with a checkpoint's bytes, as the end of a sentence that names the file. */
export class CheckpointFault extends Error {}

export interface ElementType {
  safetensors: string;
  torch: string;
  bytes: number;
  precision?: Precision;
  widen(buffer: ArrayBuffer): Float32Array;
}

let halfValues: Float32Array | undefined;

function widenHalf(buffer: ArrayBuffer): Float32Array {
  halfValues ??= Float32Array.from({ length: 1 << 16 }, (_, bits) => halfValue(bits));
  const values = new Float32Array(new Uint16Array(buffer));
  for (let i = 0; i < values.length; i++) values[i] = halfValues[values[i]];
  return values;
}

/** bfloat16 is the upper half of a float32. */
function widenBrainFloat(buffer: ArrayBuffer): Float32Array {
  const bits = new Uint32Array(new Uint16Array(buffer));
  for (let i = 0; i < bits.length; i++) bits[i] <<= 16;
  return new Float32Array(bits.buffer);
}

export const ELEMENT_TYPES: readonly ElementType[] = [
  { safetensors: "F32", torch: "FloatStorage", bytes: 4, precision: "fp32", widen: (b) => new Float32Array(b) },
  { safetensors: "F16", torch: "HalfStorage", bytes: 2, precision: "fp16", widen: widenHalf },
  { safetensors: "BF16", torch: "BFloat16Storage", bytes: 2, precision: "bf16", widen: widenBrainFloat },
  { safetensors: "F64", torch: "DoubleStorage", bytes: 8, widen: (b) => new Float32Array(new Float64Array(b)) },
  { safetensors: "I64", torch: "LongStorage", bytes: 8, widen: (b) => Float32Array.from(new BigInt64Array(b), Number) },
  { safetensors: "I32", torch: "IntStorage", bytes: 4, widen: (b) => new Float32Array(new Int32Array(b)) },
  { safetensors: "U8", torch: "ByteStorage", bytes: 1, widen: (b) => new Float32Array(new Uint8Array(b)) },
  { safetensors: "BOOL", torch: "BoolStorage", bytes: 1, widen: (b) => new Float32Array(new Uint8Array(b)) },
];

/** Where a tensor lies. Element (i, j, …) is `offset + i·strides[0] + j·strides[1] + …` elements into its storage. */
interface TensorLayout {
  type: ElementType;
  storage: ByteRange;
  offset: number;
  shape: number[];
  strides: number[];
}

export type Layouts = Map<string, TensorLayout>;

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}

export function contiguousStrides(shape: readonly number[]): number[] {
  return shape.map((_, axis) => elementCount(shape.slice(axis + 1)));
}

/** Checks that a tensor lies within its storage, and returns its reader. */
export function storedTensor(path: string, name: string, layout: TensorLayout): StoredTensor {
  const { type, storage, offset, shape, strides } = layout;
  if (elementCount(shape) === 0) return { shape, read: () => new Float32Array(0) };
  const span = shape.reduce((last, size, axis) => last + (size - 1) * strides[axis], 1);
  if (!((offset + span) * type.bytes <= storage.length)) {
    throw new CheckpointFault(`is damaged: the tensor ${name} reaches past its data`);
  }
  const range = { start: storage.start + offset * type.bytes, length: span * type.bytes };
  const contiguous = contiguousStrides(shape).every((stride, axis) => shape[axis] === 1 || stride === strides[axis]);
  const readWhole = (part: ByteRange, into?: ArrayBuffer) => {
    const bytes = readBytes(path, part, into);
    if (bytes.length < part.length) throw new InputError(`${path} changed while it was being read. Run again.`);
    return bytes;
  };
  function* pieces() {
    piece ??= new ArrayBuffer(PIECE_BYTES);
    for (let done = 0; done < range.length; done += PIECE_BYTES) {
      yield readWhole({ start: range.start + done, length: Math.min(PIECE_BYTES, range.length - done) }, piece);
    }
  }
  return {
    shape,
    read() {
      const values = type.widen(readWhole(range).buffer);
      return contiguous ? values : gather(values, shape, strides);
    },
    asStored: contiguous && type.precision ? { type: type.precision, pieces } : undefined,
  };
}

function gather(source: Float32Array, shape: number[], strides: number[]): Float32Array {
  const values = new Float32Array(elementCount(shape));
  let filled = 0;
  const copy = (axis: number, from: number): void => {
    for (let i = 0; i < shape[axis]; i++) {
      if (axis === shape.length - 1) values[filled++] = source[from + i * strides[axis]];
      else copy(axis + 1, from + i * strides[axis]);
    }
  };
  copy(0, 0);
  return values;
}
