import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { readCheckpoint } from "../model/checkpoint/read-checkpoint.js";
import { writeSafetensors } from "../model/checkpoint/safetensors.js";
import type { StoredTensor } from "../model/checkpoint/stored-tensor.js";
import { toStored } from "../model/encoder.js";
import { InputError } from "../support/errors.js";
import { setAside } from "../support/files.js";
import type { OnProgress } from "../support/progress.js";
import { copyInto } from "../torch/ops.js";
import { scoped, type Tensor, tensor } from "../torch/tensor.js";

/** All that a run needs to go on exactly as if it had never stopped. Its step is the number of losses. */
export interface TrainingState {
  tensors: Map<string, Tensor>;
  losses: number[];
  /** The validation F1 of each finished epoch, when the run keeps its best one. */
  epochScores: number[];
}

/** The file's last tensor: the 32 bytes of the SHA-256 of all before it. States of earlier releases have none. */
const CHECKSUM = "checksum";

export function saveTrainingState(path: string, { tensors, losses, epochScores }: TrainingState): Promise<void> {
  const stored = new Map([...tensors].map(([name, value]) => [name, toStored(value)]));
  for (const [name, values] of Object.entries({ losses, epochScores })) {
    stored.set(name, { shape: [values.length], read: () => Float32Array.from(values) });
  }
  // Each tensor is hashed as it is written, so that it leaves the device once.
  const hash = createHash("sha256");
  for (const [name, source] of stored) {
    const read = () => {
      const values = source.read();
      hash.update(values);
      return values;
    };
    stored.set(name, { shape: source.shape, read });
  }
  stored.set(CHECKSUM, { shape: [32], read: () => Float32Array.from(hash.digest()) });
  return writeSafetensors(path, stored);
}

/** Fills a fresh state from its file, if there is one. A damaged file is set aside, and the state stays fresh. */
export async function restoreTrainingState(path: string, state: TrainingState, onProgress: OnProgress): Promise<void> {
  if (!existsSync(path)) return;
  const stored = await readCheckpoint(path).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
  });
  if (!stored || !isSound(stored, [...state.tensors.keys(), "losses", "epochScores"])) {
    const aside = await setAside(dirname(path), [basename(path)]);
    const message = `${path} is damaged. It is set aside in ${aside}, and the run starts afresh.`;
    return onProgress({ type: "warning", message });
  }
  const read = (name: string) => (stored.get(name) as StoredTensor).read();
  for (const [name, target] of state.tensors) {
    scoped(() => void copyInto(target, tensor(read(name), "cpu", target.shape)));
  }
  state.losses = [...read("losses")];
  state.epochScores = [...read("epochScores")];
}

function isSound(stored: Map<string, StoredTensor>, names: readonly string[]): boolean {
  if (!names.every((name) => stored.has(name))) return false;
  const checksum = stored.get(CHECKSUM)?.read();
  if (!checksum) return [...stored.values()].every((values) => values.read().every(Number.isFinite));
  const hash = createHash("sha256");
  for (const [name, values] of stored) if (name !== CHECKSUM) hash.update(values.read());
  return hash.digest().join() === checksum.join();
}
