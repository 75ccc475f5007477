import { z } from "zod";
import { bytesOf, readBytes } from "../../support/bytes.js";
import { atomicWrite } from "../../support/files.js";
import {
  CheckpointFault,
  contiguousStrides,
  ELEMENT_TYPES,
  elementCount,
  type Layouts,
  type StoredTensor,
} from "./stored-tensor.js";

/** A file is the header's length in 8 bytes, the JSON header, then the tensors' bytes. */
const LENGTH_BYTES = 8;
/** The format's own limit. */
const MAX_HEADER_BYTES = 100_000_000;

const count = z.int().nonnegative();
const headerSchema = z
  .object({ __metadata__: z.unknown().optional() })
  .catchall(z.object({ dtype: z.string(), shape: z.array(count), data_offsets: z.tuple([count, count]) }));

export function isSafetensors(firstBytes: Buffer): boolean {
  return firstBytes[LENGTH_BYTES] === "{".charCodeAt(0) && firstBytes.readBigUInt64LE() <= MAX_HEADER_BYTES;
}

export function readSafetensorsLayouts(path: string, fileSize: number): Layouts {
  const length = readBytes(path, { start: 0, length: LENGTH_BYTES }).readUInt32LE();
  const dataStart = LENGTH_BYTES + length;
  if (dataStart > fileSize) throw new CheckpointFault("is truncated: it ends inside its header");
  const { __metadata__, ...entries } = headerSchema.parse(
    JSON.parse(readBytes(path, { start: LENGTH_BYTES, length }).toString()),
  );
  const layouts: Layouts = new Map();
  for (const [name, { dtype, shape, data_offsets }] of Object.entries(entries)) {
    const [from, to] = data_offsets;
    const type = ELEMENT_TYPES.find(({ safetensors }) => safetensors === dtype);
    if (!type) throw new CheckpointFault(`stores ${name} as ${dtype}, and quantized weights are not supported`);
    if (to - from !== elementCount(shape) * type.bytes) {
      throw new CheckpointFault(`is damaged: the shape of ${name} does not match its bytes`);
    }
    if (dataStart + to > fileSize) throw new CheckpointFault(`is truncated: it ends before the tensor ${name} does`);
    const storage = { start: dataStart + from, length: to - from };
    layouts.set(name, { type, storage, offset: 0, shape, strides: contiguousStrides(shape) });
  }
  return layouts;
}

/** Writes float32 tensors, holding one in memory at a time. The file appears whole or not at all. */
export function writeSafetensors(path: string, tensors: Map<string, StoredTensor>): Promise<void> {
  return atomicWrite(path, fileParts(tensors));
}

function* fileParts(tensors: Map<string, StoredTensor>): Generator<Uint8Array> {
  yield headerBytes(tensors);
  for (const [name, tensor] of tensors) {
    const values = tensor.read();
    if (values.length !== elementCount(tensor.shape)) {
      throw new Error(`writeSafetensors: ${name} has ${values.length} values and the shape [${tensor.shape}]`);
    }
    yield bytesOf(values);
  }
}

function headerBytes(tensors: Map<string, StoredTensor>): Buffer {
  // transformers 4 refuses a file whose metadata names no framework.
  const header: Record<string, unknown> = { __metadata__: { format: "pt" } };
  let end = 0;
  for (const [name, { shape }] of tensors) {
    const start = end;
    end += elementCount(shape) * Float32Array.BYTES_PER_ELEMENT;
    header[name] = { dtype: "F32", shape, data_offsets: [start, end] };
  }
  const json = JSON.stringify(header);
  const alignedLength = Math.ceil(Buffer.byteLength(json) / 8) * 8;
  const bytes = Buffer.alloc(LENGTH_BYTES + alignedLength, " ");
  bytes.writeBigUInt64LE(BigInt(alignedLength));
  bytes.write(json, LENGTH_BYTES);
  return bytes;
}
