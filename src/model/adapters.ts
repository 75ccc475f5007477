import type { Parameter, Parameters } from "./architectures/parameters.js";

/** LoRA (Hu et al., 2021): a linear layer gives W·x + scale · B·A·x, where A has `rank` rows and W is frozen. */
export interface Adapters {
  rank: number;
  scale: number;
  /** The linear layers that have an adapter. */
  layers: string[];
}

export const layerOf = (name: string) => name.replace(/\.weight$/, "");
const isMatrix = ({ role, shape }: Parameter) => role === "product" && shape.length === 2;

/** The name of a layer's A or B, as peft has it. */
export const adapterName = (layer: string, matrix: "A" | "B") => `${layer}.lora_${matrix}.weight`;

export const isAdapter = (name: string) => /\.lora_[AB]\.weight$/.test(name);

export function linearLayers(parameters: Parameters): string[] {
  return [...parameters].filter(([, parameter]) => isMatrix(parameter)).map(([name]) => layerOf(name));
}

/** peft's alpha over the rank, in the adapters that `--lora` trains. */
export const TRAINED_SCALE = 2;

/** The adapters that `--lora` trains: one on each linear layer of the blocks. */
export function newAdapters(parameters: Parameters, rank: number): Adapters {
  const layers = linearLayers(parameters).filter((layer) => !parameters.get(`${layer}.weight`)?.inClassifier);
  return { rank, scale: TRAINED_SCALE, layers };
}

/**
 * A model's parameters and then its adapters'. A layer that shares its product with an adapted one gets an adapter too,
 * which adds nothing while its B is 0.
 */
export function withAdapters(parameters: Parameters, { rank, layers }: Adapters): Parameters {
  const adapted = new Set(layers.map((layer) => parameters.get(`${layer}.weight`)?.stack));
  const all = new Map(parameters);
  for (const [name, parameter] of parameters) {
    if (!adapted.has(parameter.stack)) continue;
    const [outputs, inputs] = parameter.shape;
    const add = (matrix: "A" | "B", shape: number[], start: Parameter["start"]) => {
      const [own, key, stack] = [name, parameter.key, parameter.stack].map((of) => adapterName(layerOf(of), matrix));
      all.set(own, { ...parameter, shape, start, key, stack });
    };
    // The variance of peft's uniform draws.
    add("A", [rank, inputs], { std: (3 * inputs) ** -0.5 });
    add("B", [outputs, rank], 0);
  }
  return all;
}
