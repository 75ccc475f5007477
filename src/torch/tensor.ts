import { type BridgeArgument, bridge, type Handle } from "./bridge.js";

/** torch's `ScalarType` codes. */
export const DTYPES = { int32: 3, fp16: 5, fp32: 6, bool: 11, bf16: 15 } as const;
export type DType = keyof typeof DTYPES;

const scopes: Tensor[][] = [];

/** A libtorch tensor. It lives until the innermost `scoped` call ends, unless it is returned or kept. */
export class Tensor {
  private kept = false;

  constructor(readonly handle: Handle) {
    scopes.at(-1)?.push(this);
  }

  get shape(): number[] {
    return bridge().shape(this.handle);
  }

  /** Lets it outlive every scope. Its owner calls `release`. */
  keep(): this {
    this.kept = true;
    return this;
  }

  release(): void {
    bridge().release(this.handle);
  }

  releaseUnlessKept(): void {
    if (!this.kept) this.release();
  }

  /** Its values in row-major order. Waits for the device. */
  toFloats(): Float32Array {
    return bridge().toFloats(this.handle);
  }
}

/**
 * Runs `work` and releases the tensors that it made, since the garbage collector cannot see their size.
 * A tensor that it returns passes to the scope outside. Autograd holds on to what it still needs.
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
    for (const tensor of made) {
      if (tensor === result) scopes.at(-1)?.push(tensor);
      else tensor.releaseUnlessKept();
    }
  }
}

type Argument = BridgeArgument | Tensor | readonly Tensor[];

function lower(argument: Argument): BridgeArgument {
  if (argument instanceof Tensor) return argument.handle;
  if (argument === null || typeof argument !== "object") return argument;
  return argument.map((item) => (item instanceof Tensor ? item.handle : item));
}

/** Calls an operator, such as `add.Tensor`, and returns all its tensors. Without a namespace it is ATen's. */
export function callAll(operator: string, positional: Argument[], named: Record<string, Argument> = {}): Tensor[] {
  const [name, overload = ""] = operator.split(".");
  const keywords = Object.fromEntries(Object.entries(named).map(([key, value]) => [key, lower(value)]));
  return bridge()
    .call(name.includes("::") ? name : `aten::${name}`, overload, positional.map(lower), keywords)
    .map((handle) => new Tensor(handle));
}

export function call(operator: string, positional: Argument[], named?: Record<string, Argument>): Tensor {
  return callAll(operator, positional, named)[0];
}

export function tensor(values: Float32Array | Int32Array, device: string, shape = [values.length]): Tensor {
  const onHost = new Tensor(
    bridge().fromArray(values, shape, values instanceof Int32Array ? DTYPES.int32 : DTYPES.fp32),
  );
  if (device === "cpu") return onHost;
  // A blocking copy would wait for all the work that CUDA has queued.
  const moved = call("_to_copy", [onHost], { device, non_blocking: device.startsWith("cuda") });
  onHost.release();
  return moved;
}

/** Makes a tensor a leaf on which gradients gather. */
export function requireGrad(parameter: Tensor): void {
  bridge().requireGrad(parameter.handle);
}

/** Adds the gradient of a scalar to every leaf that it depends on. */
export function backward(loss: Tensor): void {
  bridge().backward(loss.handle);
}

/** The gradient gathered so far. The leaf starts again from nothing. */
export function takeGrad(parameter: Tensor): Tensor {
  return new Tensor(bridge().takeGrad(parameter.handle));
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
