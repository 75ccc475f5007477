import { call, callAll, DTYPES, type DType, release, scoped, type Tensor } from "./tensor.js";

const elementwise = (name: string) => (x: Tensor) => call(name, [x]);
const arithmetic = (name: string) => (x: Tensor, y: Tensor | number) =>
  call(`${name}.${typeof y === "number" ? "Scalar" : "Tensor"}`, [x, y]);

export const add = arithmetic("add");
export const sub = arithmetic("sub");
export const mul = arithmetic("mul");
export const div = arithmetic("div");
export const exp = elementwise("exp");
export const expm1 = elementwise("expm1");
export const softplus = elementwise("softplus");
export const tanh = elementwise("tanh");
export const gelu = elementwise("gelu");
export const relu = elementwise("relu");
export const sum = elementwise("sum");
export const detach = elementwise("detach");
export const zerosLike = elementwise("zeros_like");

export const cast = (x: Tensor, dtype: DType) => call("to.dtype", [x, DTYPES[dtype]]);
export const full = (shape: number[], value: number, device: string) =>
  call("full", [shape, value], { dtype: DTYPES.fp32, device });
export const empty = (shape: number[], dtype: DType, device: string) =>
  call("empty.memory_format", [shape], { dtype: DTYPES[dtype], device });
/** start, start + 1, …, end − 1. */
export const range = (start: number, end: number, device: string) =>
  call("arange.start", [start, end], { dtype: DTYPES.int32, device });
export const logSoftmax = (x: Tensor) => call("log_softmax.int", [x, -1]);
export const logSumExp = (x: Tensor) => call("logsumexp", [x, [-1]]);
/** [n, 2] → [n]: the second column less the first. */
export const margin = (x: Tensor) => sub(select(x, 1, 1), select(x, 1, 0));
export const linear = (x: Tensor, weight: Tensor, bias?: Tensor) => call("linear", [x, weight, bias]);
export const dropout = (x: Tensor, p: number) => (p > 0 ? call("vulnassay::dropout", [x, p]) : x);

export const reshape = (x: Tensor, shape: number[]) => call("reshape", [x, shape]);
export const transpose = (x: Tensor, a: number, b: number) => call("transpose.int", [x, a, b]);
export const select = (x: Tensor, dim: number, index: number) => call("select.int", [x, dim, index]);
export const narrow = (x: Tensor, dim: number, start: number, size: number) => call("narrow", [x, dim, start, size]);
export const takeRows = (x: Tensor, rows: Tensor) => call("index_select", [x, 0, rows]);
/** [n, d] → [bags, d]: the mean of each bag of `rows`, where bag b begins at `starts[b]`. Its sums come in a fixed order. */
export const meanOfRows = (x: Tensor, rows: Tensor, starts: Tensor) =>
  call("embedding_bag", [x, rows, starts], { mode: 1 });
export const split = (x: Tensor, sizes: readonly number[], dim = 0) => callAll("split_with_sizes", [x, sizes, dim]);
export const cat = (parts: readonly Tensor[], dim = 0) => call("cat", [parts, dim]);
export const stack = (parts: readonly Tensor[]) => call("stack", [parts]);
export const copyInto = (target: Tensor, source: Tensor) => call("copy_", [target, source]);

/** Copies each source into its target, in the target's type, in one call. */
export function copyAll(targets: readonly Tensor[], sources: readonly Tensor[]): void {
  if (targets.length > 0) callAll("_foreach_copy_", [targets, sources]);
}

/** Keeps each x between two integers. The bridge passes a number as a float, which would make the result one. */
export const clampIndex = (x: Tensor, least: number, most: number) => cast(call("clamp", [x, least, most]), "int32");

/** The values of some tensors, end to end, in one wait for the device. It releases them. */
export function readAll(tensors: readonly Tensor[]): Float32Array {
  const values = scoped(() => cat(tensors.map((x) => reshape(x, [-1]))).toFloats());
  release(tensors);
  return values;
}
