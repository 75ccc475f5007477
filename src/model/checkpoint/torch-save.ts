import yauzl from "yauzl";
import { z } from "zod";
import { type ByteRange, readBytes } from "../../support/bytes.js";
import { codeOf, messageOf } from "../../support/errors.js";
import { type PickleCallable, type PickleNames, Unpickler } from "./pickle.js";
import { CheckpointFault, ELEMENT_TYPES, type ElementType, type Layouts } from "./stored-tensor.js";

export function isZip(firstBytes: Buffer): boolean {
  return firstBytes.toString("latin1", 0, 4) === "PK\x03\x04";
}

/** `torch.save` since 1.6: an uncompressed zip with `data.pkl` and `data/<key>` under one folder of any name. */
export async function readTorchZipLayouts(path: string): Promise<Layouts> {
  const members = await zipMembers(path);
  const pickle = members.get("data.pkl");
  if (!pickle) throw new CheckpointFault("is a zip archive that torch.save did not write");
  const byteOrder = members.get("byteorder");
  if (byteOrder && readBytes(path, byteOrder).toString() !== "little") {
    throw new CheckpointFault("was saved on a big-endian machine");
  }
  const storages = [...members]
    .filter(([name]) => name.startsWith("data/"))
    .map(([name, range]) => [name.slice("data/".length), range] as const);
  return stateDictLayouts(new Unpickler(readBytes(path, pickle), stateDictNames()).load(), new Map(storages));
}

/** Where each member's bytes lie, by its name below the top folder. */
async function zipMembers(path: string): Promise<Map<string, ByteRange>> {
  const members = new Map<string, ByteRange>();
  try {
    const zip = await yauzl.openPromise(path);
    for await (const entry of zip.eachEntry()) {
      if (entry.compressionMethod !== 0) throw new CheckpointFault("is a compressed zip, unlike torch.save's");
      const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
      members.set(entry.fileName.replace(/^[^/]*\//, ""), { start: fileDataStart, length: entry.compressedSize });
    }
  } catch (error) {
    if (error instanceof CheckpointFault || codeOf(error)) throw error;
    throw new CheckpointFault(`is truncated or damaged (${messageOf(error)})`);
  }
  return members;
}

const MAGIC = 0x1950a86a20f9469cfc6cn;
const PICKLE_PROTOCOL_OPCODE = 0x80;
/** The pickles take about 200 bytes a tensor, and a 12-layer encoder has 200 tensors. */
const MAX_PICKLE_BYTES = 8 << 20;
const COUNT_BYTES = 8;

export function isPickle(firstBytes: Buffer): boolean {
  return firstBytes[0] === PICKLE_PROTOCOL_OPCODE;
}

/**
 * `torch.save` before 1.6: five pickles (magic, version, system, state dict, storage keys), then each storage as its
 * element count and its bytes.
 */
export function readTorchLegacyLayouts(path: string, fileSize: number): Layouts {
  const storageTypes = new Map<string, ElementType>();
  const pickles = new Unpickler(readBytes(path, { start: 0, length: MAX_PICKLE_BYTES }), stateDictNames(storageTypes));
  if (pickles.load() !== MAGIC) throw new CheckpointFault("is a pickle that torch.save did not write");
  const [, , stateDict, keys] = Array.from({ length: 4 }, () => pickles.load());

  const storages = new Map<string, ByteRange>();
  let end = pickles.position;
  for (const key of z.array(z.string()).parse(keys)) {
    const type = storageTypes.get(key);
    if (!type) throw new CheckpointFault("is damaged: it lists data that no tensor uses");
    const start = end + COUNT_BYTES;
    const count = readBytes(path, { start: end, length: COUNT_BYTES });
    end = start > fileSize ? start : start + Number(count.readBigUInt64LE()) * type.bytes;
    if (end > fileSize) throw new CheckpointFault("is truncated: it ends before its tensors do");
    storages.set(key, { start, length: end - start });
  }
  return stateDictLayouts(stateDict, storages);
}

const count = z.int().nonnegative();
const elementType = z.custom<ElementType>((value) => ELEMENT_TYPES.some((type) => type === value));

/** ("storage", type, key, device, elements), and in the old format a view of a storage, which torch leaves None. */
const storageSchema = z.tuple([z.literal("storage"), elementType, z.string(), z.unknown(), count, z.null().optional()]);

/** (storage, offset, shape, strides, requires_grad, hooks), then flags such as a lazy negation, which we refuse. */
const tensorArgsSchema = z
  .tuple([storageSchema, count, z.array(count), z.array(count), z.boolean(), z.unknown()])
  .refine(([, , shape, strides]) => shape.length === strides.length);

class PickledTensor {
  constructor(readonly args: z.output<typeof tensorArgsSchema>) {}
}

const CALLABLES: Record<string, PickleCallable> = {
  // Python 2 passes the items as an argument; Python 3 sets them afterwards.
  "collections.OrderedDict": ([items = []]) => new Map(z.array(z.tuple([z.unknown(), z.unknown()])).parse(items)),
  "torch._utils._rebuild_tensor_v2": (args) => new PickledTensor(tensorArgsSchema.parse(args)),
  "torch._utils._rebuild_parameter": ([tensor]) => tensor,
  "torch._utils._rebuild_parameter_with_state": ([tensor]) => tensor,
};

const GLOBALS = new Map<string, unknown>([
  ...Object.entries(CALLABLES),
  ...ELEMENT_TYPES.map((type) => [`torch.${type.torch}`, type] as const),
]);

/** The only names that a state dict needs. It notes each storage's element type in `storageTypes`. */
function stateDictNames(storageTypes = new Map<string, ElementType>()): PickleNames {
  return {
    global(name) {
      if (GLOBALS.has(name)) return GLOBALS.get(name);
      throw new CheckpointFault(
        `holds a pickle that names ${name.slice(0, 200)}, which is not part of a plain state dict. Nothing in it was run`,
      );
    },
    persistent(id) {
      const [, type, key] = storageSchema.parse(id);
      storageTypes.set(key, type);
      return id;
    },
  };
}

/** Places each tensor of an unpickled state dict in the file, given where each storage lies. */
function stateDictLayouts(stateDict: unknown, storages: Map<string, ByteRange>): Layouts {
  if (!(stateDict instanceof Map)) throw new CheckpointFault("does not hold a state dict");
  const layouts: Layouts = new Map();
  for (const [key, tensor] of stateDict) {
    const name = z.string().parse(key);
    if (!(tensor instanceof PickledTensor)) {
      throw new CheckpointFault(`is not a plain state dict: its entry ${name} is not a tensor`);
    }
    const [[, type, storageKey], offset, shape, strides] = tensor.args;
    const storage = storages.get(storageKey);
    if (!storage) throw new CheckpointFault(`is damaged: the data of ${name} is missing`);
    layouts.set(name, { type, storage, offset, shape, strides });
  }
  return layouts;
}
