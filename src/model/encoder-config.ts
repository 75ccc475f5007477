import { join } from "node:path";
import { z } from "zod";
import { InputError } from "../support/errors.js";
import { readJson } from "../support/files.js";

export interface EncoderConfig {
  family: "roberta" | "bert";
  vocabSize: number;
  hiddenSize: number;
  layers: number;
  heads: number;
  intermediateSize: number;
  /** Rows of the position table. See `maxInputLength`. */
  maxPositions: number;
  typeVocabSize: number;
  layerNormEps: number;
  padTokenId: number;
  hiddenDropout: number;
  attentionDropout: number;
  classifierDropout: number;
  initializerRange: number;
  /** config.json as read. */
  json: Record<string, unknown>;
}

/** The settings that change what is computed, each with the values that our encoder computes exactly. */
const SUPPORTED: Record<string, unknown[]> = {
  model_type: ["roberta", "bert"],
  hidden_act: ["gelu", "gelu_python"],
  position_embedding_type: ["absolute"],
  is_decoder: [false],
  add_cross_attention: [false],
  pruned_heads: [{}],
  quantization_config: [null],
};

/** Defaults, here and in the schema, are those of transformers' RobertaConfig and BertConfig. */
const FAMILY_DEFAULTS = { roberta: { vocabSize: 50265, padTokenId: 1 }, bert: { vocabSize: 30522, padTokenId: 0 } };

const size = z.int().positive();
const dropout = z.number().min(0).lt(1);

const configSchema = z
  .object({
    model_type: z.enum(["roberta", "bert"]),
    vocab_size: size.optional(),
    hidden_size: size.default(768),
    num_hidden_layers: size.default(12),
    num_attention_heads: size.default(12),
    intermediate_size: size.default(3072),
    max_position_embeddings: size.default(512),
    type_vocab_size: size.default(2),
    layer_norm_eps: z.number().positive().default(1e-12),
    pad_token_id: z.int().nonnegative().nullish(),
    hidden_dropout_prob: dropout.default(0.1),
    attention_probs_dropout_prob: dropout.default(0.1),
    classifier_dropout: dropout.nullish(),
    initializer_range: z.number().nonnegative().default(0.02),
  })
  .refine((config) => config.hidden_size % config.num_attention_heads === 0, {
    error: "hidden_size is not a multiple of num_attention_heads",
  });

/** Reads a model's config.json, refusing any model that the encoder would not compute exactly. */
export async function readEncoderConfig(folder: string): Promise<EncoderConfig> {
  const path = join(folder, "config.json");
  return parseEncoderConfig(path, await readJson(path, z.record(z.string(), z.unknown())));
}

export function parseEncoderConfig(path: string, json: Record<string, unknown>): EncoderConfig {
  refuseUnsupported(path, json);
  const { data: config, error } = configSchema.safeParse(json);
  if (!config) throw new InputError(`Cannot read ${path}: ${z.prettifyError(error)}`);
  const defaults = FAMILY_DEFAULTS[config.model_type];
  return {
    family: config.model_type,
    vocabSize: config.vocab_size ?? defaults.vocabSize,
    hiddenSize: config.hidden_size,
    layers: config.num_hidden_layers,
    heads: config.num_attention_heads,
    intermediateSize: config.intermediate_size,
    maxPositions: config.max_position_embeddings,
    typeVocabSize: config.type_vocab_size,
    layerNormEps: config.layer_norm_eps,
    padTokenId: config.pad_token_id ?? defaults.padTokenId,
    hiddenDropout: config.hidden_dropout_prob,
    attentionDropout: config.attention_probs_dropout_prob,
    classifierDropout: config.classifier_dropout ?? config.hidden_dropout_prob,
    initializerRange: config.initializer_range,
    json,
  };
}

function refuseUnsupported(path: string, json: Record<string, unknown>): void {
  for (const [key, values] of Object.entries(SUPPORTED)) {
    const supported = values.map((value) => JSON.stringify(value));
    const found = JSON.stringify(json[key]);
    if (!(key in json) || supported.includes(found)) continue;
    throw new InputError(
      `${path} has ${key} ${found}, and only ${supported.join(" or ")} is supported. ` +
        "Choose a RoBERTa or BERT encoder, such as codebert.",
    );
  }
}

/** The longest input in tokens, specials included. RoBERTa numbers positions from the pad id + 1. */
export function maxInputLength(config: EncoderConfig): number {
  return config.maxPositions - (config.family === "roberta" ? config.padTokenId + 1 : 0);
}
