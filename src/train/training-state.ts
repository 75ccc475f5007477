import { existsSync } from "node:fs";
import { readCheckpoint } from "../model/checkpoint/read-checkpoint.js";
import { writeSafetensors } from "../model/checkpoint/safetensors.js";
import type { StoredTensor } from "../model/checkpoint/stored-tensor.js";
import { InputError } from "../support/errors.js";
import { noGrad } from "../torch/autograd.js";
import { copyInto } from "../torch/ops.js";
import { scoped, type Tensor, tensor } from "../torch/tensor.js";

/** All that a run needs to go on exactly as if it had never stopped. Its step is the number of losses. */
export interface TrainingState {
  tensors: Map<string, Tensor>;
  losses: number[];
  /** The validation F1 of each finished epoch, when the run keeps its best one. */
  epochScores: number[];
}

export function saveTrainingState(path: string, { tensors, losses, epochScores }: TrainingState): Promise<void> {
  const stored = new Map<string, StoredTensor>();
  for (const [name, value] of tensors) stored.set(name, { shape: value.shape, read: () => value.toFloats() });
  for (const [name, values] of Object.entries({ losses, epochScores })) {
    stored.set(name, { shape: [values.length], read: () => Float32Array.from(values) });
  }
  return writeSafetensors(path, stored);
}

/** Fills a fresh state from its file, if there is one. */
export async function restoreTrainingState(path: string, state: TrainingState): Promise<void> {
  if (!existsSync(path)) return;
  const stored = await readCheckpoint(path).catch(() => undefined);
  const read = (name: string) => {
    const values = stored?.get(name)?.read();
    if (!values) throw new InputError(`The saved state ${path} is damaged. Delete it to start this run afresh.`);
    return values;
  };
  for (const [name, target] of state.tensors) {
    noGrad(() => scoped(() => void copyInto(target, tensor(read(name), "cpu", target.shape))));
  }
  state.losses = [...read("losses")];
  state.epochScores = [...read("epochScores")];
}
