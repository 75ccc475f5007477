import { stat } from "node:fs/promises";
import { z } from "zod";
import { readBytes } from "../../support/bytes.js";
import { codeOf, InputError, messageOf } from "../../support/errors.js";
import { isSafetensors, readSafetensorsLayouts } from "./safetensors.js";
import { isShardIndex, readShards } from "./shards.js";
import { CheckpointFault, type Layouts, type StoredTensor, storedTensor } from "./stored-tensor.js";
import { isPickle, isZip, readTorchLegacyLayouts, readTorchZipLayouts } from "./torch-save.js";

const FIRST_BYTES = 64;

/**
 * Opens safetensors or either `torch.save` format, chosen by the first bytes, or an index of such shards. Returns the
 * tensors by their stored keys. The whole structure is checked here, without reading the weights.
 */
export async function readCheckpoint(path: string): Promise<Map<string, StoredTensor>> {
  return isShardIndex(path) ? readShards(path, readOneFile) : readOneFile(path);
}

async function readOneFile(path: string): Promise<Map<string, StoredTensor>> {
  try {
    const layouts = await readLayouts(path, (await stat(path)).size);
    return new Map([...layouts].map(([name, layout]) => [name, storedTensor(path, name, layout)]));
  } catch (error) {
    if (codeOf(error)) throw new InputError(`Cannot read the checkpoint ${path}: ${messageOf(error)}`);
    throw new InputError(
      `The checkpoint ${path} ${faultOf(error)}. Get a fresh copy, or save the model again with save_pretrained.`,
    );
  }
}

async function readLayouts(path: string, fileSize: number): Promise<Layouts> {
  const firstBytes = readBytes(path, { start: 0, length: FIRST_BYTES });
  // safetensors comes first: its header's length may begin with the byte that begins a pickle.
  if (isSafetensors(firstBytes)) return readSafetensorsLayouts(path, fileSize);
  if (isZip(firstBytes)) return readTorchZipLayouts(path);
  if (isPickle(firstBytes)) return readTorchLegacyLayouts(path, fileSize);
  if (firstBytes.length < 16) throw new CheckpointFault(`is truncated: it has ${firstBytes.length} bytes`);
  if (firstBytes.includes("git-lfs"))
    throw new CheckpointFault("is a Git LFS pointer: `git lfs pull` fetches the weights");
  throw new CheckpointFault("is neither safetensors nor a file of torch.save");
}

function faultOf(error: unknown): string {
  if (error instanceof CheckpointFault) return error.message;
  if (error instanceof z.ZodError || error instanceof SyntaxError)
    return "is damaged: its list of tensors is malformed";
  throw error;
}
