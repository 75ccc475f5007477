import { InputError } from "../support/errors.js";
import { Random } from "../support/random.js";
import { readCheckpoint } from "./checkpoint/read-checkpoint.js";
import type { StoredTensor } from "./checkpoint/stored-tensor.js";
import type { EncoderConfig } from "./encoder-config.js";

/** Parameters by the names that transformers gives them, less the `roberta.` or `bert.` prefix. */
export type Weights = Map<string, StoredTensor>;

/** The head's two layers. BERT's first is its pretrained pooler. */
export const HEAD_LAYERS = {
  roberta: { dense: "classifier.dense", output: "classifier.out_proj" },
  bert: { dense: "pooler.dense", output: "classifier" },
} as const;

const isHead = (name: string) => /^(classifier|pooler)\./.test(name);

export function parameterShapes(config: EncoderConfig): Map<string, number[]> {
  const { hiddenSize: hidden, intermediateSize: inner } = config;
  const shapes = new Map([
    ["embeddings.word_embeddings.weight", [config.vocabSize, hidden]],
    ["embeddings.position_embeddings.weight", [config.maxPositions, hidden]],
    ["embeddings.token_type_embeddings.weight", [config.typeVocabSize, hidden]],
  ]);
  const layer = (name: string, ...shape: number[]) =>
    shapes.set(`${name}.weight`, shape).set(`${name}.bias`, [shape[0]]);
  layer("embeddings.LayerNorm", hidden);
  for (let index = 0; index < config.layers; index++) {
    const block = `encoder.layer.${index}`;
    for (const part of ["query", "key", "value"]) layer(`${block}.attention.self.${part}`, hidden, hidden);
    layer(`${block}.attention.output.dense`, hidden, hidden);
    layer(`${block}.attention.output.LayerNorm`, hidden);
    layer(`${block}.intermediate.dense`, inner, hidden);
    layer(`${block}.output.dense`, hidden, inner);
    layer(`${block}.output.LayerNorm`, hidden);
  }
  layer(HEAD_LAYERS[config.family].dense, hidden, hidden);
  layer(HEAD_LAYERS[config.family].output, 2, hidden);
  return shapes;
}

/** A parameter's name in a saved `…ForSequenceClassification`. */
export function storedName(name: string, config: EncoderConfig): string {
  return name.startsWith("classifier.") ? name : `${config.family}.${name}`;
}

/** The parameters that a checkpoint holds, checked against the configuration. Only the head may be missing. */
export async function readWeights(path: string, config: EncoderConfig): Promise<Weights> {
  const stored: Weights = new Map();
  for (const [key, tensor] of await readCheckpoint(path)) {
    const name = key.replace(/^(roberta|bert)\./, "").replace(/\.gamma$/, ".weight");
    stored.set(name.replace(/\.beta$/, ".bias"), tensor);
  }
  const weights: Weights = new Map();
  for (const [name, shape] of parameterShapes(config)) {
    const tensor = stored.get(name);
    if (!tensor && isHead(name)) continue;
    if (!tensor) throw new InputError(`${path} has no tensor ${name}, which its config.json calls for.`);
    if (String(tensor.shape) !== String(shape)) {
      const wanted = name.startsWith("classifier.") ? "a two-class head has" : "its config.json calls for";
      throw new InputError(`${path}: ${name} has the shape [${tensor.shape}], but ${wanted} [${shape}].`);
    }
    weights.set(name, tensor);
  }
  return weights;
}

export function hasHead(weights: Weights, config: EncoderConfig): boolean {
  return weights.size === parameterShapes(config).size;
}

/** Starts every parameter that `weights` lacks as transformers does: N(0, σ), zero biases and unit norms. */
export function completeWeights(weights: Weights, config: EncoderConfig, seed: number): Weights {
  const complete: Weights = new Map();
  for (const [name, shape] of parameterShapes(config)) {
    const read = () => {
      const values = new Float32Array(shape.reduce((size, side) => size * side));
      if (name.endsWith(".bias")) return values;
      if (name.includes("LayerNorm")) return values.fill(1);
      const random = new Random("weights", seed, name);
      return values.map(() => random.normal() * config.initializerRange);
    };
    complete.set(name, weights.get(name) ?? { shape, read });
  }
  return complete;
}
