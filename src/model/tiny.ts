import { Random } from "../support/random.js";
import type { Tokenizer } from "../tokenizer/tokenizer.js";
import { trainTokenizer } from "../tokenizer/train-tokenizer.js";
import { type EncoderConfig, parseEncoderConfig } from "./encoder-config.js";

/** The built-in RoBERTa that is trained from scratch. */
export const TINY = "tiny";

const VOCABULARY_SIZE = 1000;
/** A vocabulary this small is settled by this many rows. */
const VOCABULARY_ROWS = 5000;

export function tinyConfig(vocabSize: number): EncoderConfig {
  return parseEncoderConfig(TINY, {
    model_type: "roberta",
    vocab_size: vocabSize,
    hidden_size: 64,
    num_hidden_layers: 2,
    num_attention_heads: 2,
    intermediate_size: 128,
    max_position_embeddings: 514,
    type_vocab_size: 1,
    layer_norm_eps: 1e-5,
    pad_token_id: 1,
    bos_token_id: 0,
    eos_token_id: 2,
  });
}

export function tinyTokenizer(trainingTexts: readonly string[]): Promise<Tokenizer> {
  const texts = new Random("tiny-vocabulary").shuffle([...trainingTexts]).slice(0, VOCABULARY_ROWS);
  return trainTokenizer(texts, VOCABULARY_SIZE);
}
