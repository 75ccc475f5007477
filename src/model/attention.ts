import type { Precision } from "../records/run-settings.js";
import type { DeviceInfo } from "../torch/open-device.js";
import {
  bmm,
  cast,
  cat,
  contiguous,
  dropout,
  mul,
  reshape,
  softmax,
  splitRows,
  takeRows,
  transpose,
} from "../torch/ops.js";
import { call, type Tensor, tensor } from "../torch/tensor.js";
import type { PackedBatch } from "./packed-batch.js";

/**
 * softmax(q·kᵀ / √d)·v within each segment, with dropout `p` on the weights.
 * k and v are [tokens, heads, d]. q and the result are too, or [segments, heads, d] when only first tokens ask.
 */
export type Attend = (q: Tensor, k: Tensor, v: Tensor, p: number) => Tensor;

/** Prepares attention for one batch, for all its layers to share. */
type AttentionKind = (batch: PackedBatch, device: string) => Attend;

/** For a CPU: one segment at a time, which also keeps its weights in cache. */
const perSegment: AttentionKind =
  ({ lengths }) =>
  (q, k, v, p) => {
    const [queries, , size] = q.shape;
    const queryLengths = queries === lengths.length ? lengths.map(() => 1) : lengths;
    // A product takes the transpose of a contiguous operand as it is, and would copy a strided one at each use.
    const byHead = (x: Tensor, sizes: number[]) => splitRows(x, sizes).map((part) => contiguous(transpose(part, 0, 1))); // [heads, n, d]
    const [qs, ks, vs] = [byHead(mul(q, size ** -0.5), queryLengths), byHead(k, lengths), byHead(v, lengths)];
    const contexts = qs.map((query, index) => {
      const scores = bmm(query, transpose(ks[index], 1, 2)); // [heads, n, n]
      const weights = softmax(scores);
      const kept = dropout(weights, p);
      const context = bmm(kept, vs[index]); // [heads, n, d]
      for (const large of [scores, weights, kept]) large.release();
      return transpose(context, 0, 1);
    });
    return cat(contexts);
  };

/** For a GPU that has it: one kernel over the packed tokens. */
const flash: AttentionKind = ({ lengths, starts }, device) => {
  const longest = Math.max(...lengths);
  const keyStarts = tensor(starts, device);
  const firstTokenStarts = tensor(
    starts.map((_, index) => index),
    device,
  );
  return (q, k, v, p) => {
    const [queryStarts, longestQuery] = q.shape[0] === lengths.length ? [firstTokenStarts, 1] : [keyStarts, longest];
    return call("_flash_attention_forward", [q, k, v, queryStarts, keyStarts, longestQuery, longest, p, false, false]);
  };
};

/** For any other GPU: pads to the longest segment, for attention alone. */
const padded: AttentionKind = ({ lengths, starts, ids }, device) => {
  const [segments, longest] = [lengths.length, Math.max(...lengths)];
  const tokenOfSlot = new Int32Array(segments * longest);
  const slotOfToken = new Int32Array(ids.length);
  const filled = new Int32Array(segments * longest);
  for (const [segment, length] of lengths.entries()) {
    for (let offset = 0; offset < length; offset++) {
      const [slot, token] = [segment * longest + offset, starts[segment] + offset];
      tokenOfSlot[slot] = token;
      slotOfToken[token] = slot;
      filled[slot] = 1;
    }
  }
  const [toSlots, toTokens] = [tensor(tokenOfSlot, device), tensor(slotOfToken, device)];
  const mask = cast(tensor(filled, device, [segments, 1, 1, longest]), "bool");
  return (q, k, v, p) => {
    const [queries, heads, size] = q.shape;
    const firstOnly = queries === segments;
    const byHead = (x: Tensor) => transpose(reshape(x, [segments, -1, heads, size]), 1, 2); // [segments, heads, n, d]
    const pad = (x: Tensor) => byHead(takeRows(x, toSlots));
    const context = call("scaled_dot_product_attention", [firstOnly ? byHead(q) : pad(q), pad(k), pad(v), mask, p]);
    const slots = reshape(transpose(context, 1, 2), [-1, heads, size]);
    return firstOnly ? slots : takeRows(slots, toTokens);
  };
};

export const ATTENTION = { "per-segment": perSegment, flash, padded };
export type AttentionName = keyof typeof ATTENTION;

export function chooseAttention(device: DeviceInfo, precision: Precision, headSize: number): AttentionName {
  if (device.name === "cpu") return "per-segment";
  return device.flashAttention && precision !== "fp32" && headSize % 8 === 0 && headSize <= 128 ? "flash" : "padded";
}
