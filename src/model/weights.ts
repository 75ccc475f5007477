import { InputError } from "../support/errors.js";
import { Random } from "../support/random.js";
import type { EncoderConfig } from "./architectures/architecture.js";
import { architectureOf } from "./architectures/architectures.js";
import type { Parameter } from "./architectures/parameters.js";
import { readCheckpoint } from "./checkpoint/read-checkpoint.js";
import { elementCount, type StoredTensor } from "./checkpoint/stored-tensor.js";

/** By the architecture's names for its parameters. */
export type Weights = Map<string, StoredTensor>;

/** The parameters that a checkpoint holds, checked against the configuration. */
export async function readWeights(path: string, config: EncoderConfig): Promise<Weights> {
  const { parameters, parameterName } = architectureOf(config);
  const stored = new Map([...(await readCheckpoint(path))].map(([key, tensor]) => [parameterName(key), tensor]));
  const weights: Weights = new Map();
  for (const [name, parameter] of parameters(config)) {
    const tensor = stored.get(name);
    if (!tensor && parameter.inClassifier) continue;
    if (!tensor) throw new InputError(`${path} has no tensor ${name}, which its config.json calls for.`);
    checkShape(path, name, tensor, parameter);
    weights.set(name, tensor);
  }
  return weights;
}

export function checkShape(path: string, name: string, tensor: StoredTensor, { shape, inClassifier }: Parameter): void {
  if (String(tensor.shape) === String(shape)) return;
  const wanted = inClassifier ? "a two-class classifier has" : "its config.json calls for";
  throw new InputError(`${path}: ${name} has the shape [${tensor.shape}], but ${wanted} [${shape}].`);
}

/** The first values of a parameter that no checkpoint gives. */
export function startingValues(name: string, { shape, start }: Parameter, seed: number): StoredTensor {
  const read = () => {
    const values = new Float32Array(elementCount(shape));
    if (typeof start === "number") return values.fill(start);
    const random = new Random("weights", seed, name);
    return values.map(() => random.normal() * start.std);
  };
  return { shape, read };
}
