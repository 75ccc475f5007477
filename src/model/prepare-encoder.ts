import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { loadTokenizer, type Tokenizer } from "../tokenizer/tokenizer.js";
import { type EncoderConfig, maxInputLength, readEncoderConfig } from "./encoder-config.js";
import { hasHead, readWeights } from "./encoder-weights.js";
import { locateModel } from "./locate-model.js";
import { TINY, tinyConfig, tinyTokenizer } from "./tiny.js";

/** An encoder whose files have all been fetched and checked, without the engine. */
export interface PreparedEncoder {
  name: string;
  /** These three are null for `tiny`. */
  folder: string | null;
  revision: string | null;
  weights: string | null;
  /** Whether the checkpoint holds a two-class head. */
  trained: boolean;
  config: EncoderConfig;
  tokenizer: Tokenizer;
}

export async function prepareTiny(trainingTexts: readonly string[]): Promise<PreparedEncoder> {
  const tokenizer = await tinyTokenizer(trainingTexts);
  const config = tinyConfig(tokenizer.vocabSize);
  return { name: TINY, folder: null, revision: null, weights: null, trained: false, config, tokenizer };
}

export async function prepareEncoder(model: string, onProgress?: OnProgress): Promise<PreparedEncoder> {
  const files = await locateModel(model, { weights: true, onProgress });
  if (!files.weights) throw new InputError(`${files.name} has neither model.safetensors nor pytorch_model.bin.`);
  const config = await readEncoderConfig(files.folder);
  const trained = hasHead(await readWeights(files.weights, config), config);
  const tokenizer = await loadTokenizer(files.folder);
  if (tokenizer.vocabSize > config.vocabSize) {
    throw new InputError(
      `${files.name} has a tokenizer of ${tokenizer.vocabSize} tokens but embeddings for ${config.vocabSize}: ` +
        "they belong to different models.",
    );
  }
  return { ...files, trained, config, tokenizer };
}

export function checkMaxLength({ name, config }: PreparedEncoder, maxLength: number): void {
  const limit = maxInputLength(config);
  if (maxLength <= limit) return;
  throw new InputError(
    `--max-length ${maxLength} is past the positions of ${name}, which reads at most ${limit} tokens.`,
  );
}
