import { existsSync, readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { MODEL_RECORD_FILE, readModelRecord, verifiedModelRecord } from "../records/model-record.js";
import type { Remedies } from "../records/run-settings.js";
import { readStored } from "../records/stored-json.js";
import { DamageError, InputError } from "../support/errors.js";
import { atomicWrite } from "../support/files.js";
import type { OnProgress } from "../support/progress.js";
import { Random } from "../support/random.js";
import { loadTokenizer, type Tokenizer } from "../tokenizer/tokenizer.js";
import { trainTokenizer } from "../tokenizer/train-tokenizer.js";
import type { SpecialTokens } from "../tokenizer/windows.js";
import { TRAINED_SCALE } from "./adapters.js";
import type { EncoderConfig } from "./architectures/architecture.js";
import { architectureOf, parseEncoderConfig, readEncoderConfig } from "./architectures/architectures.js";
import { LINE_SCORER_WEIGHT } from "./architectures/line-scorer.js";
import { readCheckpoint } from "./checkpoint/read-checkpoint.js";
import { locateModel } from "./locate-model.js";
import {
  ADAPTER_CONFIG_FILE,
  ADAPTER_WEIGHT_FILES,
  addAdapters,
  PEFT_PREFIX,
  type SavedAdapters,
  writeAdapterConfig,
} from "./peft-folder.js";
import { readWeights } from "./weights.js";

/** An encoder whose files have all been fetched and checked, without the engine. */
export interface PreparedEncoder {
  name: string;
  /** These four are null for `tiny`. */
  folder: string | null;
  configFolder: string | null;
  revision: string | null;
  weights: string | null;
  adapters: SavedAdapters | null;
  /** Whether the checkpoint holds a whole two-class classifier, or a line scorer. */
  trained: boolean;
  config: EncoderConfig;
  tokenizer: Tokenizer;
}

export async function prepareEncoder(model: string, onProgress?: OnProgress): Promise<PreparedEncoder> {
  const files = await locateModel(model, { weights: true, onProgress });
  if (!files.weights) throw new InputError(`${files.name} has neither model.safetensors nor pytorch_model.bin.`);
  await verifyModel(files.folder);
  if (files.adapters && files.adapters.scale !== TRAINED_SCALE && (await readModelRecord(files.folder))) {
    const remedy = `Set lora_alpha back to ${TRAINED_SCALE} × r, or delete ${MODEL_RECORD_FILE}, whose figures are for that.`;
    throw new InputError(
      `${files.name} has another scale in its ${ADAPTER_CONFIG_FILE} than it was trained with. ${remedy}`,
    );
  }
  const config = await readEncoderConfig(files.configFolder);
  const lastTrained = await readCheckpoint(files.adapters?.weights ?? files.weights);
  if (lastTrained.has((files.adapters ? PEFT_PREFIX : "") + LINE_SCORER_WEIGHT)) config.scoresLines = true;
  const weights = await readWeights(files.weights, config);
  if (files.adapters) await addAdapters(weights, files.adapters, config);
  const trained = [...architectureOf(config).parameters(config).keys()].every((name) => weights.has(name));
  const tokenizer = await loadTokenizer(files.tokenizerFolder);
  if (tokenizer.vocabSize > config.vocabSize) {
    throw new InputError(
      `${files.name} has a tokenizer of ${tokenizer.vocabSize} tokens but embeddings for ${config.vocabSize}: ` +
        "they belong to different models.",
    );
  }
  return { ...files, trained, config, tokenizer };
}

/** A run of this many exact zeros in a trained matrix means damage, unless it fills whole rows of an embedding. */
const ZEROS_OF_DAMAGE = 16;

/**
 * Refuses a model that has changed since vulnassay saved it. For one saved without checksums, only truncation and
 * zeroed weights can be detected.
 */
export async function verifyModel(folder: string): Promise<void> {
  const record = await verifiedModelRecord(folder);
  if (!record || Object.keys(record.checksums).length > 0) return;
  for (const name of readdirSync(folder)) if (name.endsWith(".json")) await readStored(join(folder, name), z.unknown());
  const path = [adaptersPath(folder), weightsPath(folder)].find(existsSync);
  if (!path) return;
  const tensors = await readCheckpoint(path).catch((error: unknown) => {
    throw error instanceof InputError ? new DamageError(path, "it cannot be read whole") : error;
  });
  for (const [name, { shape, read }] of tensors) {
    if (shape.length < 2) continue;
    const [width, values] = [shape[1], read()];
    for (let start = 0, end = 0; start < values.length; start = ++end) {
      while (values[end] === 0) end++;
      if (end - start < ZEROS_OF_DAMAGE || (name.includes("embeddings") && start % width === 0 && end % width === 0))
        continue;
      throw new DamageError(path, `part of ${name} is zeroed`);
    }
  }
}

/** The built-in RoBERTa that is trained from scratch. */
export const TINY = "tiny";

const VOCABULARY_SIZE = 1000;
/** More rows than this would barely change so small a vocabulary. */
const VOCABULARY_ROWS = 5000;

const TINY_CONFIG = {
  model_type: "roberta",
  vocab_size: VOCABULARY_SIZE,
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
};

export async function prepareTiny(trainingTexts: readonly string[]): Promise<PreparedEncoder> {
  const texts = new Random("tiny-vocabulary").shuffle([...trainingTexts]).slice(0, VOCABULARY_ROWS);
  const tokenizer = await trainTokenizer(texts, VOCABULARY_SIZE);
  const config = parseEncoderConfig(TINY, { ...TINY_CONFIG, vocab_size: tokenizer.vocabSize });
  const files = { folder: null, configFolder: null, revision: null, weights: null, adapters: null };
  return { name: TINY, ...files, trained: false, config, tokenizer };
}

export function specialTokens({ name, config, tokenizer }: PreparedEncoder, prefix: Remedies["prefix"]): SpecialTokens {
  const own = architectureOf(config).specialTokens;
  const tokens = own ? own(tokenizer, prefix) : prefix === "none" && tokenizer.template;
  if (tokens) return tokens;
  throw new InputError(`--prefix ${prefix} is for UniXcoder: the vocabulary of ${name} has no <${prefix}>.`);
}

export function weightsPath(folder: string): string {
  return join(folder, "model.safetensors");
}

export function adaptersPath(folder: string): string {
  return join(folder, ADAPTER_WEIGHT_FILES[0]);
}

/** transformers finds a text's last token by the config's padding id, so the saved tokenizer must pad with that one. */
export function paddingToSave({ name, config, tokenizer }: PreparedEncoder): number | undefined {
  if (architectureOf(config).pooling(config) !== "last") return undefined;
  if (tokenizer.specialIds.includes(config.padTokenId)) return config.padTokenId;
  throw new InputError(
    `${name} would pad with the id ${config.padTokenId}, which is no special token of its tokenizer. ` +
      "Set pad_token_id in its config.json to one that is.",
  );
}

/** Writes what transformers needs beside the weights, or peft beside adapters of the rank `lora`. */
export async function saveEncoderFiles(folder: string, encoder: PreparedEncoder, lora = 0): Promise<void> {
  const { config, tokenizer } = encoder;
  await tokenizer.save(folder, paddingToSave(encoder));
  // A config.json would make transformers look for whole weights here.
  if (lora > 0) return writeAdapterConfig(folder, lora, encoder);
  // These describe the checkpoint that training began with.
  const { _name_or_path, torch_dtype, dtype, num_labels, problem_type, transformers_version, ...json } = config.json;
  const saved = {
    ...json,
    architectures: [architectureOf(config).className],
    pad_token_id: config.padTokenId,
    id2label: { 0: "benign", 1: "vulnerable" },
    label2id: { benign: 0, vulnerable: 1 },
  };
  const source = encoder.configFolder ? await readFile(join(encoder.configFolder, "config.json"), "utf8") : "";
  await atomicWrite(join(folder, "config.json"), `${withFloatsOf(source, JSON.stringify(saved, null, 2))}\n`);
}

/** JavaScript writes 2.0 as 2, and transformers refuses an integer where it expects a float. */
function withFloatsOf(source: string, json: string): string {
  const floats = new Set([...source.matchAll(/("\w+")\s*:\s*-?\d+[.eE]/g)].map(([, key]) => key));
  return json.replace(/("\w+"): -?\d+(?=,?$)/gm, (entry, key: string) => (floats.has(key) ? `${entry}.0` : entry));
}
