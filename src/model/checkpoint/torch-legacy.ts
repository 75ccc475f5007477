import { z } from "zod";
import { Unpickler } from "./pickle.js";
import { stateDictLayouts, stateDictNames } from "./state-dict.js";
import { type ByteRange, CheckpointFault, type ElementType, readBytes, type TensorLayout } from "./stored-tensor.js";

const MAGIC = 0x1950a86a20f9469cfc6cn;
const PICKLE_PROTOCOL_OPCODE = 0x80;
/** The pickles take about 200 bytes a tensor, and a 12-layer encoder has 200 tensors. */
const MAX_PICKLE_BYTES = 8 << 20;
const COUNT_BYTES = 8;

export function isPickle(head: Buffer): boolean {
  return head[0] === PICKLE_PROTOCOL_OPCODE;
}

/**
 * `torch.save` before 1.6: five pickles (magic, version, system, state dict, storage keys), then each storage as its
 * element count and its bytes.
 */
export function readTorchLegacyLayouts(path: string, fileSize: number): Map<string, TensorLayout> {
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
