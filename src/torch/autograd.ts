import { bridge } from "./bridge.js";
import { Tensor } from "./tensor.js";

/** Makes a tensor a leaf on which gradients gather. */
export function requireGrad(parameter: Tensor): void {
  bridge.requireGrad(parameter.handle);
}

/** Adds the gradient of a scalar to every leaf that it depends on. */
export function backward(loss: Tensor): void {
  bridge.backward(loss.handle);
}

/** The gradient gathered so far. The leaf starts again from nothing. */
export function takeGrad(parameter: Tensor): Tensor {
  return new Tensor(bridge.takeGrad(parameter.handle));
}

/** Runs `work` without recording a graph. Calls do not nest. */
export function noGrad<T>(work: () => T): T {
  bridge.setGradMode(false);
  try {
    return work();
  } finally {
    bridge.setGradMode(true);
  }
}
