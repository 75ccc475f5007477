import { join } from "node:path";
import { z } from "zod";
import { InputError } from "../../support/errors.js";
import { readJson } from "../../support/files.js";
import type { Architecture, EncoderConfig } from "./architecture.js";
import { BERT, ROBERTA } from "./bert.js";
import { withLineScorer } from "./line-scorer.js";
import { LLAMA, QWEN2 } from "./llama.js";
import { MODERNBERT } from "./modernbert.js";
import { T5 } from "./t5.js";

/** By the `model_type` of config.json. */
export const ARCHITECTURES: Record<string, Architecture> = {
  roberta: ROBERTA,
  bert: BERT,
  modernbert: MODERNBERT,
  t5: T5,
  llama: LLAMA,
  qwen2: QWEN2,
};

export function architectureOf({ family, scoresLines }: EncoderConfig): Architecture {
  return scoresLines ? withLineScorer(ARCHITECTURES[family]) : ARCHITECTURES[family];
}

/** The settings that would change what any architecture computes. */
const SUPPORTED_BY_ALL = { quantization_config: [null], per_layer_config: [null] };

/** Reads a model's config.json, refusing any model that would not be computed exactly. */
export async function readEncoderConfig(folder: string): Promise<EncoderConfig> {
  const path = join(folder, "config.json");
  return parseEncoderConfig(path, await readJson(path, z.record(z.string(), z.unknown())));
}

export function parseEncoderConfig(path: string, json: Record<string, unknown>): EncoderConfig {
  const check = (key: string, values: unknown[]) => {
    const supported = values.map((value) => JSON.stringify(value));
    const found = JSON.stringify(json[key]);
    if (supported.includes(found)) return;
    throw new InputError(
      `${path} has ${key in json ? `${key} ${found}` : `no ${key}`}, and only ${supported.join(" or ")} is supported. ` +
        "Choose another model, such as codebert or modernbert.",
    );
  };
  check("model_type", Object.keys(ARCHITECTURES));
  const { supported, configSchema } = ARCHITECTURES[String(json.model_type)];
  for (const [key, values] of Object.entries({ ...SUPPORTED_BY_ALL, ...supported }))
    if (key in json) check(key, values);
  const { data: config, error } = configSchema.safeParse(json);
  if (!config) throw new InputError(`Cannot read ${path}: ${z.prettifyError(error)}`);
  return { ...config, json };
}

export function maxInputLength(config: EncoderConfig): number {
  return ARCHITECTURES[config.family].maxInputLength(config);
}

export function defaultInputLength(config: EncoderConfig): number {
  return Math.min(ARCHITECTURES[config.family].defaultInputLength(config), maxInputLength(config));
}

/** A small model of a family, to start from random weights. */
export function miniatureConfig(family: string, vocabSize: number): EncoderConfig {
  return parseEncoderConfig(family, { ...ARCHITECTURES[family].miniature, model_type: family, vocab_size: vocabSize });
}

/** About how many numbers training keeps for each token: the inputs and the outputs of the blocks' products. */
export function activationsPerToken(config: EncoderConfig): number {
  const inputs = new Map<string, number>();
  let outputs = 0;
  for (const { role, shape, stack, inClassifier } of ARCHITECTURES[config.family].parameters(config).values()) {
    if (role !== "product" || shape.length < 2 || inClassifier) continue;
    outputs += shape[0];
    inputs.set(stack, shape[1]);
  }
  return [...inputs.values()].reduce((a, b) => a + b, outputs);
}
