import { z } from "zod";
import type { PickleCallable, PickleNames } from "./pickle.js";
import {
  type ByteRange,
  CheckpointFault,
  ELEMENT_TYPES,
  type ElementType,
  type TensorLayout,
} from "./stored-tensor.js";

const count = z.int().nonnegative();
const elementType = z.custom<ElementType>((value) => ELEMENT_TYPES.some((type) => type === value));

/** ("storage", type, key, device, elements), and in the old format a view of a storage, which torch leaves None. */
const storageIdSchema = z.tuple([
  z.literal("storage"),
  elementType,
  z.string(),
  z.unknown(),
  count,
  z.null().optional(),
]);

class Storage {
  constructor(
    readonly key: string,
    readonly type: ElementType,
  ) {}
}

/** (storage, offset, shape, strides, requires_grad, hooks), then flags such as a lazy negation, which we refuse. */
const tensorArgsSchema = z
  .tuple([z.instanceof(Storage), count, z.array(count), z.array(count), z.boolean(), z.unknown()])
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
export function stateDictNames(storageTypes = new Map<string, ElementType>()): PickleNames {
  return {
    global(name) {
      if (GLOBALS.has(name)) return GLOBALS.get(name);
      throw new CheckpointFault(
        `holds a pickle that names ${name.slice(0, 200)}, which is not part of a plain state dict. Nothing in it was run`,
      );
    },
    persistent(id) {
      const [, type, key] = storageIdSchema.parse(id);
      storageTypes.set(key, type);
      return new Storage(key, type);
    },
  };
}

/** Places each tensor of an unpickled state dict in the file, given where each storage lies. */
export function stateDictLayouts(stateDict: unknown, storages: Map<string, ByteRange>): Map<string, TensorLayout> {
  if (!(stateDict instanceof Map)) throw new CheckpointFault("does not hold a state dict");
  const layouts = new Map<string, TensorLayout>();
  for (const [key, tensor] of stateDict) {
    const name = z.string().parse(key);
    if (!(tensor instanceof PickledTensor)) {
      throw new CheckpointFault(`is not a plain state dict: its entry ${name} is not a tensor`);
    }
    const [{ key: storageKey, type }, offset, shape, strides] = tensor.args;
    const storage = storages.get(storageKey);
    if (!storage) throw new CheckpointFault(`is damaged: the data of ${name} is missing`);
    layouts.set(name, { type, storage, offset, shape, strides });
  }
  return layouts;
}
