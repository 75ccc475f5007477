import { z } from "zod";
import * as ops from "../../torch/ops.js";
import { call, type Tensor } from "../../torch/tensor.js";
import type { Architecture, EncoderConfig, Pass } from "./architecture.js";
import { rate, size, tokenId } from "./config-fields.js";
import { ParameterList } from "./parameters.js";

const GATES = { relu: null, "gated-gelu": "gelu_tanh", "gated-silu": "silu" } as const;

/** Defaults are transformers'. */
const configSchema = z
  .object({
    vocab_size: size.default(32128),
    d_model: size.default(512),
    d_kv: size.default(64),
    d_ff: size.default(2048),
    num_layers: size.default(6),
    num_heads: size.default(8),
    relative_attention_num_buckets: size.min(4).default(32),
    relative_attention_max_distance: size.default(128),
    dropout_rate: rate.default(0.1),
    classifier_dropout: rate.default(0),
    layer_norm_epsilon: z.number().positive().default(1e-6),
    feed_forward_proj: z.enum(["relu", "gated-gelu", "gated-silu"]).default("relu"),
    dense_act_fn: z.string().optional(),
    pad_token_id: tokenId.default(0),
  })
  .refine(
    ({ feed_forward_proj, dense_act_fn }) =>
      !dense_act_fn || dense_act_fn === feed_forward_proj.replace("gated-gelu", "gelu_new").replace("gated-", ""),
    "dense_act_fn is not the activation that feed_forward_proj names",
  )
  .transform((config) => ({
    ...config,
    family: "t5",
    vocabSize: config.vocab_size,
    hiddenSize: config.d_model,
    layers: config.num_layers,
    headSize: config.d_kv,
    padTokenId: config.pad_token_id,
    biasedAttention: true as boolean | undefined,
    gate: GATES[config.feed_forward_proj],
  }));

type Config = EncoderConfig & z.output<typeof configSchema>;

const CLASSIFIER = /^classifier\./;
const BIAS_TABLE = "encoder.block.0.layer.0.SelfAttention.relative_attention_bias";

/**
 * T5's encoder alone, with a linear layer on the mean of its outputs. That is the mean of the logits of
 * T5ForTokenClassification, transformers' only class with a classifier and no decoder.
 * A stream is the residual, [tokens, hidden], and the last block's update, which the next norm adds to it.
 */
export const T5: Architecture<Config> = {
  className: "T5ForTokenClassification",
  bodyClassName: "T5EncoderModel",
  supported: { feed_forward_proj: Object.keys(GATES), is_decoder: [false] },
  configSchema,
  miniature: { d_model: 64, d_kv: 32, d_ff: 128, num_layers: 2, num_heads: 2, dropout_rate: 0 },
  // Relative positions set no limit on the length.
  maxInputLength: () => Number.POSITIVE_INFINITY,
  defaultInputLength: () => 512,
  pooling: () => "mean",
  parameterName: (key) => key.replace(/^transformer\./, "").replace("encoder.embed_tokens.", "shared."),

  parameters({ hiddenSize: hidden, d_ff: inner, num_heads: heads, ...config }) {
    const keyOf = (name: string) => (CLASSIFIER.test(name) ? name : `transformer.${name}`);
    const list = new ParameterList(keyOf, CLASSIFIER, hidden ** -0.5);
    const [width, plain] = [heads * config.headSize, { bias: false }];
    list.table("shared", [config.vocabSize, hidden], "vocabulary", 1);
    list.table(BIAS_TABLE, [config.relative_attention_num_buckets, heads]);
    for (let layer = 0; layer < config.layers; layer++) {
      const [attention, feed] = partsOf(layer);
      const qkv = Object.fromEntries(["q", "k", "v"].map((part) => [`${attention}.SelfAttention.${part}`, width]));
      const gated = Object.fromEntries([0, 1].map((half) => [`${feed}.DenseReluDense.wi_${half}`, inner]));
      list.norm(`${attention}.layer_norm`, hidden, plain);
      // Scores are not divided by √headSize, so q and k start small.
      list.linear(`${attention}.qkv`, hidden, qkv, { ...plain, std: hidden ** -0.5 * config.headSize ** -0.25 });
      list.linear(`${attention}.SelfAttention.o`, width, hidden, plain);
      list.norm(`${feed}.layer_norm`, hidden, plain);
      list.linear(`${feed}.DenseReluDense.wi`, hidden, config.gate ? gated : inner, plain);
      list.linear(`${feed}.DenseReluDense.wo`, inner, hidden, { ...plain, std: inner ** -0.5 });
    }
    list.norm("encoder.final_layer_norm", hidden, plain);
    list.linear("classifier", hidden, 2, { bias: true });
    return list.all;
  },

  embed: (config, pass) => [ops.dropout(pass.lookUp("shared", pass.batch.ids()), pass.rate(config.dropout_rate))],

  block(config, pass, layer, [residual, update]) {
    const { headSize, num_heads: heads, gate } = config;
    const [attention, feed] = partsOf(layer);
    const [norm, dropout] = [{ eps: config.layer_norm_epsilon, rms: true }, pass.rate(config.dropout_rate)];
    const [x, input] = pass.addNorm(`${attention}.layer_norm`, norm, residual, update, dropout);
    const shape = { heads, keyHeads: heads, headSize, scale: 1, dropout, bias: positionBias(config, pass) };
    const context = pass.attend(pass.linear(`${attention}.qkv`, input), shape);
    const attended = pass.linear(`${attention}.SelfAttention.o`, context);
    const [sum, normed] = pass.addNorm(`${feed}.layer_norm`, norm, x, attended, dropout);
    const wide = pass.linear(`${feed}.DenseReluDense.wi`, normed);
    const inner = gate ? pass.gate(wide, gate) : ops.relu(wide); // [tokens, d_ff]
    return [sum, pass.linear(`${feed}.DenseReluDense.wo`, ops.dropout(inner, dropout))];
  },

  hiddenStates(config, pass, [residual, update]) {
    const [norm, dropout] = [{ eps: config.layer_norm_epsilon, rms: true }, pass.rate(config.dropout_rate)];
    return ops.dropout(pass.finalNorm("encoder.final_layer_norm", norm, residual, update, dropout), dropout);
  },

  classify(config, pass, stream) {
    const x = T5.hiddenStates(config, pass, stream);
    return pass.linear("classifier", pass.batch.mean(ops.dropout(x, pass.rate(config.classifier_dropout))));
  },
};

function partsOf(layer: number): string[] {
  return [0, 1].map((part) => `encoder.block.${layer}.layer.${part}`);
}

/** [heads, 2·longest − 1], by key position − query position. Every block reads the first one's table. */
function positionBias(config: Config, pass: Pass): Tensor {
  const { batch } = pass;
  const far = config.relative_attention_max_distance;
  const [buckets] = batch.once(BIAS_TABLE, () => {
    const near = pass.constant("buckets", () =>
      Int32Array.from({ length: 2 * far + 1 }, (_, at) => bucketOf(config, at - far)),
    );
    const places = ops.range(far + 1 - batch.packed.longest, far + batch.packed.longest, batch.device);
    return [ops.takeRows(near, ops.clampIndex(places, 0, 2 * far))];
  });
  return call("contiguous", [ops.transpose(pass.lookUp(BIAS_TABLE, buckets), 0, 1)]);
}

/**
 * Each direction has half of the buckets. Half of those hold one distance each, and the rest widen logarithmically.
 * Rounding as torch does decides the distances that lie on a border.
 */
function bucketOf(config: Config, offset: number): number {
  const { fround, floor, log } = Math;
  const side = floor(config.relative_attention_num_buckets / 2);
  const [exact, distance] = [floor(side / 2), Math.abs(offset)];
  const share = fround(
    fround(log(fround(distance / exact))) / fround(log(config.relative_attention_max_distance / exact)),
  );
  const bucket = distance < exact ? distance : Math.min(side - 1, exact + floor(fround(share * (side - exact))));
  return bucket + (offset > 0 ? side : 0);
}
