import { isAbsolute, join } from "node:path";
import { z } from "zod";
import { InputError } from "../support/errors.js";
import { atomicWriteJson, readJson } from "../support/files.js";
import { type Adapters, adapterName, isAdapter, linearLayers, newAdapters, withAdapters } from "./adapters.js";
import type { EncoderConfig } from "./architectures/architecture.js";
import { architectureOf } from "./architectures/architectures.js";
import { readCheckpoint } from "./checkpoint/read-checkpoint.js";
import { checkShape, type Weights } from "./weights.js";

export const ADAPTER_CONFIG_FILE = "adapter_config.json";
export const ADAPTER_WEIGHT_FILES = ["adapter_model.safetensors", "adapter_model.bin"];

/** What peft puts before the key that a parameter has in the model. */
export const PEFT_PREFIX = "base_model.model.";

/** The settings that are read here, or whose effect shows in the saved tensors. Any other must be unset. */
const UNDERSTOOD = new Set([
  ...["peft_type", "base_model_name_or_path", "revision", "r", "lora_alpha", "use_rslora", "init_lora_weights"],
  ...["task_type", "target_modules", "exclude_modules", "modules_to_save", "layers_to_transform", "layers_pattern"],
  ...["bias", "lora_dropout", "inference_mode", "auto_mapping", "peft_version", "megatron_core", "qalora_group_size"],
  "eva_config",
]);

const isUnset = (value: unknown) => !value || (typeof value === "object" && Object.keys(value).length === 0);

const configSchema = z
  .looseObject({
    peft_type: z.literal("LORA", 'only "LORA" is supported'),
    base_model_name_or_path: z.string().min(1),
    revision: z.string().nullish(),
    r: z.int().positive().default(8),
    lora_alpha: z.number().default(8),
    use_rslora: z.boolean().default(false),
    init_lora_weights: z
      .literal([true, false, "gaussian", "eva", "orthogonal"], "this way to start changes the base model's weights")
      .optional(),
  })
  .superRefine((config, context) => {
    for (const [key, value] of Object.entries(config)) {
      if (UNDERSTOOD.has(key) || isUnset(value)) continue;
      context.addIssue({ code: "custom", message: `${key} ${JSON.stringify(value)} is not supported` });
    }
  });

/** Adapters that peft or vulnassay saved. It is plain data, since it is sent to the worker. */
export interface SavedAdapters extends Omit<Adapters, "layers"> {
  weights: string;
}

export async function readAdapterConfig(folder: string) {
  const path = join(folder, ADAPTER_CONFIG_FILE);
  const { data, error } = configSchema.safeParse(await readJson(path, z.unknown()));
  if (!data) {
    throw new InputError(
      `Cannot use ${path}: ${z.prettifyError(error)}\nMend a wrong value. For a setting that is not supported, save the whole model that peft's merge_and_unload gives.`,
    );
  }
  const scale = data.lora_alpha / (data.use_rslora ? Math.sqrt(data.r) : data.r);
  return { base: data.base_model_name_or_path, revision: data.revision ?? null, rank: data.r, scale };
}

/** Adds a file's adapters to the weights of their base model, with the other parameters that it replaces. */
export async function addAdapters(weights: Weights, saved: SavedAdapters, config: EncoderConfig): Promise<Adapters> {
  const { parameters, parameterName } = architectureOf(config);
  const nameOf = (key: string) => parameterName(key.replace(PEFT_PREFIX, "").replace(".base_layer.", "."));
  const stored = new Map([...(await readCheckpoint(saved.weights))].map(([key, tensor]) => [nameOf(key), tensor]));
  const hasBoth = (layer: string) => stored.has(adapterName(layer, "A")) && stored.has(adapterName(layer, "B"));
  const adapters = { rank: saved.rank, scale: saved.scale, layers: linearLayers(parameters(config)).filter(hasBoth) };
  const declared = withAdapters(parameters(config), adapters);
  for (const [name, tensor] of stored) {
    const parameter = declared.get(name);
    if (!parameter || (isAdapter(name) && !hasBoth(name.split(".lora_")[0]))) {
      throw new InputError(
        `${saved.weights} holds ${name}, which is neither a weight of the classifier that its base model makes nor ` +
          "half of an adapter on one of its linear layers.",
      );
    }
    checkShape(saved.weights, name, tensor, parameter);
    weights.set(name, tensor);
  }
  return adapters;
}

/** `revision` is a hub commit or, for a folder, the hash of its files, which peft ignores. */
export function writeAdapterConfig(
  folder: string,
  rank: number,
  base: { name: string; revision: string | null; config: EncoderConfig },
): Promise<void> {
  const { className, parameters } = architectureOf(base.config);
  const { scoresLines } = base.config;
  const declared = parameters(base.config);
  const { scale, layers } = newAdapters(declared, rank);
  const classifier = [...declared].filter(([, { inClassifier }]) => inClassifier).map(([name]) => name.split(".")[0]);
  return atomicWriteJson(join(folder, ADAPTER_CONFIG_FILE), {
    peft_type: "LORA",
    task_type: scoresLines ? "FEATURE_EXTRACTION" : className.endsWith("TokenClassification") ? "TOKEN_CLS" : "SEQ_CLS",
    base_model_name_or_path: isAbsolute(base.name) ? base.name : base.name.split("@")[0],
    revision: base.revision,
    r: rank,
    lora_alpha: scale * rank,
    lora_dropout: 0,
    bias: "none",
    inference_mode: true,
    target_modules: layers,
    modules_to_save: scoresLines ? null : [...new Set(classifier)],
  });
}
