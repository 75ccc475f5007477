import { z } from "zod";
import * as ops from "../../torch/ops.js";
import type { Tensor } from "../../torch/tensor.js";
import type { Architecture, EncoderConfig, Pass, Stream } from "./architecture.js";
import { HEADS_DIVIDE_WIDTH, MINIATURE, rate, size, tokenId } from "./config-fields.js";
import { ParameterList, type Parameters } from "./parameters.js";

/** Defaults, here and in the schema, are transformers'. BERT's classifier starts with its pretrained pooler. */
const FAMILIES = {
  roberta: { vocabSize: 50265, padTokenId: 1, dense: "classifier.dense", output: "classifier.out_proj" },
  bert: { vocabSize: 30522, padTokenId: 0, dense: "pooler.dense", output: "classifier" },
};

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
    pad_token_id: tokenId.nullish(),
    hidden_dropout_prob: rate.default(0.1),
    attention_probs_dropout_prob: rate.default(0.1),
    classifier_dropout: rate.nullish(),
    initializer_range: z.number().nonnegative().default(0.02),
  })
  .refine(...HEADS_DIVIDE_WIDTH)
  .transform((config) => ({
    family: config.model_type,
    vocabSize: config.vocab_size ?? FAMILIES[config.model_type].vocabSize,
    hiddenSize: config.hidden_size,
    layers: config.num_hidden_layers,
    heads: config.num_attention_heads,
    headSize: config.hidden_size / config.num_attention_heads,
    intermediateSize: config.intermediate_size,
    maxPositions: config.max_position_embeddings,
    typeVocabSize: config.type_vocab_size,
    layerNormEps: config.layer_norm_eps,
    padTokenId: config.pad_token_id ?? FAMILIES[config.model_type].padTokenId,
    hiddenDropout: config.hidden_dropout_prob,
    attentionDropout: config.attention_probs_dropout_prob,
    classifierDropout: config.classifier_dropout ?? config.hidden_dropout_prob,
    initializerRange: config.initializer_range,
  }));

type BertConfig = EncoderConfig & z.output<typeof configSchema>;

/** A stream is the residual, [tokens, hidden], in fp32 and in the model's precision. */
export const BERT: Architecture<BertConfig> = {
  className: "BertForSequenceClassification",
  bodyClassName: "BertModel",
  supported: {
    hidden_act: ["gelu", "gelu_python"],
    position_embedding_type: ["absolute"],
    is_decoder: [false],
    add_cross_attention: [false],
    pruned_heads: [{}],
  },
  configSchema,
  miniature: { ...MINIATURE, hidden_dropout_prob: 0, attention_probs_dropout_prob: 0 },
  maxInputLength: ({ maxPositions }) => maxPositions,
  defaultInputLength: () => 512,
  specialTokens({ template, idOf }, prefix) {
    if (prefix === "none") return template;
    const id = idOf(`<${prefix}>`);
    return id === undefined ? null : { ...template, opening: [...template.opening, id, ...template.closing] };
  },
  pooling: () => "first",
  parameters,
  parameterName: (key) =>
    key
      .replace(/^(roberta|bert)\./, "")
      .replace(/\.gamma$/, ".weight")
      .replace(/\.beta$/, ".bias"),
  embed,
  block,
  hiddenStates: (_config, _pass, [x]) => x,
  classify,
};

/** RoBERTa counts positions from the pad id + 1, and passes over a `<pad>` that stands in the source text. */
export const ROBERTA: Architecture<BertConfig> = {
  ...BERT,
  className: "RobertaForSequenceClassification",
  bodyClassName: "RobertaModel",
  maxInputLength: ({ maxPositions, padTokenId }) => maxPositions - padTokenId - 1,
  positions({ padTokenId }, ids) {
    let last = padTokenId;
    return ids.map((id) => (id === padTokenId ? padTokenId : ++last));
  },
};

function parameters(config: BertConfig): Parameters {
  const { family, hiddenSize: hidden, intermediateSize: inner } = config;
  const keyOf = (name: string) => (name.startsWith("classifier.") ? name : `${family}.${name}`);
  const list = new ParameterList(keyOf, /^(classifier|pooler)\./, config.initializerRange);
  const biased = { bias: true };
  list.table("embeddings.word_embeddings", [config.vocabSize, hidden], "vocabulary");
  list.table("embeddings.position_embeddings", [config.maxPositions, hidden]);
  list.table("embeddings.token_type_embeddings", [config.typeVocabSize, hidden]);
  list.norm("embeddings.LayerNorm", hidden, biased);
  for (let layer = 0; layer < config.layers; layer++) {
    const name = `encoder.layer.${layer}`;
    const qkv = ["query", "key", "value"].map((part) => [`${name}.attention.self.${part}`, hidden]);
    list.linear(`${name}.attention.qkv`, hidden, Object.fromEntries(qkv), biased);
    list.linear(`${name}.attention.output.dense`, hidden, hidden, biased);
    list.norm(`${name}.attention.output.LayerNorm`, hidden, biased);
    list.linear(`${name}.intermediate.dense`, hidden, inner, biased);
    list.linear(`${name}.output.dense`, inner, hidden, biased);
    list.norm(`${name}.output.LayerNorm`, hidden, biased);
  }
  list.linear(FAMILIES[family].dense, hidden, hidden, biased);
  list.linear(FAMILIES[family].output, hidden, 2, biased);
  return list.all;
}

function embed(config: BertConfig, pass: Pass): Stream {
  const { family, padTokenId } = config;
  const lookUp = (table: string, ids: Tensor, padding?: number) => pass.lookUp(`embeddings.${table}`, ids, padding);
  const words = lookUp("word_embeddings", pass.batch.ids(), padTokenId);
  const places = lookUp("position_embeddings", pass.batch.positions(), family === "bert" ? -1 : padTokenId);
  const firstType = pass.constant("type", () => Int32Array.of(0));
  const sum = ops.add(ops.add(words, lookUp("token_type_embeddings", firstType)), places);
  const normed = pass.finalNorm("embeddings.LayerNorm", { eps: config.layerNormEps }, sum);
  const x = ops.dropout(normed, pass.rate(config.hiddenDropout));
  return [x, pass.lowered(x)];
}

function block(config: BertConfig, pass: Pass, layer: number, [x, input]: Stream): Stream {
  const { heads, headSize } = config;
  const [name, norm] = [`encoder.layer.${layer}`, { eps: config.layerNormEps, normsStream: true }];
  const addAndNorm = (part: string, from: Tensor, residual: Tensor) => {
    const update = pass.linear(`${name}.${part}.dense`, from);
    return pass.addNorm(`${name}.${part}.LayerNorm`, norm, residual, update, pass.rate(config.hiddenDropout));
  };
  // The classifier reads only each segment's first token, so the last block drops the others.
  const pooledOnly = !config.scoresLines && layer === config.layers - 1;
  const dropout = pass.rate(config.attentionDropout);
  const shape = { heads, keyHeads: heads, headSize, scale: headSize ** -0.5, dropout, pooledOnly };
  const context = pass.attend(pass.linear(`${name}.attention.qkv`, input), shape); // [n, hidden]
  const [attended, normed] = addAndNorm("attention.output", context, pooledOnly ? pass.batch.takePooled(x) : x);
  return addAndNorm("output", ops.gelu(pass.linear(`${name}.intermediate.dense`, normed)), attended);
}

function classify({ family, classifierDropout }: BertConfig, pass: Pass, [first]: Stream): Tensor {
  const p = pass.rate(classifierDropout);
  const pooled = ops.tanh(pass.linear(FAMILIES[family].dense, family === "bert" ? first : ops.dropout(first, p)));
  return pass.linear(FAMILIES[family].output, ops.dropout(pooled, p));
}
