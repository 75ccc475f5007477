import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { maxInputLength, readEncoderConfig } from "../../src/model/architectures/architectures.js";
import { InputError } from "../../src/support/errors.js";
import { scratch, TEST_DATA } from "../harness/files.js";

function read(json) {
  const folder = scratch();
  writeFileSync(join(folder, "config.json"), typeof json === "string" ? json : JSON.stringify(json));
  return readEncoderConfig(folder);
}

it("reads every size and rate", async () => {
  const json = {
    model_type: "roberta",
    vocab_size: 99,
    hidden_size: 24,
    num_hidden_layers: 5,
    num_attention_heads: 3,
    intermediate_size: 40,
    max_position_embeddings: 70,
    type_vocab_size: 10,
    layer_norm_eps: 1e-5,
    pad_token_id: 4,
    hidden_dropout_prob: 0.2,
    attention_probs_dropout_prob: 0.3,
    classifier_dropout: 0,
    initializer_range: 0.04,
    pruned_heads: {},
  };
  const config = await read(`\uFEFF${JSON.stringify(json)}`);
  expect(config).toEqual({
    family: "roberta",
    vocabSize: 99,
    hiddenSize: 24,
    layers: 5,
    heads: 3,
    headSize: 8,
    intermediateSize: 40,
    maxPositions: 70,
    typeVocabSize: 10,
    layerNormEps: 1e-5,
    padTokenId: 4,
    hiddenDropout: 0.2,
    attentionDropout: 0.3,
    classifierDropout: 0,
    initializerRange: 0.04,
    json,
  });
  expect(maxInputLength(config)).toBe(65);
});

it("fills in transformers' defaults", async () => {
  const config = await read({ model_type: "bert", hidden_dropout_prob: 0.25, classifier_dropout: null });
  expect(config).toMatchObject({ vocabSize: 30522, padTokenId: 0, layerNormEps: 1e-12, classifierDropout: 0.25 });
  expect(maxInputLength(config)).toBe(512);
});

const DECODER = {
  model_type: "llama",
  vocab_size: 9,
  hidden_size: 8,
  intermediate_size: 8,
  num_hidden_layers: 1,
  num_attention_heads: 4,
  max_position_embeddings: 64,
};

it("reads rotary settings alike as transformers 4 and 5 write them", async () => {
  const rotary = async (json) => (await read(json)).rotary;
  const linear = { rope_type: "linear", rope_theta: 100, factor: 4 };
  expect(await rotary({ ...DECODER, rope_theta: 100, rope_scaling: { type: "linear", factor: 4 } })).toEqual(linear);
  expect(await rotary({ ...DECODER, rope_parameters: linear })).toEqual(linear);
  const rope_parameters = { full_attention: { rope_theta: 7 }, sliding_attention: { rope_theta: 5 } };
  for (const json of [{ global_rope_theta: 7, local_rope_theta: 5 }, { rope_parameters }]) {
    expect(await rotary({ model_type: "modernbert", ...json })).toMatchObject({
      full_attention: { rope_theta: 7 },
      sliding_attention: { rope_theta: 5 },
    });
  }
});

it.each([
  [{ model_type: "gpt2" }, /model_type "gpt2", and only "roberta" or "bert" or "modernbert"/],
  [{ model_type: undefined }, /model_type/],
  [{ hidden_act: "gelu_new" }, /hidden_act "gelu_new"/],
  [{ position_embedding_type: "relative_key" }, /position_embedding_type/],
  [{ is_decoder: true }, /is_decoder/],
  [{ pruned_heads: { 0: [1] } }, /pruned_heads/],
  [{ hidden_size: 10, num_attention_heads: 3 }, /not a multiple/],
  [{ num_hidden_layers: "12" }, /num_hidden_layers/],
  [{ model_type: "modernbert", hidden_activation: "silu" }, /hidden_activation "silu"/],
  [{ model_type: "modernbert", rope_scaling: { type: "dynamic", factor: 2 } }, /rope_type "dynamic"/],
  [{ model_type: "modernbert", layer_types: ["full_attention"] }, /layer_types/],
  [{ model_type: "t5", feed_forward_proj: "gated-relu" }, /feed_forward_proj "gated-relu"/],
  [{ model_type: "t5", dense_act_fn: "gelu" }, /dense_act_fn/],
  [{ ...DECODER, rope_scaling: { type: "yarn", factor: 4 } }, /rope_type "yarn"/],
  [{ ...DECODER, rope_parameters: { partial_rotary_factor: 0.5 } }, /partial_rotary_factor/],
  [{ ...DECODER, model_type: "qwen2", use_sliding_window: true }, /use_sliding_window true/],
  [{ ...DECODER, quantization_config: { bits: 4 } }, /quantization_config/],
  [{ ...DECODER, num_key_value_heads: 3 }, /not a multiple of num_key_value_heads/],
])("refuses %j", async (settings, cause) => {
  const error = await read({ model_type: "roberta", ...settings }).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(cause);
});

it.skipIf(!TEST_DATA).each([
  ["codebert-base", 512],
  ["graphcodebert-base", 512],
  ["unixcoder-base", 1024],
])("takes %s, up to %i tokens", async (name, length) => {
  expect(maxInputLength(await readEncoderConfig(join(TEST_DATA, "tokenizers", name)))).toBe(length);
});
