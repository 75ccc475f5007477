import type { Precision } from "../records/run-settings.js";
import * as ops from "../torch/ops.js";
import { call, callAll, DTYPES, type Tensor } from "../torch/tensor.js";

export interface Norm {
  eps: number;
  /** Divides by the root mean square, and subtracts no mean. */
  rms?: boolean;
  /** The norm replaces the residual stream, as in BERT, and does not only feed the next product. */
  normsStream?: boolean;
}

export interface NormOperands extends Norm {
  weight: Tensor;
  bias?: Tensor;
  /** The rate of dropout on the update. */
  dropout: number;
  precision: Precision;
}

export type Activation = keyof typeof ACTIVATIONS;

const ACTIVATIONS = {
  gelu: ops.gelu,
  gelu_tanh: (x: Tensor) => call("gelu", [x], { approximate: "tanh" }),
  silu: (x: Tensor) => call("silu", [x]),
};

/** The work between a block's matrix products. */
export interface Kernels {
  /** Normalises x + dropout(update). Returns the residual stream in fp32, and the norm in `precision`. */
  addNorm(x: Tensor, update: Tensor | undefined, norm: NormOperands): Tensor[];
  /** [n, 2·width] → [n, width]: activation(first half) · second half. */
  gate(x: Tensor, activation: Activation): Tensor;
}

/** For a CPU, in fp32 or bf16: the operators of `native/`. */
export const FUSED: Kernels = {
  addNorm(x, update, { weight, bias, eps, rms = false, normsStream = false, dropout, precision }) {
    const tensors = [x, update ?? null, weight, bias ?? null];
    return callAll("vulnassay::add_norm", [...tensors, eps, rms, normsStream, dropout, DTYPES[precision]]);
  },
  gate: (x, activation) => call("vulnassay::gate", [x, activation]),
};

/** For any device: libtorch's own operators. */
export const PORTABLE: Kernels = {
  addNorm(x, update, { weight, bias, eps, rms, normsStream, dropout, precision }) {
    const sum = update ? ops.add(x, ops.dropout(update, dropout)) : x;
    const { shape } = weight;
    const normed = rms
      ? call("rms_norm", [sum, shape, weight, eps])
      : call("layer_norm", [sum, shape, weight, bias, eps]);
    return [normsStream ? normed : sum, precision === "fp32" ? normed : ops.cast(normed, precision)];
  },
  gate(x, activation) {
    const [first, second] = callAll("chunk", [x, 2, 1]);
    return ops.mul(ACTIVATIONS[activation](first), second);
  },
};
