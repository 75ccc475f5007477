import { remembered } from "../support/group-by.js";
import { type BridgeArgument, bridge, type Handle, type Operator } from "./bridge.js";

/** torch's `ScalarType` codes. */
export const DTYPES = { int32: 3, fp16: 5, fp32: 6, bool: 11, bf16: 15 } as const;
export type DType = keyof typeof DTYPES;

const scopes: Tensor[][] = [];

/** A libtorch tensor. It lives until the innermost `scoped` call ends, unless it is returned or kept. */
export class Tensor {
  kept = false;

  constructor(readonly handle: Handle) {
    scopes.at(-1)?.push(this);
  }

  get shape(): number[] {
    return bridge().shape(this.handle);
  }

  /** Lets it outlive every scope. Its owner releases it. */
  keep(): this {
    this.kept = true;
    return this;
  }

  /** Its values in row-major order. Waits for the device. */
  toFloats(): Float32Array {
    return bridge().toFloats(this.handle);
  }
}

const handlesOf = (tensors: readonly Tensor[]) => tensors.map(({ handle }) => handle);

export function release(tensors: Iterable<Tensor>): void {
  bridge().release(handlesOf([...tensors]));
}

/**
 * Runs `work` and releases the tensors that it made, since the garbage collector cannot see their size.
 * A tensor that it returns, alone or in an array, passes to the scope outside. Autograd holds on to what it still needs.
 */
export function scoped<T>(work: () => T): T {
  const made: Tensor[] = [];
  let result: T | undefined;
  scopes.push(made);
  try {
    result = work();
    return result;
  } finally {
    scopes.pop();
    const returned: unknown[] = Array.isArray(result) ? result : [result];
    const finished: Handle[] = [];
    for (const tensor of made) {
      if (returned.includes(tensor)) scopes.at(-1)?.push(tensor);
      else if (!tensor.kept) finished.push(tensor.handle);
    }
    bridge().release(finished);
  }
}

type Argument = BridgeArgument | Tensor | readonly Tensor[];

function lower(argument: Argument): BridgeArgument {
  if (argument instanceof Tensor) return argument.handle;
  if (argument === null || typeof argument !== "object") return argument;
  return argument.map((item) => (item instanceof Tensor ? item.handle : item));
}

const operators = new Map<string, Operator>();

/** Calls an operator, such as `add.Tensor`, and returns all its tensors. Without a namespace it is ATen's. */
export function callAll(name: string, positional: Argument[], named?: Record<string, Argument>): Tensor[] {
  const operator = remembered(operators, name, () => {
    const [base, overload = ""] = name.split(".");
    return bridge().operator(base.includes("::") ? base : `aten::${base}`, overload);
  });
  const values = positional.map(lower);
  for (const key in named) {
    const place = operator.names.indexOf(key);
    if (place < 0) throw new Error(`${key} is not one of the arguments of ${name}: ${operator.names.join(", ")}.`);
    values[place] = lower(named[key]);
  }
  const handles = operator.call(...values);
  return typeof handles === "number" ? [new Tensor(handles)] : handles.map((handle) => new Tensor(handle));
}

export function call(operator: string, positional: Argument[], named?: Record<string, Argument>): Tensor {
  return callAll(operator, positional, named)[0];
}

/** A CPU tensor with these bytes. */
export function fromBytes(bytes: Float32Array | Int32Array | Uint8Array, dtype: DType, shape: number[]): Tensor {
  return new Tensor(bridge().fromArray(bytes, shape, DTYPES[dtype]));
}

export function tensor(values: Float32Array | Int32Array, device: string, shape = [values.length]): Tensor {
  return scoped(() => {
    const onHost = fromBytes(values, values instanceof Int32Array ? "int32" : "fp32", shape);
    if (device === "cpu") return onHost;
    // Only a copy from pinned memory does not wait for the work that CUDA has queued.
    const cuda = device.startsWith("cuda");
    return call("_to_copy", [cuda ? call("pin_memory", [onHost]) : onHost], { device, non_blocking: cuda });
  });
}

/** A tensor that shares another's values and accumulates gradients. */
export function leafOf(values: Tensor): Tensor {
  const leaf = call("detach", [values]);
  bridge().requireGrad(leaf.handle);
  return leaf;
}

/** Adds to the gradient of every leaf that the results depend on. A scalar result needs no `gradients`. */
export function backward(results: readonly Tensor[], gradients: readonly Tensor[] = []): void {
  bridge().backward(handlesOf(results), handlesOf(gradients));
}

/** The gradients gathered so far. The leaves start again from nothing. */
export function takeGrads(leaves: readonly Tensor[]): Tensor[] {
  return bridge()
    .takeGrads(handlesOf(leaves))
    .map((handle) => new Tensor(handle));
}

/** Returns a function that restores a device's current random state. It is valid until the current scope ends. */
export function randomBookmark(device: string): () => void {
  const state = new Tensor(bridge().randomState(device));
  return () => bridge().setRandomState(device, state.handle);
}

/** Runs `work` without recording a graph. Calls do not nest. */
export function noGrad<T>(work: () => T): T {
  bridge().setGradMode(false);
  try {
    return work();
  } finally {
    bridge().setGradMode(true);
  }
}
