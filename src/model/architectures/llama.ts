import { z } from "zod";
import type { Architecture, EncoderConfig } from "./architecture.js";
import { MINIATURE, rate, size, tokenId } from "./config-fields.js";
import { ParameterList } from "./parameters.js";
import { frequenciesOf, readRotary, rotarySettings } from "./rotary.js";

/** Defaults are transformers'. The sizes have none here, since save_pretrained always writes them. */
const configSchema = z
  .object({
    model_type: z.enum(["llama", "qwen2"]),
    vocab_size: size,
    hidden_size: size,
    intermediate_size: size,
    num_hidden_layers: size,
    num_attention_heads: size,
    max_position_embeddings: size,
    num_key_value_heads: size.nullish(),
    head_dim: size.nullish(),
    initializer_range: z.number().nonnegative().default(0.02),
    rms_norm_eps: z.number().positive().default(1e-6),
    attention_bias: z.boolean().default(false),
    mlp_bias: z.boolean().default(false),
    attention_dropout: rate.nullish(),
    layer_types: z.array(z.literal("full_attention", 'only "full_attention" is supported')).nullish(),
    rope_theta: z.number().default(10_000),
    rope_parameters: rotarySettings.nullish(),
    rope_scaling: rotarySettings.nullish(),
    pad_token_id: z.int().nullish(),
    eos_token_id: z.union([tokenId, z.array(tokenId)]).nullish(),
  })
  .refine(
    (config) => config.num_attention_heads % (config.num_key_value_heads ?? 1) === 0,
    "num_attention_heads is not a multiple of num_key_value_heads",
  )
  .transform((config, context) => {
    const { rope_theta, max_position_embeddings: original_max_position_embeddings, model_type: family } = config;
    const scaling = config.rope_scaling ?? config.rope_parameters ?? {};
    return {
      ...config,
      family,
      vocabSize: config.vocab_size,
      hiddenSize: config.hidden_size,
      layers: config.num_hidden_layers,
      headSize: config.head_dim ?? Math.floor(config.hidden_size / config.num_attention_heads),
      keyHeads: config.num_key_value_heads ?? config.num_attention_heads,
      // Few decoders have a padding token. The usual stand-in is the one that ends a text.
      padTokenId: [config.pad_token_id, config.eos_token_id].flat().find((id) => (id ?? -1) >= 0) ?? 0,
      rotary: readRotary(scaling, { rope_theta, original_max_position_embeddings }, context),
      biases: {
        qkv: family === "qwen2" || config.attention_bias,
        output: family === "llama" && config.attention_bias,
        mlp: family === "llama" && config.mlp_bias,
      },
    };
  });

type Config = EncoderConfig & z.output<typeof configSchema>;

const CLASSIFIER = /^score\./;

/**
 * A decoder that classifies its last token, the only one that has seen the whole text.
 * A stream is the residual, [tokens, hidden], and the last block's update, which the next norm adds to it.
 */
export const LLAMA: Architecture<Config> = {
  className: "LlamaForSequenceClassification",
  bodyClassName: "LlamaModel",
  supported: {
    hidden_act: ["silu", "swish"],
    use_sliding_window: [false],
    rope_interleaved: [false],
    partial_rotary_factor: [1, null],
    original_max_position_embeddings: [null],
    is_causal: [true],
    use_bidirectional_attention: [false, null],
  },
  configSchema,
  miniature: {
    ...MINIATURE,
    initializer_range: 0.07,
    num_attention_heads: 4,
    num_key_value_heads: 2,
    max_position_embeddings: 8192,
  },
  maxInputLength: (config) => config.max_position_embeddings,
  defaultInputLength: () => 8192,
  pooling: () => "last",
  // transformers reads the last token that is not the padding token, even where the text itself ends with that.
  pooledToken({ padTokenId }, ids) {
    const last = ids.findLastIndex((id) => id !== padTokenId);
    return Math.max(0, last);
  },
  parameterName: (key) => key.replace(/^model\./, ""),

  parameters({ hiddenSize: hidden, intermediate_size: inner, headSize, biases, ...config }) {
    const keyOf = (name: string) => (CLASSIFIER.test(name) ? name : `model.${name}`);
    const list = new ParameterList(keyOf, CLASSIFIER, config.initializer_range);
    const [queries, keys] = [config.num_attention_heads * headSize, config.keyHeads * headSize];
    list.table("embed_tokens", [config.vocabSize, hidden], "vocabulary");
    for (let layer = 0; layer < config.layers; layer++) {
      const [attention, mlp] = [`layers.${layer}.self_attn`, `layers.${layer}.mlp`];
      const qkv = { [`${attention}.q_proj`]: queries, [`${attention}.k_proj`]: keys, [`${attention}.v_proj`]: keys };
      const gated = { [`${mlp}.gate_proj`]: inner, [`${mlp}.up_proj`]: inner };
      list.norm(`layers.${layer}.input_layernorm`, hidden, { bias: false });
      list.linear(`${attention}.qkv`, hidden, qkv, { bias: biases.qkv });
      list.linear(`${attention}.o_proj`, queries, hidden, { bias: biases.output });
      list.norm(`layers.${layer}.post_attention_layernorm`, hidden, { bias: false });
      list.linear(`${mlp}.gate_and_up`, hidden, gated, { bias: biases.mlp });
      list.linear(`${mlp}.down_proj`, inner, hidden, { bias: biases.mlp });
    }
    list.norm("norm", hidden, { bias: false });
    list.linear("score", hidden, 2, { bias: false });
    return list.all;
  },

  embed: (config, pass) => [pass.lookUp("embed_tokens", pass.batch.ids(), config.padTokenId)],

  block(config, pass, layer, [residual, update]) {
    const { headSize, keyHeads, num_attention_heads: heads } = config;
    const [name, norm] = [`layers.${layer}`, { eps: config.rms_norm_eps, rms: true }];
    const [x, input] = pass.addNorm(`${name}.input_layernorm`, norm, residual, update);
    const pooledOnly = !config.scoresLines && layer === config.layers - 1;
    const context = pass.attend(pass.linear(`${name}.self_attn.qkv`, input), {
      heads,
      keyHeads,
      headSize,
      scale: headSize ** -0.5,
      dropout: pass.rate(config.attention_dropout ?? 0),
      causal: true,
      frequencies: pass.constant("frequencies", () => frequenciesOf(config.rotary, headSize)),
      pooledOnly,
    });
    const asking = pooledOnly ? pass.batch.takePooled(x) : x;
    const attended = pass.linear(`${name}.self_attn.o_proj`, context);
    const [sum, normed] = pass.addNorm(`${name}.post_attention_layernorm`, norm, asking, attended);
    const inner = pass.gate(pass.linear(`${name}.mlp.gate_and_up`, normed), "silu"); // [n, intermediate]
    return [sum, pass.linear(`${name}.mlp.down_proj`, inner)];
  },

  hiddenStates: (config, pass, [residual, update]) =>
    pass.finalNorm("norm", { eps: config.rms_norm_eps, rms: true }, residual, update),

  classify: (config, pass, stream) => pass.linear("score", LLAMA.hiddenStates(config, pass, stream)),
};

/** A Llama whose q, k and v have biases. */
export const QWEN2: Architecture<Config> = {
  ...LLAMA,
  className: "Qwen2ForSequenceClassification",
  bodyClassName: "Qwen2Model",
};
