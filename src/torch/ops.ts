import { call, callAll, DTYPES, type DType, type Tensor } from "./tensor.js";

const elementwise = (name: string) => (x: Tensor) => call(name, [x]);
const arithmetic = (name: string) => (x: Tensor, y: Tensor | number) =>
  call(`${name}.${typeof y === "number" ? "Scalar" : "Tensor"}`, [x, y]);

export const add = arithmetic("add");
const sub = arithmetic("sub");
export const mul = arithmetic("mul");
export const div = arithmetic("div");
export const exp = elementwise("exp");
export const expm1 = elementwise("expm1");
export const softplus = elementwise("softplus");
export const tanh = elementwise("tanh");
export const gelu = elementwise("gelu");
export const sum = elementwise("sum");
export const contiguous = elementwise("contiguous");
export const detach = elementwise("detach");
export const zerosLike = elementwise("zeros_like");
export const reciprocal = elementwise("reciprocal");

export const cast = (x: Tensor, dtype: DType) => call("to.dtype", [x, DTYPES[dtype]]);
export const full = (shape: number[], value: number, device: string) =>
  call("full", [shape, value], { dtype: DTYPES.fp32, device });
export const clampMax = (x: Tensor, max: number) => call("clamp_max", [x, max]);
export const softmax = (x: Tensor) => call("softmax.int", [x, -1]);
export const logSoftmax = (x: Tensor) => call("log_softmax.int", [x, -1]);
export const logSumExp = (x: Tensor) => call("logsumexp", [x, [-1]]);
/** [n, 2] → [n]: the second column less the first. */
export const margin = (x: Tensor) => sub(select(x, 1, 1), select(x, 1, 0));
export const bmm = (x: Tensor, y: Tensor) => call("bmm", [x, y]);
export const linear = (x: Tensor, weight: Tensor, bias: Tensor) => call("linear", [x, weight, bias]);
export const layerNorm = (x: Tensor, weight: Tensor, bias: Tensor, eps: number) =>
  call("layer_norm", [x, weight.shape, weight, bias, eps]);
/** The row `paddingIndex` gets no gradient; −1 names none. */
export const embedding = (table: Tensor, ids: Tensor, paddingIndex: number) =>
  call("embedding", [table, ids, paddingIndex]);
export const dropout = (x: Tensor, p: number) => (p > 0 ? call("vulnassay::dropout", [x, p]) : x);

export const reshape = (x: Tensor, shape: number[]) => call("reshape", [x, shape]);
export const transpose = (x: Tensor, a: number, b: number) => call("transpose.int", [x, a, b]);
export const select = (x: Tensor, dim: number, index: number) => call("select.int", [x, dim, index]);
export const takeRows = (x: Tensor, rows: Tensor) => call("index_select", [x, 0, rows]);
export const splitRows = (x: Tensor, sizes: readonly number[]) => callAll("split_with_sizes", [x, sizes]);
export const unbind = (x: Tensor, dim: number) => callAll("unbind.int", [x, dim]);
export const cat = (parts: readonly Tensor[]) => call("cat", [parts]);
export const stack = (parts: readonly Tensor[]) => call("stack", [parts]);
export const copyInto = (target: Tensor, source: Tensor) => call("copy_", [target, source]);
