import type { Precision } from "../records/run-settings.js";
import { RunError } from "../support/errors.js";
import type { DeviceInfo } from "../torch/open-device.js";
import * as ops from "../torch/ops.js";
import { call, callAll, type Tensor } from "../torch/tensor.js";
import type { Upload } from "../torch/upload.js";
import type { DeviceBatch } from "./device-batch.js";

/** One layer's attention: softmax(scale · q·kᵀ + bias)·v within each segment. */
export interface AttentionLayer {
  heads: number;
  /** Each key head, with its value head, serves heads / keyHeads query heads in a row. */
  keyHeads: number;
  headSize: number;
  scale: number;
  /** The rate of dropout on the weights. */
  dropout: number;
  /** A token does not attend to later tokens. */
  causal?: boolean;
  /** A token attends to this many tokens on each side. */
  window?: number;
  /** Rotary positions: the angle, for each step of position, of each pair (i, i + headSize / 2). */
  frequencies?: Tensor; // [headSize / 2]
  /** By key position − query position, from 1 − longest to longest − 1. */
  bias?: Tensor; // [heads, 2·longest − 1]
  /** Only the tokens that the classifier reads need a result. */
  pooledOnly?: boolean;
}

/** q, k and v side by side, [tokens, (heads + 2·keyHeads)·headSize] → [tokens or segments, heads·headSize]. */
export type Attend = (qkv: Tensor, layer: AttentionLayer) => Tensor;

/** Prepares attention for one batch, for all its layers to share. */
type AttentionKind = (batch: DeviceBatch, upload: Upload, precision: Precision) => Attend;

/** The cosines and sines of each position's angles, [longest, headSize / 2]. */
function angles(batch: DeviceBatch, frequencies: Tensor): Tensor[] {
  const turns = call("outer", [ops.cast(ops.range(0, batch.packed.longest, batch.device), "fp32"), frequencies]);
  return [call("cos", [turns]), call("sin", [turns])];
}

/** For a CPU: `native/attention.h`. */
const perSegment: AttentionKind = (batch) => (qkv, layer) => {
  const { lengths, longest, pooled } = batch.packed;
  const { heads, keyHeads, scale, dropout, causal, window = longest, frequencies, bias = null } = layer;
  const [cos, sin] = frequencies ? batch.once(frequencies, () => angles(batch, frequencies)) : [null, null];
  const [asking, after] = [layer.pooledOnly ? pooled : [], causal ? 0 : window];
  const layout = [lengths, asking, heads, keyHeads, window, after];
  return call("vulnassay::attend", [qkv, ...layout, scale, dropout, cos, sin, bias]);
};

/** q, k and v as [tokens, heads + 2·keyHeads, headSize], with q and k turned to their positions. */
function turned(batch: DeviceBatch, qkv: Tensor, layer: AttentionLayer, precision: Precision): Tensor {
  const { heads, keyHeads, headSize, frequencies } = layer;
  const byHead = ops.reshape(qkv, [-1, heads + 2 * keyHeads, headSize]);
  if (!frequencies) return byHead;
  const [cos, signedSin] = batch.once(frequencies, () => {
    const [cos, sin] = angles(batch, frequencies).map((values) => ops.takeRows(values, batch.positions()));
    const halves = [ops.cat([cos, cos], 1), ops.cat([ops.mul(sin, -1), sin], 1)];
    return halves.map((values) => ops.reshape(values, [-1, 1, headSize]));
  });
  const [qk, v] = ops.split(byHead, [heads + keyHeads, keyHeads], 1);
  const rotated = call("addcmul", [ops.mul(qk, cos), call("roll", [qk, [headSize / 2], [2]]), signedSin]); // in fp32
  return ops.cat([ops.cast(rotated, precision), v], 1);
}

/** For a GPU that has it: one kernel over the packed tokens. It takes no bias. */
const flash: AttentionKind = (batch, _, precision) => (qkv, layer) => {
  const { heads, keyHeads, headSize, scale, dropout, causal = false, window } = layer;
  const [q, k, v] = ops.split(turned(batch, qkv, layer, precision), [heads, keyHeads, keyHeads], 1);
  const [starts, { longest }] = [batch.starts(), batch.packed];
  const named = { scale, window_size_left: window, window_size_right: window };
  const operands = [q, k, v, starts, starts, longest, longest, dropout, causal, false];
  const context = call("_flash_attention_forward", operands, named);
  const flat = ops.reshape(context, [-1, heads * headSize]);
  return layer.pooledOnly ? batch.takePooled(flat) : flat;
};

/**
 * Under a window, queries go in runs of 2·window packed tokens, each with the 4·window keys around it, so that the
 * cost is linear in length. Gives the token in each query's slot and each key's, and which keys each query sees.
 */
function runsOf(batch: DeviceBatch, window: number): Tensor[] {
  const [tokens, run] = [batch.packed.ids.length, 2 * window];
  const slots = Math.ceil(tokens / run) * run;
  const around = call("unfold", [ops.range(-window, slots + window, batch.device), 0, 2 * run, run]); // [runs, 2·run]
  const wanted = [ops.range(0, slots, batch.device), ops.reshape(around, [-1])];
  const [queries, keys] = wanted.map((places) => ops.clampIndex(places, 0, tokens - 1));
  const down = (x: Tensor) => ops.reshape(x, [-1, 1, run, 1]);
  const across = (x: Tensor) => ops.reshape(x, [-1, 1, 1, 2 * run]);
  const segmentOf = (places: Tensor) => ops.takeRows(batch.segmentOfToken(), places);
  const sees = [
    across(call("eq.Tensor", [keys, wanted[1]])),
    call("eq.Tensor", [down(segmentOf(queries)), across(segmentOf(keys))]),
    call("le.Scalar", [call("abs", [ops.sub(down(queries), across(keys))]), window]),
  ].reduce((a, b) => call("logical_and", [a, b]));
  return [queries, keys, sees];
}

/** CUDA's kernel counts its random numbers in 32 bits. Past this, forward and backward would drop different weights. */
const MAX_DROPPED_WEIGHTS = 2 ** 31;

/** For any other device: pads to the longest segment, for attention alone. */
const padded: AttentionKind = (batch, upload, precision) => {
  const { lengths, longest, starts, ids } = batch.packed;
  const tokenOfSlot = new Int32Array(lengths.length * longest);
  const slotOfToken = new Int32Array(ids.length);
  const hidden = new Float32Array(tokenOfSlot.length).fill(Number.NEGATIVE_INFINITY);
  for (const [segment, length] of lengths.entries()) {
    for (let offset = 0; offset < longest; offset++) {
      tokenOfSlot[segment * longest + offset] = starts[segment] + (offset % length);
      if (offset < length) slotOfToken[starts[segment] + offset] = segment * longest + offset;
    }
    hidden.fill(0, segment * longest, segment * longest + length);
  }
  const [toSlots, toTokens] = [upload.add(tokenOfSlot), upload.add(slotOfToken)];
  const padding = upload.add(hidden, [lengths.length, 1, 1, longest]);

  /** Padding comes after a segment's tokens, so causal attention needs no mask. */
  function maskOf({ causal, bias }: AttentionLayer): Tensor | null {
    if (causal) return null;
    const [mask] = batch.once(padding, () => [ops.cast(padding(), precision)]);
    if (!bias) return mask;
    const byPair = call("flip", [call("unfold", [bias, 1, longest, 1]), [1]]); // [heads, longest, longest]
    return ops.add(mask, ops.cast(byPair, precision));
  }

  return (qkv, layer) => {
    const { heads, keyHeads, headSize, scale, dropout, causal = false, window = longest } = layer;
    const all = turned(batch, qkv, layer, precision);
    /** [tokens, count, d] → [groups, count, size, d] */
    const grouped = (x: Tensor, slots: Tensor, size: number, count: number) =>
      ops.transpose(ops.reshape(ops.takeRows(x, slots), [-1, size, count, headSize]), 1, 2);
    const attend = (q: Tensor, keysAndValues: Tensor[], mask: Tensor | null) => {
      const [k, v] = keysAndValues.map((x) =>
        keyHeads < heads ? call("repeat_interleave.self_int", [x, heads / keyHeads, 1]) : x,
      );
      const context = call("scaled_dot_product_attention", [q, k, v, mask, dropout, causal], { scale });
      return ops.reshape(ops.transpose(context, 1, 2), [-1, heads * headSize]);
    };

    let context: Tensor;
    if (window < longest - 1) {
      const [queries, keys, sees] = batch.once(window, () => runsOf(batch, window));
      const [q, kv] = ops.split(all, [heads, 2 * keyHeads], 1);
      const keysAndValues = callAll("chunk", [grouped(kv, keys, 4 * window, 2 * keyHeads), 2, 1]);
      context = ops.narrow(attend(grouped(q, queries, 2 * window, heads), keysAndValues, sees), 0, 0, ids.length);
    } else {
      const weights = lengths.length * heads * longest ** 2;
      if (dropout > 0 && batch.device.startsWith("cuda") && weights > MAX_DROPPED_WEIGHTS) {
        throw new RunError(
          `Padded attention with dropout cannot train on a row of ${longest} tokens. Lower --max-length.`,
        );
      }
      const slots = grouped(all, toSlots(), longest, heads + 2 * keyHeads);
      const [q, ...keysAndValues] = ops.split(slots, [heads, keyHeads, keyHeads], 1);
      context = ops.takeRows(attend(q, keysAndValues, maskOf(layer)), toTokens());
    }
    return layer.pooledOnly ? batch.takePooled(context) : context;
  };
};

export const ATTENTION = { "per-segment": perSegment, flash, padded };
export type AttentionName = keyof typeof ATTENTION;

export function chooseAttention(
  device: DeviceInfo,
  precision: Precision,
  { headSize, biasedAttention }: { headSize: number; biasedAttention?: boolean },
): AttentionName {
  if (device.name === "cpu") return precision === "fp16" ? "padded" : "per-segment";
  const fits = precision !== "fp32" && headSize % 8 === 0 && headSize <= 128 && !biasedAttention;
  return device.flashAttention && fits ? "flash" : "padded";
}
