import { z } from "zod";
import * as ops from "../../torch/ops.js";
import type { Architecture, EncoderConfig } from "./architecture.js";
import { HEADS_DIVIDE_WIDTH, MINIATURE, rate, size, tokenId } from "./config-fields.js";
import { ParameterList } from "./parameters.js";
import { frequenciesOf, readRotary, rotarySettings } from "./rotary.js";

const layerType = z.enum(["full_attention", "sliding_attention"]);

/** Defaults are transformers'. */
const configSchema = z
  .object({
    vocab_size: size.default(50368),
    hidden_size: size.default(768),
    intermediate_size: size.default(1152),
    num_hidden_layers: size.default(22),
    num_attention_heads: size.default(12),
    max_position_embeddings: size.default(8192),
    initializer_range: z.number().nonnegative().default(0.02),
    norm_eps: z.number().positive().default(1e-5),
    pad_token_id: tokenId.default(50283),
    norm_bias: z.boolean().default(false),
    attention_bias: z.boolean().default(false),
    mlp_bias: z.boolean().default(false),
    classifier_bias: z.boolean().default(false),
    local_attention: size.min(2).default(128),
    global_attn_every_n_layers: size.default(3),
    layer_types: z.array(layerType).nullish(),
    global_rope_theta: z.number().default(160_000),
    local_rope_theta: z.number().default(10_000),
    rope_parameters: z.partialRecord(layerType, rotarySettings.nullish()).nullish(),
    rope_scaling: rotarySettings.nullish(),
    embedding_dropout: rate.default(0),
    attention_dropout: rate.default(0),
    mlp_dropout: rate.default(0),
    classifier_dropout: rate.default(0),
    classifier_pooling: z.enum(["cls", "mean"]).default("cls"),
  })
  .refine(...HEADS_DIVIDE_WIDTH)
  .refine(
    (config) => !config.layer_types || config.layer_types.length === config.num_hidden_layers,
    "layer_types does not have num_hidden_layers entries",
  )
  .transform((config, context) => {
    const rotary = (type: z.output<typeof layerType>, rope_theta: number) =>
      readRotary({ ...config.rope_parameters?.[type], ...config.rope_scaling }, { rope_theta }, context);
    return {
      ...config,
      family: "modernbert",
      vocabSize: config.vocab_size,
      hiddenSize: config.hidden_size,
      layers: config.num_hidden_layers,
      headSize: config.hidden_size / config.num_attention_heads,
      padTokenId: config.pad_token_id,
      rotary: {
        full_attention: rotary("full_attention", config.global_rope_theta),
        sliding_attention: rotary("sliding_attention", config.local_rope_theta),
      },
    };
  });

type Config = EncoderConfig & z.output<typeof configSchema>;

const CLASSIFIER = /^(head|classifier)\./;

/** A stream is the residual, [tokens, hidden], and the last block's update, which the next norm adds to it. */
export const MODERNBERT: Architecture<Config> = {
  className: "ModernBertForSequenceClassification",
  bodyClassName: "ModernBertModel",
  supported: {
    hidden_activation: ["gelu", "gelu_python"],
    classifier_activation: ["gelu", "gelu_python"],
    head_dim: [null],
    sliding_window: [null],
    is_causal: [false],
    causal_mask: [false],
  },
  configSchema,
  miniature: { ...MINIATURE, local_attention: 32, pad_token_id: 1 },
  maxInputLength: (config) => config.max_position_embeddings,
  defaultInputLength: () => 8192,
  pooling: (config) => (config.classifier_pooling === "mean" ? "mean" : "first"),
  parameterName: (key) => key.replace(/^model\./, ""),

  parameters(config) {
    const { hiddenSize: hidden, intermediate_size: inner, initializer_range: std } = config;
    const list = new ParameterList((name) => (CLASSIFIER.test(name) ? name : `model.${name}`), CLASSIFIER, std);
    const norm = (name: string) => list.norm(name, hidden, { bias: config.norm_bias });
    const outStd = std / Math.sqrt(2 * config.layers);
    list.table("embeddings.tok_embeddings", [config.vocabSize, hidden], "vocabulary");
    norm("embeddings.norm");
    for (let layer = 0; layer < config.layers; layer++) {
      if (layer > 0) norm(`layers.${layer}.attn_norm`);
      list.linear(`layers.${layer}.attn.Wqkv`, hidden, 3 * hidden, { bias: config.attention_bias });
      list.linear(`layers.${layer}.attn.Wo`, hidden, hidden, { bias: config.attention_bias, std: outStd });
      norm(`layers.${layer}.mlp_norm`);
      list.linear(`layers.${layer}.mlp.Wi`, hidden, 2 * inner, { bias: config.mlp_bias });
      list.linear(`layers.${layer}.mlp.Wo`, inner, hidden, { bias: config.mlp_bias, std: outStd });
    }
    norm("final_norm");
    list.linear("head.dense", hidden, hidden, { bias: config.classifier_bias, std: outStd });
    norm("head.norm");
    list.linear("classifier", hidden, 2, { bias: true, std: hidden ** -0.5 });
    return list.all;
  },

  embed(config, pass) {
    const words = pass.lookUp("embeddings.tok_embeddings", pass.batch.ids(), config.padTokenId);
    const normed = pass.finalNorm("embeddings.norm", { eps: config.norm_eps }, words);
    return [ops.dropout(normed, pass.rate(config.embedding_dropout))];
  },

  block(config, pass, layer, [residual, update]) {
    const { headSize, num_attention_heads: heads } = config;
    const { layer_types: types, global_attn_every_n_layers: every } = config;
    const reach = types?.[layer] ?? (layer % every === 0 ? "full_attention" : "sliding_attention");
    const [name, norm] = [`layers.${layer}`, { eps: config.norm_eps }];
    const [x, input] =
      layer === 0 ? [residual, pass.lowered(residual)] : pass.addNorm(`${name}.attn_norm`, norm, residual, update);
    const dropout = pass.rate(config.attention_dropout);
    const pooledOnly = !config.scoresLines && config.classifier_pooling === "cls" && layer === config.layers - 1;
    const context = pass.attend(pass.linear(`${name}.attn.Wqkv`, input), {
      heads,
      keyHeads: heads,
      headSize,
      scale: headSize ** -0.5,
      dropout,
      window: reach === "sliding_attention" ? Math.floor(config.local_attention / 2) : undefined,
      frequencies: pass.constant(reach, () => frequenciesOf(config.rotary[reach], headSize)),
      pooledOnly,
    });
    const [asking, attended] = [pooledOnly ? pass.batch.takePooled(x) : x, pass.linear(`${name}.attn.Wo`, context)];
    const [sum, normed] = pass.addNorm(`${name}.mlp_norm`, norm, asking, attended, dropout);
    const inner = pass.gate(pass.linear(`${name}.mlp.Wi`, normed), "gelu"); // [n, intermediate]
    return [sum, pass.linear(`${name}.mlp.Wo`, ops.dropout(inner, pass.rate(config.mlp_dropout)))];
  },

  hiddenStates: (config, pass, [residual, update]) =>
    pass.finalNorm("final_norm", { eps: config.norm_eps }, residual, update),

  classify(config, pass, stream) {
    const norm = { eps: config.norm_eps };
    const x = MODERNBERT.hiddenStates(config, pass, stream);
    const pooled = config.classifier_pooling === "mean" ? pass.batch.mean(x) : x; // [segments, hidden]
    const features = pass.finalNorm("head.norm", norm, ops.gelu(pass.linear("head.dense", pooled)));
    return pass.linear("classifier", ops.dropout(features, pass.rate(config.classifier_dropout)));
  },
};
