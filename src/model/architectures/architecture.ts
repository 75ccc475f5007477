import type { z } from "zod";
import type { Pooling } from "../../records/run-record.js";
import type { Remedies } from "../../records/run-settings.js";
import type { Tokenizer } from "../../tokenizer/tokenizer.js";
import type { SpecialTokens } from "../../tokenizer/windows.js";
import type { Tensor } from "../../torch/tensor.js";
import type { Attend } from "../attention.js";
import type { DeviceBatch } from "../device-batch.js";
import type { Kernels, Norm } from "../kernels.js";
import type { Parameters } from "./parameters.js";

/** What every architecture's config has. It is plain data, since it is sent to the worker. */
export interface EncoderConfig {
  /** The `model_type` of config.json. */
  family: string;
  vocabSize: number;
  hiddenSize: number;
  layers: number;
  headSize: number;
  padTokenId: number;
  /** Its attention adds a bias to the scores. */
  biasedAttention?: boolean;
  /** It scores every token for `--objective lines`, and has no classifier of whole texts. */
  scoresLines?: boolean;
  /** config.json as read. */
  json: Record<string, unknown>;
}

/** One pass of an open model over one batch. Layers are named as `parameters` declared them. */
export interface Pass extends Pick<Kernels, "gate"> {
  batch: DeviceBatch;
  attend: Attend;
  /** A rate of dropout: `p` in training, else 0. */
  rate(p: number): number;
  /** Rows of a table, in fp32. The row `paddingIndex` gets no gradient. */
  lookUp(table: string, ids: Tensor, paddingIndex?: number): Tensor;
  /** Applies a linear layer and its adapter, if any. x is in the model's precision, or in fp32 in the classifier. */
  linear(layer: string, x: Tensor): Tensor;
  /** Normalises x + dropout(update, p). Returns the fp32 residual stream, and the norm in the model's precision. */
  addNorm(layer: string, norm: Norm, x: Tensor, update?: Tensor, p?: number): Stream;
  /** The same norm, in fp32. */
  finalNorm(layer: string, norm: Norm, x: Tensor, update?: Tensor, p?: number): Tensor;
  /** Values that are sent to the device once for the model. */
  constant(name: string, values: () => Float32Array | Int32Array): Tensor;
  /** Casts x to the model's precision. */
  lowered(x: Tensor): Tensor;
}

/** All that one block hands to the next. A block can be computed again from it. */
export type Stream = Tensor[];

/** One kind of network. Only its last four functions may touch tensors: the rest also runs with no engine. */
export interface Architecture<Config extends EncoderConfig = EncoderConfig> {
  /** The class that transformers loads a saved model as. */
  className: string;
  /** The class of the body alone. */
  bodyClassName: string;
  /** The settings that change what is computed, each with the values that are computed exactly. */
  supported: Record<string, unknown[]>;
  configSchema: z.ZodType<Omit<Config, "json">>;
  /** The config.json of a model of 2 layers and width 64, with no dropout, whose logits are of order 1. */
  miniature: Record<string, unknown>;
  /** The longest input, counting special tokens. */
  maxInputLength(config: Config): number;
  /** The `--max-length` that it gets when none is given. */
  defaultInputLength(config: Config): number;
  /** By default the tokenizer's own, with no prefix. Null where the vocabulary lacks the prefix. */
  specialTokens?(tokenizer: Tokenizer, prefix: Remedies["prefix"]): SpecialTokens | null;
  /** The position of each token of one segment; by default 0, 1, 2 and so on. */
  positions?(config: Config, ids: Int32Array): Int32Array;
  /** Which of the last block's outputs the classifier reads. */
  pooling(config: Config): Pooling;
  /** The token of one segment that `takePooled` takes; by default the first. */
  pooledToken?(config: Config, ids: Int32Array): number;
  parameters(config: Config): Parameters;
  /** The name of the parameter that a checkpoint holds under this key. */
  parameterName(key: string): string;
  embed(config: Config, pass: Pass): Stream;
  block(config: Config, pass: Pass, layer: number, stream: Stream): Stream;
  /** transformers' `last_hidden_state`, in fp32. It has every token where the config `scoresLines`. */
  hiddenStates(config: Config, pass: Pass, stream: Stream): Tensor;
  /** The logits of each segment, [segments, 2]. */
  classify(config: Config, pass: Pass, stream: Stream): Tensor;
}
